"""What a batch of matched scans says to the filters (docs/model.md, Eqs. 18, 19, 21 and 25)."""

from collections.abc import Sequence

import numpy as np

from locant.matching.fix import Fix
from locant.matching.locator import Locator
from locant.matching.method import Matches
from locant.matching.weighted_mean import weight_by_label
from locant.model.arrays import Indices
from locant.model.constants import TrackingConstants
from locant.survey.scans import Floats, Scan
from locant.survey.sources import Listening, unmeasured
from locant.tracking.misses import CollectorMisses
from locant.tracking.position_filter import Candidates
from locant.tracking.rooms import NO_ROOM, UNKNOWN_ROOM, Likelihoods
from locant.tracking.track import position_m

_LEAST_SHARE = 1e-3  # A room with less of a scan's weight is as good as ruled out.


class MapEvidence:
    """Reads the matches of one map."""

    def __init__(self, locator: Locator, constants: TrackingConstants) -> None:
        self._constants, places, model = constants, locator.places, locator.model
        self._places = places
        self._positions_m = np.nan_to_num(places.positions_m)
        self._has_coordinates = places.has_coordinates
        self._level_of = {names: level for level, names in enumerate(places.levels)}
        self._prior = model.prior if model else np.ones(len(places))
        self._rooms = [room or NO_ROOM for room in places.rooms]
        areas = np.bincount(places.room, self._prior)[places.room]
        self._room_weight = areas**-constants.room_area_exponent if model else self._prior
        self._source_index = locator.source_index
        self.collectors = [each for each in locator.source_records if each.kind == "collector"]
        self._names = [each.name for each in self.collectors]
        self._heard_everywhere = frozenset[str]()
        if model and self.collectors:
            heard = model.entries.source[model.entries.detection > constants.in_range_detection]
            everywhere = np.flatnonzero(np.bincount(heard) == len(places))
            self._heard_everywhere = frozenset(model.sources[each].name for each in everywhere)
        self.has_rooms = bool(places.is_named.any() or locator.drawn_rooms.rooms)

    def without_misses(self, scan: Scan, misses: CollectorMisses) -> Scan:
        """Eq. 18: the scan, with each collector that has probably missed it as unmeasured."""
        scan = self._source_index.spelled(scan)
        silent = misses.truly_silent(scan, self._names)
        # While most others hear the device, it is on the site, and these could all hear it there.
        if 2 * sum(dbm is not None for dbm in scan.values()) > len(self._names):
            silent -= self._heard_everywhere
        listening = Listening(collectors=silent)
        missed = {self._names[each]: None for each in unmeasured(self.collectors, listening)}
        return missed | scan

    def weights_given_gain(
        self, matches: Matches, offsets_db: Floats, variances_db2: Floats
    ) -> Floats:
        """Eq. 19: the weights, given that each scan's gain is near its offset."""
        gaps_db = matches.gains_db - offsets_db[:, None]
        freedom = self._constants.degrees_of_freedom
        surprise = 1 + gaps_db * gaps_db / (freedom * variances_db2[:, None])
        return np.asarray(matches.weights * surprise ** (-(freedom + 1) / 2))

    def on_own_level(self, fixes: Sequence[Fix], points: Indices, weights: Floats) -> Floats:
        """The weights, with 0 for each point that is not on the level of its scan's fix."""
        level = np.array([self._level_of.get((fix.floor, fix.building), -1) for fix in fixes])
        return np.asarray(weights * (self._places.level[points] == level[:, None]))

    def candidates(self, fixes: Sequence[Fix], points: Indices, weights: Floats) -> Candidates:
        """From weights `on_own_level`. A fix without coordinates is put at 0."""
        fix_m = np.array([*map(position_m, fixes)])
        if not points.shape[1]:  # A method without candidates has only its fix.
            return Candidates(fix_m[:, None], np.zeros((len(fixes), 1)), np.ones((len(fixes), 1)))
        usable = self._has_coordinates[points] & (weights > 0)
        # A fix can have coordinates from other levels alone, if its own has only rooms.
        positions_m = np.where(usable, self._positions_m[points], fix_m[:, None])
        prior = self._prior[points]
        log_likelihood = np.log(weights / prior, out=np.full(prior.shape, -np.inf), where=usable)
        log_likelihood[~usable.any(axis=1), 0] = 0
        return Candidates(positions_m, log_likelihood, prior)

    def room_likelihoods(
        self, fixes: Sequence[Fix], points: Indices, weights: Floats
    ) -> list[Likelihoods]:
        """For each scan, the rooms that it may be in, from weights `on_own_level`."""
        if not self.has_rooms:
            return [Likelihoods()] * len(fixes)
        found: list[Likelihoods] = [{} for _ in fixes]
        if points.shape[1]:
            weights = weights * self._room_weight[points]
            sums = weight_by_label(self._places.room[points], weights, len(self._rooms))
            totals = sums.sum(axis=1)
            rows, rooms = np.nonzero(sums > _LEAST_SHARE * totals[:, None])
            shares = (sums[rows, rooms] / totals[rows]).tolist()
            for row, room, share in zip(rows.tolist(), rooms.tolist(), shares, strict=True):
                found[row][self._rooms[room]] = share
        return [
            {UNKNOWN_ROOM: 1.0} if fix.state == "unknown" else each or {fix.room or NO_ROOM: 1.0}
            for fix, each in zip(fixes, found, strict=True)
        ]
