"""Which channels to visit for each window, and for how long. No I/O and no clock of its own."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

from locant_collector.channels import overlaps, usual_channels
from locant_common.messages import Listen, Window
from locant_common.readings import source_key

MIN_DWELL_S = 0.115  # Beacons come every 102.4 ms, and a little later when the air is busy.
MAX_DWELL_S = 0.35  # A long window takes several rounds, so each mean spans all of it.
MAX_ROUND_CHANNELS = 12  # With the sweep, a round then takes 1.6 s.
SWEEP_CHANNELS = 2  # In each window, so that a new channel is found within a minute.
CHANNEL_MATTERS_S = 120.0

SLOT_S = 0.5  # Far longer than NTP's error, so fixed collectors are on a channel together.
SLOW_TUNING_S = 0.2  # Between the milliseconds of most radios and an MT7612U's 0.43 s or more.
SLOW_SLOT_S = 2.0  # An MT7612U takes half a second to change channel.
HOME_SLOTS_PER_SEARCH = 4
SEARCHES_PER_CHECK = 10  # For a stronger neighbour of a channel that has access points too.
LOST_AFTER_S = 15.0
BEACONS_REMEMBERED_S = 900.0


class Visit(NamedTuple):
    mhz: int
    dwell_s: float
    # Given, the visit is a turn of this length, whose dwell includes the time spent tuning.
    turn_s: float | None = None


class ChannelSchedule(Protocol):
    def follow(self, listen: Listen) -> None:
        """Take what the positioner asks collectors to listen for."""

    def observe(self, window: Window, beacon_mhz: Collection[int], now_s: float) -> None:
        """Learn from the window that has just closed."""

    def visits(
        self, channels_mhz: Sequence[int], now_s: float, tuning_s: float = 0
    ) -> Iterator[Visit]:
        """The next window's visits, for a radio with these channels that takes so long to tune."""


class _Rotation:
    """Takes channels in turn, from a set that may change."""

    def __init__(self) -> None:
        self._last_mhz = 0

    def take(self, channels_mhz: Collection[int]) -> int:
        later = [mhz for mhz in channels_mhz if mhz > self._last_mhz]
        self._last_mhz = min(later or channels_mhz)
        return self._last_mhz


