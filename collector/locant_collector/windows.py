"""Frames in, windows out. No I/O and no clock: the caller says when a window ends."""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from locant_collector.channels import overlaps
from locant_collector.radiotap import BEACON, PEER_RESPONSE, PROBE, Frame, FrameReader
from locant_common.messages import Listen, Window, timestamp
from locant_common.readings import SILENT_DBM, Mode, parse_mac

# Busy offices have a few hundred. Past this, a flood of made-up addresses is dropped.
MAX_STRANGERS = 1024
MAX_LISTED = 2048  # Surveyed access points or enrolled devices.
# A source left out of a window is silent too, so a long list of them would only cost bytes.
MAX_UNHEARD = 256
MAX_CHANNELS = 512
MAX_SOURCE_CHANNELS = 128  # More than the three bands have.
LATELY_S = 30.0
_ON_ANY_CHANNEL = (PROBE, PEER_RESPONSE)


@dataclass(slots=True)
class _Sum:
    """One source's frames on one channel."""

    total_dbm: int = 0
    frames: int = 0
    last_own: int = 0  # The number of its latest frame that was no probe.


class Windower(FrameReader):
    """Sums the readings of each source until the window is closed."""

    mode: Mode

    def __init__(self) -> None:
        super().__init__()
        self.frames = 0  # From anyone: the sign that the radio hears.
        self.empty_windows = 0  # Closed without a frame: the sign that it does not.
        self.beacon_mhz: set[int] = set()  # In fixed mode: where the last window heard beacons.
        # How far into the window the next frames arrived, if the caller says so.
        self.offset_s: float | None = None
        self._heard_before_mhz: set[int] = set()
        self._sums: dict[bytes, dict[int, _Sum]] = {}  # By source and channel.
        self._last_frame: dict[int, int] = {}  # By channel: the number of its latest frame.

    def add(self, frame: Frame) -> None:
        sender, dbm, mhz, kind = frame
        self.frames = self._last_frame[mhz] = number = self.frames + 1
        source = self._admit(sender, mhz, kind)
        if source is None:
            return
        sums = self._sums.get(source)
        if sums is None:
            sums = self._sums[source] = {}
        sum_ = sums.get(mhz)
        if sum_ is None:
            if len(sums) >= MAX_SOURCE_CHANNELS:
                self.dropped_frames += 1
                return
            sum_ = sums[mhz] = _Sum()
        sum_.total_dbm += dbm
        sum_.frames += 1
        if kind not in _ON_ANY_CHANNEL:
            sum_.last_own = number

    def channels_since(self, frames: int) -> set[int]:
        """Where the open window has heard frames since their count was at this."""
        return {mhz for mhz, number in self._last_frame.items() if mhz and number > frames}

    def discard(self) -> None:
        """Forget the open window, which a fault has cut short."""
        self._sums, self._last_frame = {}, {}

    def close(
        self, now_s: float, unix_s: float, duration_s: float, tuned_mhz: Collection[int] | None
    ) -> Window | None:
        """End the window. Without any frame there is none: that may be deafness, not silence.

        `tuned_mhz` is where the radio listened. If that is not known, only frames can prove it.
        """
        sums, heard_mhz = self._sums, set(self._last_frame)
        self.discard()
        if not heard_mhz:
            self.empty_windows += 1
            return None
        if tuned_mhz is None and heard_mhz != {0}:
            tuned_mhz = heard_mhz - {0}
        rss_dbm: dict[str, float | None] = {}
        frames, source_mhz = {}, {}
        for address, by_mhz in sums.items():
            mac = address.hex(":")
            total_dbm, count, mhz = _without_leaks(by_mhz)
            rss_dbm[mac], frames[mac] = round(100 * total_dbm / count) / 100, count
            if mhz:
                source_mhz[mac] = mhz
        window = Window(
            mode=self.mode,
            time=timestamp(unix_s),
            duration_s=round(duration_s, 3),
            frequencies_mhz=None if tuned_mhz is None else sorted(tuned_mhz)[:MAX_CHANNELS],
            rss_dbm=rss_dbm,
            frames=frames,
            source_mhz=source_mhz,
        )
        self._complete(window, now_s)
        return window

    def doubt(self, channels_mhz: Collection[int]) -> None:
        """Let only frames prove these channels in the next window, as for a radio just opened."""
        self._heard_before_mhz = set(channels_mhz)

    def proven(self, tuned_mhz: Collection[int]) -> set[int]:
        """Of a hopping radio's channels in the open window, those where it surely still heard.

        A radio that dies in mid-round leaves the other channels empty. So a channel that has just
        fallen silent counts only from the next window on, which a dead radio never sends.
        """
        doubtful_mhz = self._heard_before_mhz.difference(self._last_frame)
        self._heard_before_mhz = set(self._last_frame)
        return set(tuned_mhz) - doubtful_mhz

    @abstractmethod
    def follow(self, listen: Listen) -> None:
        """Take what the positioner asks collectors to listen for."""

    @abstractmethod
    def _admit(self, sender: bytes, mhz: int, kind: int) -> bytes | None:
        """The source that a frame counts for, if any."""

    @abstractmethod
    def _complete(self, window: Window, now_s: float) -> None: ...


