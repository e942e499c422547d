# Each role's settings and service.

LOCAL_BROKER_URL=mqtts://127.0.0.1:8883

services=() # Those that this run has set up.

set_up_broker() {
    install -d "$ETC/broker"
    [[ -e $ETC/broker/mosquitto.conf ]] || install -m 644 "$TREE/deploy/mosquitto.conf" "$ETC/broker"
    "$TREE/deploy/locant-broker" certify ${option[address]:+"${option[address]}"}
    services+=(locant-broker)
}

set_up_positioner() {
    local unit config site http=127.0.0.1:8003
    unit=$(unit_of positioner)
    config=$(config_of positioner)
    getent passwd locant >/dev/null ||
        useradd --system --user-group --home-dir /nonexistent --shell /usr/sbin/nologin locant
    if given instance; then http=off; fi # The first site has the usual port.

    begin_config "$config" "locant serve"
    site=$(settle site site "${option[instance]-home}")
    http=$(settle http http "$http")
    if given home-assistant; then
        sed -Ei "/$(key_pattern home-assistant)/d" "$draft"
        sed 's/yes$/true/; s/no$/false/' <<<"home-assistant = ${option[home-assistant]}" >>"$draft"
    fi
    [[ -e $ETC/$unit.http-password ]] ||
        write_secret "$ETC/$unit.http-password" "$(head -c 15 /dev/urandom | base32)"
    set_setting "$draft" http-password-file "$ETC/$unit.http-password"
    set_up_login positioner "$site" "${HOSTNAME%%.*}"
    mv "$draft" "$config"
    services+=("$unit")

    say "The site file is /var/lib/$unit/site.locant"
    if [[ $http != off ]]; then
        say "The live map is at http://${http/#0.0.0.0/$HOSTNAME}. Log in with any user name," \
            "and the password from: sudo cat $ETC/$unit.http-password"
    fi
}

set_up_collector() {
    local config site name
    config=$(config_of collector)
    begin_config "$config" "locant-collector run"
    # On a hub, a new collector joins the positioner's site.
    site=$(get_setting "$ETC/locant-positioner.toml" site)
    site=$(settle site site "${site:-home}")
    name=$(settle name name "${HOSTNAME%%.*}${option[instance]:+-${option[instance]}}")
    if given mode; then set_setting "$draft" mode "${option[mode]}"; fi
    if is_new collector || given interface || given source || given mode; then
        set_setting "$draft" interface "$adapter_mac"
        set_setting "$draft" source "$adapter_source"
    fi
    set_up_login collector "$site" "$name"
    mv "$draft" "$config"
    release_adapter
    services+=("$(unit_of collector)")
}

# Changes go to a draft, so that an interrupted run leaves no half-made settings.
begin_config() {
    draft=$1.draft
    install -d "$ETC"
    if [[ -e $1 ]]; then
        cp -p "$1" "$draft"
    else
        echo "# The keys are the flags of \`$2\`. Restart the service after a change." >"$draft"
    fi
}

# settle KEY OPTION DEFAULT writes and prints a setting: the flag, or what it was, or the default.
settle() {
    local value=${option[$2]-$(get_setting "$draft" "$1")}
    set_setting "$draft" "$1" "${value:-$3}"
    echo "${value:-$3}"
}

# set_up_login ROLE SITE NAME
set_up_login() {
    local stem url user
    stem=$ETC/$(unit_of "$1")
    url=$(get_setting "$draft" broker)
    user=$(get_setting "$draft" username)
    if given login; then
        use_login "$stem" "$(from_login "$login" broker)" "$login"
    elif given broker; then
        use_broker "$stem" "${option[broker]}" "${option[username]-}" "$password" \
            "$(if given ca-file; then cat "${option[ca-file]}"; fi)"
    elif [[ -z $url || $url == "$LOCAL_BROKER_URL" && $user =~ ^[^.]+\.$1\. && -d $ETC/broker ]]; then
        # A positioner's rules depend on its site alone.
        [[ $user == "$2.$1.$3" || $user == "$2.positioner."* ]] ||
            use_local_broker "$stem" "$user" "$@"
    elif [[ $user =~ ^[^.]+\.$1\. && $user != "$2.$1.$3" && $user != "$2.positioner."* ]]; then
        fail "The login $user does not cover this site and name. Give a new one with --login."
    fi
}

# use_local_broker STEM OLD_USER ROLE SITE NAME
use_local_broker() {
    "$TREE/deploy/locant-broker" add "$3" "$5" --site "$4" --out "$1.login" >/dev/null
    use_login "$1" "$LOCAL_BROKER_URL" "$(<"$1.login")"
    rm "$1.login"
    if [[ $2 && -e $ETC/broker/logins/$2 ]]; then
        "$TREE/deploy/locant-broker" remove "$3" "${2##*.}" --site "${2%%.*}"
    fi
}

# use_login STEM URL TEXT
use_login() {
    use_broker "$1" "$2" "$(from_login "$3" username)" "$(from_login "$3" password)" "$3"
}

# use_broker STEM URL USER PASSWORD PEM. All but the first two may be empty.
use_broker() {
    set_setting "$draft" broker "$2"
    set_setting "$draft" username "$3"
    write_secret "$1.password" "$4"
    # For commands run by hand. The service gets the password from systemd.
    set_setting "$draft" password-file "$1.password"
    set_setting "$draft" ca-file "${5:+$1.crt}"
    if [[ $5 ]]; then sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' <<<"$5" >"$1.crt"; fi
}

start_services() {
    local role unit restart=("${services[@]}")
    for role in "${outdated[@]}"; do
        for unit in $(systemctl list-units --plain --no-legend --state=active,activating \
            "locant-$role*.service" | sed 's/\.service.*//'); do
            [[ " ${restart[*]} " == *" $unit "* ]] || restart+=("$unit")
        done
    done
    if ((${#services[@]})); then systemctl --quiet --no-reload enable "${services[@]}"; fi
    systemctl daemon-reload
    for unit in "${restart[@]}"; do
        say "Starting $unit"
        systemctl restart "$unit" || {
            journalctl --no-pager --lines 10 --output cat --unit "$unit" >&2
            fail "$unit did not start. Mend the fault above, and run the installer again."
        }
    done
}

check_collector() {
    "$VENV/bin/locant-collector" doctor --config "$(config_of collector)" ||
        fail "The collector is installed, and will start working once the fault above is mended."
}