class MobileSchedule:
    """A round of the survey's channels and those lately heard, and a slow sweep of the rest."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._survey_mhz: list[int] = []
        self._heard: dict[int, tuple[float, int]] = {}  # By channel: when, how many sources.
        self._sweep = _Rotation()

    def follow(self, listen: Listen) -> None:
        self._survey_mhz = listen.frequencies_mhz

    def observe(self, window: Window, beacon_mhz: Collection[int], now_s: float) -> None:
        for mhz, sources in Counter((window.source_mhz or {}).values()).items():
            self._heard[mhz] = now_s, sources

    def visits(
        self, channels_mhz: Sequence[int], now_s: float, tuning_s: float = 0
    ) -> Iterator[Visit]:
        self._heard = {
            mhz: heard for mhz, heard in self._heard.items() if now_s - heard[0] < CHANNEL_MATTERS_S
        }
        survey_mhz = [mhz for mhz in self._survey_mhz if mhz in channels_mhz]
        heard_mhz = sorted(
            self._heard, key=lambda mhz: (mhz not in survey_mhz, -self._heard[mhz][1])
        )
        # A large site has more channels than a round holds, and most are out of range from here.
        fits = len(survey_mhz) < MAX_ROUND_CHANNELS
        ranked_mhz = [*survey_mhz, *heard_mhz] if fits else [*heard_mhz, *survey_mhz]
        round_mhz = [mhz for mhz in dict.fromkeys(ranked_mhz) if mhz in channels_mhz]
        if not (self._heard and round_mhz):  # We have just started, or know no access point.
            round_mhz = usual_channels(channels_mhz)
        else:
            round_mhz = round_mhz[:MAX_ROUND_CHANNELS]
        others_mhz = set(channels_mhz) - set(round_mhz)
        sweeps = min(SWEEP_CHANNELS, len(others_mhz))
        for _ in range(sweeps):
            yield Visit(self._sweep.take(others_mhz), MIN_DWELL_S)
        share_s = max((self._window_s - sweeps * MIN_DWELL_S) / len(round_mhz), MIN_DWELL_S)
        rounds = math.ceil(share_s / MAX_DWELL_S)
        for mhz in sorted(round_mhz) * rounds:
            yield Visit(mhz, share_s / rounds)


class FixedSchedule:
    """The enrolled devices' channels, in step with other collectors, and a search for the lost."""

    def __init__(
        self, window_s: float, macs: Collection[str], unix_clock_s: Callable[[], float]
    ) -> None:
        self._window_s = window_s
        self._configured = self._enrolled = set(macs)
        self._unix_clock_s = unix_clock_s
        self._device_mhz: dict[str, int] = {}
        self._told_mhz: dict[str, int] = {}
        self._heard_s: dict[str, float] = {}
        self._beacon_s: dict[int, float] = {}
        self._search, self._sweep = _Rotation(), _Rotation()

    def follow(self, listen: Listen) -> None:
        self._enrolled = self._configured | set(map(source_key, listen.macs))
        told_mhz = {source_key(mac): mhz for mac, mhz in listen.device_mhz.items()}
        # What the positioner merely repeats is older than what we have heard since.
        news = {mac: mhz for mac, mhz in told_mhz.items() if self._told_mhz.get(mac) != mhz}
        known = self._device_mhz | news
        self._device_mhz = {mac: mhz for mac, mhz in known.items() if mac in self._enrolled}
        self._heard_s = {mac: at for mac, at in self._heard_s.items() if mac in self._enrolled}
        self._told_mhz = told_mhz

    def observe(self, window: Window, beacon_mhz: Collection[int], now_s: float) -> None:
        self._beacon_s |= dict.fromkeys(beacon_mhz, now_s)
        for mac, mhz in (window.source_mhz or {}).items():
            self._device_mhz[mac], self._heard_s[mac] = mhz, now_s

    def visits(
        self, channels_mhz: Sequence[int], now_s: float, tuning_s: float = 0
    ) -> Iterator[Visit]:
        slot_s = SLOW_SLOT_S if tuning_s > SLOW_TUNING_S else SLOT_S
        least_slots = math.ceil(self._window_s / slot_s)
        homes_mhz = sorted(set(self._device_mhz.values()).intersection(channels_mhz))
        # A device that has joined a network is on the channel of one of its access points.
        likely_mhz = {
            mhz
            for mhz, heard_s in self._beacon_s.items()
            if now_s - heard_s < BEACONS_REMEMBERED_S and mhz in channels_mhz
        }
        if not homes_mhz and not likely_mhz and len(channels_mhz) > 2 * least_slots:
            yield from map(_brief_visit, usual_channels(channels_mhz))
            return
        lost = any(
            now_s - self._heard_s.get(mac, -math.inf) > LOST_AFTER_S for mac in self._enrolled
        )
        away_mhz = set(channels_mhz) - set(homes_mhz)
        unvisited_mhz, slots = set(homes_mhz), 0
        while unvisited_mhz or slots < least_slots:
            slots += 1
            slot = round(self._unix_clock_s() / slot_s)
            cycle, turn = divmod(slot, HOME_SLOTS_PER_SEARCH * len(homes_mhz) + 1)
            # What we hear may only leak from a neighbour, above all where no access point is.
            near_mhz = {
                mhz
                for home_mhz in homes_mhz
                if home_mhz not in likely_mhz or cycle % SEARCHES_PER_CHECK == 0
                for mhz in likely_mhz & away_mhz
                if overlaps(mhz, home_mhz)
            }
            if not homes_mhz or (turn == 0 and ((lost and away_mhz) or near_mhz)):
                yield _brief_visit(self._sweep.take(away_mhz))
                sought_mhz = near_mhz if near_mhz and not lost else likely_mhz & away_mhz
                mhz = self._search.take(sought_mhz or away_mhz)
            else:
                mhz = homes_mhz[turn % len(homes_mhz)]
                unvisited_mhz.discard(mhz)
            # The wall clock may have been set since the slot began.
            left_s = min((slot + 1) * slot_s - self._unix_clock_s(), 1.5 * slot_s)
            yield Visit(mhz, left_s, slot_s)


def _brief_visit(mhz: int) -> Visit:
    return Visit(mhz, MIN_DWELL_S, MIN_DWELL_S)
