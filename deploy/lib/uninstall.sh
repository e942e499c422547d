# Removes what the installer made. Debian's packages stay.

uninstall() {
    local file
    # Stopped first, so that each collector hands its adapter back.
    systemctl stop 'locant-collector*.service' 'locant-positioner*.service' 'locant-broker.servic[e]'
    for file in "$UNITS"/{,multi-user.target.wants/}locant-{broker,collector,positioner}{,@*}.service; do
        rm -f "$file"
    done
    systemctl daemon-reload
    systemctl reset-failed 'locant-*'
    rm -rf "$VENV" /usr/local/bin/locant{,-collector} /usr/local/sbin/locant-broker \
        /etc/NetworkManager/conf.d/locant-collector*.conf /run/locant-collector*
    reload_network_manager
    if given purge; then
        rm -rf "$ETC" /var/lib/locant-positioner{,@*}
        if getent passwd locant >/dev/null; then userdel locant; fi
        say "Removed locant, with its settings, logins and surveys."
    else
        say "Removed locant. Settings and logins stay in $ETC, surveys in /var/lib/locant-positioner."
    fi
}
