# The services' settings: flat TOML files, which their owners may also edit.

# The unit of a role, which also names its files.
unit_of() {
    echo "locant-$1${option[instance]:+@${option[instance]}}"
}

config_of() {
    echo "$ETC/$(unit_of "$1").toml"
}

declare -A setting=() # Those of the file last loaded, with this run's changes.
changes=()

toml() {
    python3 -I "$TREE/deploy/lib/settings.py" "$@"
}

# load_settings FILE, which need not exist.
load_settings() {
    local key value
    setting=() changes=()
    [[ -e $1 ]] || return 0
    while IFS= read -rd '' key && IFS= read -rd '' value; do
        setting[$key]=$value
    done < <(toml "$1")
    wait $!
}

# set_setting KEY TEXT. Empty text removes the key.
set_setting() {
    setting[$1]=$2
    changes+=("$1" "$2")
}

# settle KEY DEFAULT sets a key from its flag, or else leaves it, or else gives it the default.
settle() {
    set_setting "$1" "${option[$1]:-${setting[$1]:-$2}}"
}

# save_settings FILE COMMAND. It edits a draft, so that an interrupted run leaves the file whole.
save_settings() {
    if [[ -e $1 ]]; then
        cp -p "$1" "$1.draft"
    else
        echo "# The keys are the flags of \`$2\`. Restart the service after a change." >"$1.draft"
    fi
    toml "$1.draft" "${changes[@]}"
    sync "$1.draft"
    mv "$1.draft" "$1"
}

# A value from a login file, as `locant-broker add` writes it. It may have passed through Windows.
from_login() {
    tr -d '\r' <<<"$1" | sed -n "s/^$2=//p"
}

write_secret() {
    (umask 077 && echo "$2" >"$1")
}
