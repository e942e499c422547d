# Debian's packages, the virtual environment and the unit files.

# All that a node without a positioner needs. pyproject.toml has the versions.
COLLECTOR_NEEDS='click|msgspec|paho-mqtt|pyroute2|scapy'

outdated=() # Roles whose running services need a restart.
backups_are_new=0

# Whether this machine has the role, or is getting it.
has() {
    wants "$1" || [[ -e $UNITS/locant-$1.service ]]
}

# dpkg, not uname: 32-bit Raspberry Pi OS runs a 64-bit kernel.
check_architecture() {
    wants collector || wants positioner || return 0
    [[ ! -e $VENV/installed ]] || return 0 # This machine has found its wheels somewhere.
    local architecture
    architecture=$(dpkg --print-architecture)
    [[ $architecture == arm64 || $architecture == amd64 ]] ||
        fail "This system is $architecture, and the libraries that locant uses are built only" \
            "for arm64 and amd64. On a Pi 3, a Zero 2 W or later, install 64-bit Raspberry Pi OS."
}

install_packages() {
    local package needed=() missing=()
    if has broker; then needed+=(mosquitto openssl); fi
    if has collector; then needed+=(iw iproute2); fi
    if has collector || has positioner; then
        needed+=(python3-pip python3-systemd python3-tomlkit ca-certificates)
    fi
    for package in "${needed[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    apt-get -qq update
    # A new Pi is often still busy with its own updates.
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
        --no-install-recommends "${missing[@]}" </dev/null >/dev/null
    # The package starts a broker of its own, which is open to every local user.
    if [[ ${missing[0]} == mosquitto ]]; then systemctl --quiet disable --now mosquitto; fi
}

collector_requirements() {
    python3 -I -c 'import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' <"$TREE/pyproject.toml" |
        grep -E "^($COLLECTOR_NEEDS)\b"
}

venv_pip() {
    python3 -I -m pip --python "$VENV/bin/python" --quiet --disable-pip-version-check \
        --no-cache-dir "$@" </dev/null ||
        fail "pip failed, as shown above. Check the network, and run the installer again."
}

install_software() {
    has collector || has positioner || return 0
    python3 -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "locant needs Python 3.11: Raspberry Pi OS Bookworm, Debian 12, or later."
    local version needs
    version=$(
        cd "$TREE"
        {
            python3 --version
            if has positioner; then echo positioner; fi
            find pyproject.toml common collector positioner -type f ! -name '*.pyc' -print0 |
                sort -z | xargs -0 sha256sum
        } | sha256sum
    )
    # `built` is what pip last finished, and `installed` what the services were last started with.
    grep -qsxF "$version" "$VENV/installed" || outdated+=(positioner collector)
    ! grep -qsxF "$version" "$VENV/built" || return 0
    rm -f "$VENV/built"

    say "Installing locant in $VENV. On a Pi this takes a few minutes."
    python3 -I -m venv --without-pip "$VENV"
    # systemd-python has no wheel. Of Debian's Python packages, the services see only this one.
    local folder
    for folder in "$VENV"/lib/python3*/site-packages; do
        ln -sfT /usr/lib/python3/dist-packages/systemd "$folder/systemd"
    done
    # pip installs a folder anew, even if its version number is the same.
    if has positioner; then
        venv_pip install --prefer-binary "$TREE"
    else
        mapfile -t needs < <(collector_requirements)
        venv_pip install --prefer-binary "${needs[@]}"
        venv_pip install --no-deps "$TREE"
    fi
    echo "$version" >"$VENV/built"
}

install_units() {
    local role file
    for role in broker positioner collector; do
        has "$role" || continue
        for file in "$TREE/systemd/locant-$role"*.service; do
            cmp -s "$file" "$UNITS/${file##*/}" || outdated+=("$role")
            install -m 644 "$file" "$UNITS"
        done
    done
    if has positioner; then
        [[ -e $UNITS/locant-backup.timer ]] || backups_are_new=1
        install -m 644 "$TREE"/systemd/locant-backup* "$UNITS"
    fi
    if has broker; then install "$TREE/deploy/locant-broker" /usr/local/sbin; fi
    if has positioner; then ln -sf "$VENV/bin/locant" /usr/local/bin; fi
    if has collector; then ln -sf "$VENV/bin/locant-collector" /usr/local/bin; fi
}
