"""From the survey's points to the tiles of a smoothed map."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.spatial import KDTree

from locant.matching.extended.cells import Smoother, cells_of
from locant.matching.extended.infill import Infill
from locant.matching.extended.path_loss import PathLoss
from locant.matching.extended.signal import RADIANS_PER_DB, Singles, lift_of
from locant.matching.extended.smoothing import Neighbours, sheets_of
from locant.matching.extended.tiles import CHANCE, LIFT, POWER, SILENCE, Tiles
from locant.matching.extended.tiling import Tiling
from locant.matching.extended.twins import source_weights
from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices
from locant.survey.scans import Floats

CROWDING = 0.8  # The power of the points' density that is taken out of their weight.
ADDED_SHARE = 0.5  # Of an added point's weight, beside a surveyed one's.
# The search rewards a reading by this power of its chance: a rare source still says where it is.
_REWARD = 0.35
_BLOCK_POINTS = 128  # Smoothed in one go.


class Mapper(NamedTuple):
    """What all maps of one survey share, so that cross-validation can leave points out cheaply."""

    infill: Infill
    sheets_m: Floats
    tiling: Tiling
    moments: csr_array  # These two are as in `Smoother`.
    overall: Singles
    source_weight: Singles
    nugget_m: float

    @classmethod
    def of(cls, radio_map: RadioMap) -> Self:
        lift = lift_of(radio_map.survey.rss_dbm).astype(float)
        means = [radio_map.mean(lift**order).astype(np.float32) for order in range(3)]
        unmeasured = radio_map.unmeasured()
        surveyed, sources = unmeasured.shape
        measured = np.maximum(surveyed - unmeasured.sum(axis=0), 1)
        overall = np.array([mean.sum(axis=0) / measured for mean in means], np.float32)
        infill = Infill.of(radio_map.places)
        sheets_m = sheets_of(infill.places)
        neighbours = Neighbours.of(sheets_m[:surveyed], sheets_m[:surveyed])
        cluster = radio_map.cluster[infill.origin]
        return cls(
            infill,
            sheets_m,
            Tiling.of(sheets_m[:, :2], cluster, sources, float(overall[0].sum())),
            hstack([*means, unmeasured], "csr", np.float32),
            overall,
            source_weights(means[0], neighbours),
            neighbours.best_nugget_m(means[1]),
        )

    def tiles(self, kept: Indices, full_search: bool) -> Tiles:
        """The map from some of the surveyed points."""
        points, slot_points, crowding = self._points(kept)
        smoother = self._smoother(kept, points)
        count, slots = slot_points.shape
        run = np.zeros((len(self.source_weight), count), np.int32)
        phasors = np.zeros(run.shape, np.complex64)
        totals = np.zeros((5, count, slots), np.float32)
        nothing = np.zeros((3, 1, slots), np.float32)
        runs, made = [cells_of(nothing, nothing)], 1
        for block in _blocks(self.sheets_m[points[slot_points[:, 0]], 2], slots):
            wanted = slot_points[block].ravel()
            sources, cells = smoother.cells(wanted, self.infill.places.xy_m[points[wanted]])
            cells = cells.reshape(len(cells), len(sources), len(wanted) // slots, slots)
            used = (cells[CHANCE] > 0.002).any(axis=2)
            cells[CHANCE : POWER + 1, ~used] = 0
            runs.append(np.ascontiguousarray(cells[:, used]))
            run[sources, block] = used * (made - 1 + used.cumsum().reshape(used.shape))
            made += runs[-1].shape[1]
            angle, length = RADIANS_PER_DB * cells[LIFT], cells[CHANCE] ** _REWARD / slots
            mean_cos, mean_sin = np.vecdot(length, [np.cos(angle), np.sin(angle)])
            phasors[sources, block] = mean_cos + 1j * mean_sin
            terms = np.array([cells[CHANCE], cells[POWER], cells[POWER] ** 2])
            totals[:3, block] = np.tensordot(self.source_weight[sources], terms, (0, 1))
        totals[3], totals[4] = np.sqrt(totals[2]), crowding[slot_points]
        placed = np.flatnonzero(~np.isnan(self.infill.places.xy_m[points[slot_points[:, 0]], 0]))
        return Tiles(
            self.source_weight,
            (self.source_weight == 0).astype(np.float32),
            run,
            np.concatenate(runs, axis=1),
            points[slot_points],
            totals,
            phasors,
            SILENCE * totals[0].mean(axis=1),
            count if full_search else self.tiling.opened,
            placed if 0 < len(placed) < count else None,
        )

    def _points(self, kept: Indices) -> tuple[Indices, Indices, Floats]:
        """The map's points, which of them each slot holds, and by how much its weight is divided.

        The tiles keep their shape: the nearest point stands in for one that is left out.
        """
        added = np.arange(self.moments.shape[0], len(self.sheets_m))
        apart_m = KDTree(self.sheets_m[kept]).query(self.sheets_m[added])[0]
        points = np.append(kept, added[apart_m < self.infill.reach_m])
        sheets_m = self.sheets_m[points]
        slot_points = KDTree(sheets_m).query(self.sheets_m)[1][self.tiling.points]
        # If a whole sheet is left out, its tiles must not mix other sheets' points.
        sheet = sheets_m[slot_points, 2]
        slot_points = np.where(sheet == sheet[:, :1], slot_points, slot_points[:, :1])
        crowding = Neighbours.of(sheets_m, sheets_m).crowding() ** CROWDING
        crowding *= np.bincount(slot_points.ravel(), minlength=len(points))
        crowding[len(kept) :] /= ADDED_SHARE
        return points, slot_points, crowding

    def _smoother(self, kept: Indices, points: Indices) -> Smoother:
        moments, sources = self.moments[kept], self.overall.shape[1]
        xy_m = self.infill.places.xy_m[kept]
        placed = np.flatnonzero(~np.isnan(xy_m[:, 0]))
        heard, lift = moments[:, :sources][placed], moments[:, sources : 2 * sources][placed]
        neighbours = Neighbours.of(self.sheets_m[kept], self.sheets_m[points])
        path_loss = PathLoss.of(xy_m[placed], heard, lift)
        return Smoother(moments, self.overall, neighbours, self.nugget_m, path_loss)


def _blocks(sheet: Floats, slots: int) -> Iterator[slice]:
    """Runs of tiles that are on one sheet."""
    step = max(1, _BLOCK_POINTS // slots)
    starts = np.append(0, np.flatnonzero(np.diff(sheet)) + 1).tolist()
    for start, end in zip(starts, [*starts[1:], len(sheet)], strict=True):
        yield from (slice(first, min(first + step, end)) for first in range(start, end, step))
