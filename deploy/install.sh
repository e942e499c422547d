#!/bin/bash
# Installs, upgrades and removes locant on Raspberry Pi OS and Debian.
set -euo pipefail
shopt -s inherit_errexit nullglob
umask 022
export LC_ALL=C.UTF-8 PATH=/usr/sbin:/usr/bin:/sbin:/bin

TREE=$(dirname "$(dirname "$(realpath "$0")")")
ETC=/etc/locant
VENV=/opt/locant
UNITS=/etc/systemd/system
NAME_RULES=/etc/udev/rules.d/70-locant.rules
COUNTRY_FILE=/etc/modprobe.d/locant-country.conf

source "$TREE/deploy/lib/settings.sh"
source "$TREE/deploy/lib/options.sh"
source "$TREE/deploy/lib/adapter.sh"
source "$TREE/deploy/lib/software.sh"
source "$TREE/deploy/lib/roles.sh"
source "$TREE/deploy/lib/uninstall.sh"

say() {
    echo "==> $*" >&2
}

fail() {
    echo "Error: $*" >&2
    exit 1
}

read_arguments "$@"
((EUID == 0)) || fail "The installer needs root. Run it with sudo."
[[ -d /run/systemd/system ]] || fail "systemd is not running, and locant's services need it."
if given uninstall; then
    uninstall
    exit
fi

ask_what_is_missing
check_architecture
install_packages
install_software
if wants collector; then choose_adapter; fi
install_units
update_installed
if wants broker; then set_up_broker; fi
if wants positioner; then set_up_positioner; fi
if wants collector; then set_up_collector; fi
if wants collector; then switch_wifi_on; fi
if has collector; then fix_interface_names; fi
start_services
if wants collector; then check_collector; fi
say "Done."
