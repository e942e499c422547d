"""From a device's scans to its fixes: match, filter, and then the room."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from locant.engine.devices import DeviceState, batches
from locant.engine.evidence import MapEvidence
from locant.engine.positions import Round, filtered, smoothed
from locant.engine.walks import in_order_of_time
from locant.matching.fix import UNKNOWN, Fix
from locant.matching.locator import Locator
from locant.matching.method import Matches
from locant.matching.readings import Readings
from locant.model.constants import TrackingConstants
from locant.survey.scans import Floats, Scan, Scans
from locant.tracking.position_filter import PositionFilter
from locant.tracking.rooms import NO_ROOM, UNKNOWN_ROOM, RoomFilter
from locant_common.errors import LocantError

Likelihoods = dict[str, float]  # Of each room that a scan may be in.

_TABLE_SCANS = 1024  # At a time, which bounds the memory for their candidates.


class Engine:
    """Follows devices on a map. It keeps a few numbers for each, whatever the size of the site."""

    def __init__(
        self, locator: Locator, *, track: bool = True, constants: TrackingConstants | None = None
    ) -> None:
        """Without `track`, each fix is the locator's own, and only the steady room is added."""
        self._constants = constants or TrackingConstants()
        self._tracking = track
        self._filter = PositionFilter(self._constants)
        self._devices: dict[Hashable, DeviceState] = {}
        self.use_map(locator)

    def use_map(self, locator: Locator) -> None:
        """Go on with another map of the site. Tracks, gains and steady rooms carry over."""
        self.locator, self._evidence = locator, MapEvidence(locator, self._constants)
        rooms = {*locator.places.rooms, *(room.name for room in locator.drawn_rooms.rooms)}
        for name, device in self._devices.items():
            if device.rooms.steady not in rooms:
                self.forget_room(name)

    def update(self, device: Hashable, scan: Scan, time_s: float) -> Fix:
        """The fix for a device's next scan. Times may be on any clock that counts seconds."""
        return self.update_many([device], [scan], [time_s])[0]

    def update_many(
        self, devices: Sequence[Hashable], scans: Scans | Sequence[Scan], times_s: Sequence[float]
    ) -> list[Fix]:
        """As `update` for each in turn, and much quicker."""
        if not len(devices) == len(scans) == len(times_s) or not np.isfinite(times_s).all():
            raise LocantError("Give each scan one device, and one time in seconds.")
        states = [self._devices.get(each) or self._add(each) for each in devices]
        fixes, likelihoods = self._positions(states, scans, times_s)
        return self._with_rooms(states, fixes, likelihoods, times_s)

    def track(self, scans: Scans | Iterable[Scan]) -> list[Fix]:
        """A fix for each row of a table, from the earlier scans of its device and walk."""
        return self._follow_walks(scans, smooth=False)

    def smooth(self, scans: Scans | Iterable[Scan]) -> list[Fix]:
        """As `track`, but from the later scans too."""
        return self._follow_walks(scans, smooth=True)

    def forget(self, device: Hashable) -> None:
        self._devices.pop(device, None)

    def forget_room(self, device: Hashable) -> None:
        """Take the device's next room at once, as when it has been away."""
        if state := self._devices.get(device):
            state.rooms = RoomFilter(self._constants)

    def _add(self, device: Hashable) -> DeviceState:
        return self._devices.setdefault(device, DeviceState(self._constants))

    def _follow_walks(self, scans: Scans | Iterable[Scan], *, smooth: bool) -> list[Fix]:
        table = scans if isinstance(scans, Scans) else Scans.from_dicts(scans)
        order, walks, times_s = in_order_of_time(table.labels)
        devices = {walk: DeviceState(self._constants) for walk in set(walks)}
        states, rounds = [devices[walk] for walk in walks], list[Round]()
        fixes, likelihoods = list[Fix](), list[Likelihoods]()
        for first in range(0, len(order), _TABLE_SCANS):
            rows, kept = slice(first, first + _TABLE_SCANS), list[Round]()
            found = self._positions(states[rows], table.take(order[rows]), times_s[rows], kept)
            fixes += found[0]
            likelihoods += found[1]
            if smooth:
                rounds += (each._replace(rows=[first + row for row in each.rows]) for each in kept)
        fixes = smoothed(self._filter, rounds, fixes)
        fixes = self._with_rooms(states, fixes, likelihoods, times_s, backdate=smooth)
        return [fixes[place] for place in order.argsort()]

    def _positions(
        self,
        states: Sequence[DeviceState],
        scans: Scans | Sequence[Scan],
        times_s: Sequence[float],
        rounds: list[Round] | None = None,
    ) -> tuple[list[Fix], list[Likelihoods]]:
        """Each scan's tracked fix, with the scan's own room. `rounds` gets what smoothing needs."""
        evidence, matcher = self._evidence, self.locator.matcher
        if not (self._tracking and states):
            fixes, points, weights, _ = matcher.match(self._read(scans))
            return fixes, evidence.room_likelihoods(fixes, points, weights)
        if evidence.collectors:
            pairs = zip(states, scans, strict=True)
            scans = [evidence.without_misses(scan, state.misses) for state, scan in pairs]
        readings = self._read(scans)
        fixes, likelihoods = [UNKNOWN] * len(states), [Likelihoods()] * len(states)
        for batch in batches(states):
            rows = [row for each in batch for row in each]
            applied_db = np.array([states[row].gain.applied_db for row in rows])
            matches = matcher.match(readings.select(np.array(rows)).less(applied_db))
            own, weights = self._given_gains([(states[r], times_s[r]) for r in rows], matches)
            found = evidence.room_likelihoods(own, matches.points, weights)
            for row, fix, each in zip(rows, own, found, strict=True):
                fixes[row], likelihoods[row] = fix, each
            measurement, first = evidence.measurement(own, matches.points, weights), 0
            for its_rows in batch:
                placed = [n for n in range(first, first + len(its_rows)) if own[n].x_m is not None]
                first += len(its_rows)
                if not placed:
                    continue
                at = [rows[n] for n in placed]
                scanned = [(states[row].track, fixes[row], times_s[row]) for row in at]
                tracked, round_ = filtered(self._filter, at, scanned, measurement.take(placed))
                for row, fix in zip(at, tracked, strict=True):
                    fixes[row] = fix
                if rounds is not None:
                    rounds.append(round_)
        return fixes, likelihoods

    def _read(self, scans: Scans | Sequence[Scan]) -> Readings:
        return self.locator.source_index.read(scans, live=True)

    def _given_gains(
        self, scanned: Sequence[tuple[DeviceState, float]], matches: Matches
    ) -> tuple[list[Fix], Floats]:
        """Learn each device's gain, and weigh its fix and its candidates by that (Eq. 19)."""
        c, fixes, priors = self._constants, list(matches.fixes), []
        residuals_db = np.vecdot(matches.weights, matches.gains_db).tolist()
        for row, (state, time_s) in enumerate(scanned):
            fix, gain = fixes[row], state.gain
            applied_db = gain.applied_db
            gain.update(residuals_db[row] if fix.state == "located" else None, time_s)
            priors.append((gain.estimate_db - applied_db, gain.variance_db2))
            if fix.confidence and gain.clear < _ALL_BUT_CERTAIN:
                share = gain.clear + (1 - gain.clear) * c.attenuated_confidence
                fixes[row] = fix._replace(confidence=fix.confidence * share)
        return fixes, self._evidence.weights_given_gain(matches, *np.transpose(priors))

    def _with_rooms(
        self,
        states: Sequence[DeviceState],
        fixes: list[Fix],
        likelihoods: Sequence[Likelihoods],
        times_s: Sequence[float],
        *,
        backdate: bool = False,
    ) -> list[Fix]:
        """Eq. 25. `backdate` moves each change of room back to where its evidence began."""
        drawn_rooms = self.locator.drawn_rooms
        if not self._evidence.has_rooms:
            return fixes
        drawn, steady, earlier = drawn_rooms.applied_to(fixes), [], dict[DeviceState, list[int]]()
        for row, (state, fix, walled) in enumerate(zip(states, fixes, drawn, strict=True)):
            overruled = walled.room != fix.room
            state.rooms.update(
                _overruling(walled, fix) if overruled else likelihoods[row], times_s[row]
            )
            steady.append(state.rooms.steady)
            if backdate:
                rows = earlier.setdefault(state, [])
                for before in rows[len(rows) - state.rooms.backdated :]:
                    steady[before] = steady[row]
                rows.append(row)
        # Among drawn rooms, the tracked dot has already steadied the fix's room.
        hold = self._tracking and not drawn_rooms.rooms
        return [
            self._in_room(fix, room, each if hold else {})
            for fix, room, each in zip(drawn, steady, likelihoods, strict=True)
        ]

    def _in_room(self, fix: Fix, steady: str, likelihoods: Likelihoods) -> Fix:
        """A fix keeps its scan's own room unless the steady one is nearly as likely."""
        c = self._constants
        if steady in (UNKNOWN_ROOM, NO_ROOM):
            return fix._replace(steady_state="located" if steady == NO_ROOM else "unknown")
        own = likelihoods.get(fix.room or NO_ROOM, np.inf)
        if fix.room != steady and c.steady_odds * likelihoods.get(steady, 0) > own:
            confidence = fix.confidence and min(fix.confidence, c.doubtful_confidence)
            fix = fix._replace(room=steady, confidence=confidence)
        return tuple.__new__(Fix, (*fix[:-2], steady, "located"))  # Thrice as fast as `_replace`.


_ALL_BUT_CERTAIN = 0.99  # With less doubt than this leaves, a confidence stays as it is.


def _overruling(walled: Fix, fix: Fix) -> Likelihoods:
    """The likelihoods where a drawn room has taken the place of the scan's own."""
    share = min(max(walled.confidence or 1.0, 0.5), _ALL_BUT_CERTAIN)
    return {walled.room or NO_ROOM: share, fix.room or NO_ROOM: 1 - share}
