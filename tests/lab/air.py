"""Simulated radios, for use inside the guest. Radio N is wlanN, with the MAC 02:00:00:00:0N:00."""

import subprocess
from pathlib import Path

from pyroute2.netlink import NLM_F_ACK, NLM_F_REQUEST, genlmsg
from pyroute2.netlink.exceptions import NetlinkError
from pyroute2.netlink.generic import GenericNetlinkSocket

_NEW_RADIO, _DELETE_RADIO = 4, 5


def sh(command, **options):
    """Run a shell command and return its output, which a failure shows."""
    done = subprocess.run(
        command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    )
    assert done.returncode == 0, f"`{command}` gave {done.returncode}:\n{done.stdout}"
    return done.stdout


def mac(radio):
    return f"02:00:00:00:{radio:02x}:00"


def switch_on(radios, managed=()):
    """Create the radios. NetworkManager gets only those in `managed`."""
    ours = "".join(f",except:interface-name:wlan{radio}" for radio in managed)
    Path("/etc/NetworkManager/conf.d/00-lab.conf").write_text(
        f"[keyfile]\nunmanaged-devices=interface-name:*{ours}\n"
    )
    # With one channel, a monitor would also keep hearing the channel that it came up on.
    sh(f"nmcli general reload conf; modprobe mac80211_hwsim radios={radios} channels=2")
    sh("iw reg set US")


def start_ap(radio, channel, rss_dbm=-50):
    """An open access point named ap<radio>."""
    config = Path(f"/run/ap{radio}.conf")
    config.write_text(
        f"interface=wlan{radio}\nssid=ap{radio}\ncountry_code=US\n"
        f"hw_mode={'g' if channel < 15 else 'a'}\nchannel={channel}\n"
    )
    sh(f"hostapd -B -P /run/ap{radio}.pid {config}")
    set_level(radio, rss_dbm)


def set_level(radio, rss_dbm):
    """How strongly every other radio hears this one."""
    sh(f"iw wlan{radio} set txpower fixed 0")
    level = Path("/sys/kernel/debug/ieee80211", _phy(radio), "hwsim/rx_rssi")
    level.write_text(str(2**32 + rss_dbm))


def unplug(radio):
    _hwsim(_DELETE_RADIO, RADIO_NAME=_phy(radio))


def plug(radio):
    """Bring an unplugged radio back as a dongle comes back: the same MAC, a new index."""
    try:
        _hwsim(_NEW_RADIO, PERM_ADDR=mac(radio), CHANNELS=2)
    except NetlinkError:  # The driver returns the new radio's number where an error would be.
        assert Path(f"/sys/class/net/wlan{radio}").exists()


def _phy(radio):
    return Path(f"/sys/class/net/wlan{radio}/phy80211/name").read_text().strip()


class _Message(genlmsg):
    nla_map = ((9, "CHANNELS", "uint32"), (17, "RADIO_NAME", "asciiz"), (22, "PERM_ADDR", "l2addr"))


def _hwsim(command, **attributes):
    message = _Message()
    message["cmd"], message["version"] = command, 1
    message["attrs"] = [list(pair) for pair in attributes.items()]
    with GenericNetlinkSocket() as link:
        link.bind("MAC80211_HWSIM", _Message)
        list(link.nlm_request(message, msg_type=link.prid, msg_flags=NLM_F_REQUEST | NLM_F_ACK))
