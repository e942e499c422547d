# The services' settings: flat TOML files, which their owners may also edit.

# The unit of a role, which also names its files.
unit_of() {
    echo "locant-$1${option[instance]:+@${option[instance]}}"
}

config_of() {
    echo "$ETC/$(unit_of "$1").toml"
}

# The start of a key's line. Keys may be spelled with - or _.
key_pattern() {
    echo "^\s*${1//-/[-_]}\s*=\s*"
}

# get_setting FILE KEY prints nothing if either is absent.
get_setting() {
    [[ ! -e $1 ]] || sed -nE "s/$(key_pattern "$2")[\"']([^\"']*)[\"'].*/\1/p" "$1"
}

# set_setting FILE KEY TEXT. Empty text removes the key.
set_setting() {
    [[ $(get_setting "$1" "$2") != "$3" ]] || return 0
    local text=${3//\\/\\\\}
    {
        sed -E "/$(key_pattern "$2")/d" "$1" | awk 1
        [[ -z $text ]] || echo "$2 = \"${text//\"/\\\"}\""
    } >"$1.new"
    chmod --reference="$1" "$1.new"
    mv "$1.new" "$1"
}

# A value from a login file, as `locant-broker add` writes it. It may have passed through Windows.
from_login() {
    tr -d '\r' <<<"$1" | sed -n "s/^$2=//p"
}

write_secret() {
    (umask 077 && echo "$2" >"$1")
}
