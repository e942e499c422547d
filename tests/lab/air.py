"""Simulated radios, for use inside the guest. Radio N has the MAC 02:00:00:00:0N:00.

The kernel names it wlanN, and only those that stay this machine's are ever renamed.
"""

import json
import subprocess
import time
from pathlib import Path

from pyroute2.netlink import NLM_F_ACK, NLM_F_REQUEST, genlmsg
from pyroute2.netlink.exceptions import NetlinkError
from pyroute2.netlink.generic import GenericNetlinkSocket

COMMAND_TIMEOUT_S = 1200
REPORTED_S = 15  # Slower commands are listed, to show where the lab's time goes.

_NEW_RADIO, _DELETE_RADIO = 4, 5

_away = set()
_talkers = {}
_TALK = """
import contextlib, socket, sys, time
link = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
while True:
    with contextlib.suppress(OSError):
        link.sendto(bytes(40), (sys.argv[1], 0x88B5, 0, 0, bytes([255] * 6)))
    time.sleep(0.2)
"""


def sh(command, **options):
    """Run a shell command and return its output, which a failure shows."""
    started_s = time.monotonic()
    with subprocess.Popen(
        command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    ) as process:
        try:
            output, _ = process.communicate(timeout=COMMAND_TIMEOUT_S)
        except subprocess.TimeoutExpired as error:
            stuck = sh("ps --forest -o pid,stat,wchan,args -N --ppid 2")
            process.kill()
            raise AssertionError(f"`{command}` hangs after {error.output}:\n{stuck}") from None
    if (took_s := time.monotonic() - started_s) > REPORTED_S:
        print(f"     {took_s:.0f} s: {' '.join(command.split())[:90]}")
    assert process.returncode == 0, f"`{command}` gave {process.returncode}:\n{output}"
    return output


def mac(radio):
    return f"02:00:00:00:{radio:02x}:00"


def name(radio):
    """What one of the machine's own radios is called just now."""
    links = json.loads(sh("ip -json link"))
    return next(
        link["ifname"] for link in links if link.get("permaddr", link.get("address")) == mac(radio)
    )


def switch_on(radios):
    """Create the radios: now, and early in every later boot."""
    # With one channel, a monitor would also keep hearing the channel that it came up on.
    options = f"options mac80211_hwsim radios={radios} channels=2\n"
    Path("/etc/modprobe.d/lab.conf").write_text(options)
    Path("/etc/modules-load.d/lab.conf").write_text("mac80211_hwsim\n")
    sh("modprobe mac80211_hwsim && udevadm settle")


def keep_from_network_manager(radios):
    macs = ",".join(f"mac:{mac(radio)}" for radio in radios)
    Path("/etc/NetworkManager/conf.d/00-lab.conf").write_text(
        f"[keyfile]\nunmanaged-devices={macs}\n"
    )
    sh("nmcli general reload conf")


def move_away(radio):
    """Put a radio in another network namespace: still heard, but no longer this machine's."""
    if not _away:
        sh("ip netns add away")
    sh(f"iw phy phy{radio} set netns name away")
    _away.add(radio)


def beside(radio, command):
    """The command, made to run where the radio is."""
    return f"ip netns exec away {command}" if radio in _away else command


def start_ap(radio, channel, rss_dbm=-50):
    """An open access point named ap<radio>."""
    config = Path(f"/run/ap{radio}.conf")
    config.write_text(
        f"interface=wlan{radio}\nssid=ap{radio}\ncountry_code=US\n"
        f"hw_mode={'g' if channel < 15 else 'a'}\nchannel={channel}\n"
    )
    sh(beside(radio, f"hostapd -B -P /run/ap{radio}.pid {config}"))
    set_level(radio, rss_dbm)


def join(radio, ap, mhz, rss_dbm):
    """Make a radio a station of an access point, sending a few data frames a second."""
    link = f"wlan{radio}"
    # A scan can miss the access point, when the emulated processor is slow to answer.
    script = f"""ip link set {link} up
        for attempt in $(seq 20); do
            iw {link} disconnect; sleep 1; timeout 10 iw {link} connect -w ap{ap} {mhz}
            iw {link} link | grep "Connected to {mac(ap)}" && exit
        done"""
    sh(beside(radio, f"sh -c '{script}'"))
    set_level(radio, rss_dbm)
    if radio not in _talkers:
        _talkers[radio] = subprocess.Popen([*beside(radio, "python3 -c").split(), _TALK, link])


def hush():
    while _talkers:
        _, talker = _talkers.popitem()
        talker.kill()
        talker.wait()


def set_level(radio, rss_dbm):
    """How strongly every other radio hears this one."""
    sh(beside(radio, f"iw wlan{radio} set txpower fixed 0"))
    level = Path("/sys/kernel/debug/ieee80211", _phy(radio), "hwsim/rx_rssi")
    level.write_text(str(2**32 + rss_dbm))


def unplug(radio):
    _hwsim(_DELETE_RADIO, RADIO_NAME=_phy(radio))


def plug(radio):
    """Bring an unplugged radio back as a dongle comes back: the same MAC, a new index."""
    try:
        _hwsim(_NEW_RADIO, PERM_ADDR=mac(radio), CHANNELS=2)
    except NetlinkError:  # The driver returns the new radio's number where an error would be.
        sh("udevadm settle")
        assert name(radio)


def _phy(radio):
    if radio in _away:
        return f"phy{radio}"
    return Path("/sys/class/net", name(radio), "phy80211/name").read_text().strip()


class _Message(genlmsg):
    nla_map = ((9, "CHANNELS", "uint32"), (17, "RADIO_NAME", "asciiz"), (22, "PERM_ADDR", "l2addr"))


def _hwsim(command, **attributes):
    message = _Message()
    message["cmd"], message["version"] = command, 1
    message["attrs"] = [list(pair) for pair in attributes.items()]
    with GenericNetlinkSocket() as link:
        link.bind("MAC80211_HWSIM", _Message)
        list(link.nlm_request(message, msg_type=link.prid, msg_flags=NLM_F_REQUEST | NLM_F_ACK))
