"""Simulated radios, for use inside the guest. Radio N is wlanN, with the MAC 02:00:00:00:0N:00."""

import subprocess
from pathlib import Path

from pyroute2.netlink import NLM_F_ACK, NLM_F_REQUEST, genlmsg
from pyroute2.netlink.exceptions import NetlinkError
from pyroute2.netlink.generic import GenericNetlinkSocket

COMMAND_TIMEOUT_S = 600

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
    with subprocess.Popen(
        command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    ) as process:
        try:
            output, _ = process.communicate(timeout=COMMAND_TIMEOUT_S)
        except subprocess.TimeoutExpired as error:
            stuck = sh("ps --forest -o pid,stat,wchan,args -N --ppid 2")
            process.kill()
            raise AssertionError(f"`{command}` hangs after {error.output}:\n{stuck}") from None
    assert process.returncode == 0, f"`{command}` gave {process.returncode}:\n{output}"
    return output


def mac(radio):
    return f"02:00:00:00:{radio:02x}:00"


def switch_on(radios, managed=()):
    """Create the radios. NetworkManager gets only those in `managed`."""
    others = ",".join(f"mac:{mac(radio)}" for radio in range(radios) if radio not in managed)
    Path("/etc/NetworkManager/conf.d/00-lab.conf").write_text(
        f"[keyfile]\nunmanaged-devices={others}\n"
    )
    # With one channel, a monitor would also keep hearing the channel that it came up on.
    sh(f"nmcli general reload conf; modprobe mac80211_hwsim radios={radios} channels=2")
    sh("iw reg set US")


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
        assert Path(f"/sys/class/net/wlan{radio}").exists()


def _phy(radio):
    return sh(beside(radio, f"cat /sys/class/net/wlan{radio}/phy80211/name")).strip()


class _Message(genlmsg):
    nla_map = ((9, "CHANNELS", "uint32"), (17, "RADIO_NAME", "asciiz"), (22, "PERM_ADDR", "l2addr"))


def _hwsim(command, **attributes):
    message = _Message()
    message["cmd"], message["version"] = command, 1
    message["attrs"] = [list(pair) for pair in attributes.items()]
    with GenericNetlinkSocket() as link:
        link.bind("MAC80211_HWSIM", _Message)
        list(link.nlm_request(message, msg_type=link.prid, msg_flags=NLM_F_REQUEST | NLM_F_ACK))
