# Which Wi-Fi adapter the collector gets, and how it listens.

wifi_interfaces() {
    local link
    for link in /sys/class/net/*/phy80211; do basename "$(dirname "$link")"; done
}

# Names swap between boots, and NetworkManager randomises the MAC in use.
permanent_mac() {
    ip -o link show dev "$1" | grep -oE '(link/[^ ]+|permaddr) [0-9a-f:]{17}' | tail -1 | cut -d' ' -f2
}

radio_of() {
    cat "/sys/class/net/$1/phy80211/name"
}

can_monitor() {
    [[ $(iw phy "$(radio_of "$1")" info) == *'* monitor'* ]]
}

# Whether the machine keeps some Wi-Fi without this interface. An unplugged one has no name.
has_other_radio() {
    local name
    for name in $(wifi_interfaces); do
        if [[ -z $1 || $(radio_of "$name") != "$(radio_of "$1")" ]]; then return 0; fi
    done
    return 1
}

is_connected() {
    [[ $(ip -o address show dev "$1" scope global) || -e /sys/class/net/$1/master ]]
}

is_another_collectors() {
    local file
    for file in "$ETC"/locant-collector*.toml; do
        if [[ $file != "$(config_of collector)" ]]; then
            [[ $(get_setting "$file" interface) != "$(permanent_mac "$1")" ]] || return 0
        fi
    done
    return 1
}

# Prints the name of the interface with this name or MAC, if it is plugged in.
interface_for() {
    local name
    for name in $(wifi_interfaces); do
        if [[ $name == "$1" || $(permanent_mac "$name") == "${1,,}" ]]; then echo "$name"; fi
    done
}

only_suitable_interface() {
    local name all=() spare=()
    for name in $(wifi_interfaces); do
        if is_another_collectors "$name"; then continue; fi
        all+=("$name")
        if can_monitor "$name" && ! is_connected "$name"; then spare+=("$name"); fi
    done
    ((${#spare[@]})) || spare=("${all[@]}")
    case ${#spare[@]} in
    0) fail "There is no free Wi-Fi adapter. Plug one in, or give its MAC with --interface." ;;
    1) echo "${spare[0]}" ;;
    *)
        [[ -t 0 ]] || fail "Several Wi-Fi adapters fit: ${spare[*]}. Choose with --interface."
        ask "Wi-Fi adapter, one of ${spare[*]}"
        ;;
    esac
}

# Sets adapter_mac and adapter_source: from the flags, the settings, or what is plugged in.
choose_adapter() {
    local config name wanted=${option[interface]-} source=${option[source]-}
    config=$(config_of collector)
    if [[ -z $wanted ]]; then
        wanted=$(get_setting "$config" interface)
        source=${source:-$(get_setting "$config" source)}
    fi
    wanted=${wanted:-$(only_suitable_interface)}
    if [[ ${option[mode]-$(get_setting "$config" mode)} == fixed ]]; then
        [[ ${option[source]-} != scan ]] || fail "Fixed mode needs --source monitor."
        source=monitor
    fi

    name=$(interface_for "$wanted")
    if [[ $source != monitor ]] && ! has_other_radio "$name"; then source=scan; fi
    if [[ -z $name ]]; then
        [[ ${wanted,,} =~ ^([0-9a-f]{2}:){5}[0-9a-f]{2}$ ]] ||
            fail "There is no Wi-Fi adapter ${wanted@Q}. \`iw dev\` lists them."
        adapter_mac=${wanted,,} adapter_source=${source:-monitor}
        say "The adapter $wanted is not plugged in. The collector will wait for it."
        return
    fi
    ! is_another_collectors "$name" || fail "$name belongs to another collector on this machine."
    if [[ $source == monitor ]]; then
        can_monitor "$name" ||
            fail "$name has no monitor mode. docs/install.md lists USB adapters that have."
        ! is_connected "$name" || fail "$name carries a network connection, which monitor mode" \
            "would cut. Use another adapter, or disconnect this one first."
    elif [[ $source != scan ]]; then
        if can_monitor "$name" && ! is_connected "$name"; then source=monitor; else source=scan; fi
    fi
    adapter_mac=$(permanent_mac "$name") adapter_source=$source
    say "The collector gets $name ($adapter_mac), with the $source source."
}

# NetworkManager would pull a monitor back into managed mode. A scanning adapter stays with it.
release_adapter() {
    local file
    file=/etc/NetworkManager/conf.d/$(unit_of collector).conf
    if [[ $adapter_source == monitor ]]; then
        mkdir -p "${file%/*}"
        printf '[keyfile]\nunmanaged-devices+=mac:%s\n' "$adapter_mac" >"$file"
    else
        rm -f "$file"
    fi
    reload_network_manager
}

reload_network_manager() {
    if systemctl --quiet is-active NetworkManager; then nmcli general reload conf; fi
}