class MobileWindower(Windower):
    """Keeps access points, and names those that it misses."""

    mode = "mobile"

    def __init__(self) -> None:
        super().__init__()
        self._surveyed: dict[bytes, str] = {}
        self._survey_mhz: set[int] = set()
        self._lately: dict[str, tuple[float, int]] = {}  # When and where, the newest first.

    def follow(self, listen: Listen) -> None:
        self._surveyed = addresses_of(listen.sources)
        self._survey_mhz = set(listen.frequencies_mhz)

    def _admit(self, sender: bytes, mhz: int, kind: int) -> bytes | None:
        if kind != BEACON:
            return None
        if len(self._sums) < MAX_STRANGERS or sender in self._sums or sender in self._surveyed:
            return sender
        self.dropped_frames += 1
        return None

    def _complete(self, window: Window, now_s: float) -> None:
        assert window.frames is not None
        assert window.source_mhz is not None
        listened_mhz = {0, *(window.frequencies_mhz or ())}
        lately = {mac: (now_s, window.source_mhz.get(mac, 0)) for mac in window.rss_dbm}
        unheard: dict[str, float | None] = {}
        for mac, (heard_s, mhz) in self._lately.items():
            if mac not in lately and 0 <= now_s - heard_s <= LATELY_S:
                lately[mac] = heard_s, mhz
                unheard[mac] = SILENT_DBM if mhz in listened_mhz else None
        self._lately = dict(islice(lately.items(), MAX_STRANGERS))
        # We know no channel for these, so they are silent only if we were on all of the survey's.
        if self._survey_mhz <= listened_mhz:
            unheard |= {mac: SILENT_DBM for mac in self._surveyed.values() if mac not in lately}
        for mac, dbm in islice(unheard.items(), MAX_UNHEARD):
            window.rss_dbm[mac], window.frames[mac] = dbm, 0


def _without_leaks(sums: dict[int, _Sum]) -> tuple[int, int, int]:
    """A source's total dBm, frames and own channel (0 if it only probed)."""
    if len(sums) == 1:  # As nearly always, and this is much quicker.
        [(mhz, one)] = sums.items()
        return one.total_dbm, one.frames, mhz if one.last_own else 0
    kept = _strongest(sums).values()
    own = _strongest({mhz: one for mhz, one in sums.items() if one.last_own})
    own_mhz = max(own, key=lambda mhz: own[mhz].last_own, default=0)
    return sum(one.total_dbm for one in kept), sum(one.frames for one in kept), own_mhz


def _strongest(sums: dict[int, _Sum]) -> dict[int, _Sum]:
    """The channels that no stronger one overlaps."""
    dbm = {mhz: one.total_dbm / one.frames for mhz, one in sums.items()}
    return {
        mhz: one
        for mhz, one in sums.items()
        if not any(overlaps(mhz, other) and dbm[other] > dbm[mhz] for other in sums)
    }


def addresses_of(names: Iterable[str]) -> dict[bytes, str]:
    macs = islice(filter(None, map(parse_mac, names)), MAX_LISTED)
    return {address_of(mac): mac for mac in macs}


def address_of(mac: str) -> bytes:
    return bytes.fromhex(mac.replace(":", ""))
