# The collector's Wi-Fi adapter: which it is, and what keeps it and the uplink working after a boot.

adapter() {
    "$VENV/bin/python" -I "$TREE/deploy/lib/adapter.py" "$@"
}

# Sets adapter_mac and adapter_source: from the flags, the settings, or what is plugged in.
choose_adapter() {
    local answer wanted=${option[interface]-} source=${option[source]-}
    load_settings "$(config_of collector)"
    if [[ -z $wanted ]]; then
        wanted=${setting[interface]-}
        source=${source:-${setting[source]-}}
    fi
    if [[ ${option[mode]-${setting[mode]-}} == fixed ]]; then
        [[ ${option[source]-} != scan ]] || fail "Fixed mode needs --source monitor."
        source=monitor
    fi
    until answer=$(adapter choose "$(unit_of collector)" "$wanted" "${source:-auto}"); do
        [[ -t 0 ]] || exit 1
        wanted=$(ask "Wi-Fi adapter, by name or MAC, or nothing to give up")
        [[ $wanted ]] || exit 1
        take --interface "$wanted"
    done
    read -r adapter_mac adapter_source <<<"$answer"
}

# NetworkManager would pull a monitor back into managed mode. A scanning adapter stays with it.
release_adapter() {
    local file
    file=/etc/NetworkManager/conf.d/$(unit_of collector).conf
    if [[ $adapter_source == scan ]]; then
        rm -f "$file"
    else
        mkdir -p "${file%/*}"
        printf '[keyfile]\nunmanaged-devices+=mac:%s\n' "$adapter_mac" >"$file"
    fi
    reload_network_manager
}

reload_network_manager() {
    if systemctl --quiet is-active NetworkManager; then nmcli general reload conf; fi
}

# The names hold from the next boot, or from when an adapter is next plugged in.
fix_interface_names() {
    adapter rules >"$NAME_RULES.draft"
    sync "$NAME_RULES.draft"
    mv "$NAME_RULES.draft" "$NAME_RULES"
    udevadm control --reload
}

# `rfkill unblock` and `iw reg set` alone would last only until the next boot.
switch_wifi_on() {
    if given country; then
        if command -v raspi-config >/dev/null; then
            raspi-config nonint do_wifi_country "${option[country]}" ||
                fail "raspi-config did not take ${option[country]} as the Wi-Fi country."
        else
            echo "options cfg80211 ieee80211_regdom=${option[country]}" >"$COUNTRY_FILE"
            modprobe cfg80211
            iw reg set "${option[country]}"
        fi
    fi
    # Raspberry Pi OS ships with NetworkManager's switch off, which blocks every radio.
    if systemctl --quiet is-active NetworkManager && [[ $(nmcli radio wifi) != enabled ]]; then
        say "Turning Wi-Fi on"
        nmcli radio wifi on
    fi
}
