"""From the survey's points to the tiles of a smoothed map."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.spatial import KDTree

from locant.matching.extended import tiles, tiling
from locant.matching.extended.signal import FULL_LIFT_DB, RADIANS_PER_DB, Singles, lift_of
from locant.matching.extended.smoothing import Neighbours, sheets_of
from locant.matching.extended.tiles import CHANCE, LIFT, POWER, Tiles
from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices
from locant.survey.scans import Floats

RAW_SHARE = 0.33  # Of a point's own readings, kept beside the smoothed ones.
NEARBY_SHARE = 0.1  # Gives a source that is seldom heard the level that it has nearby.
UNEXPECTED_LIFT_DB = 24.0  # Of a source that is heard where the survey never heard it,
UNEXPECTED_CHANCE = 0.005  # and the chance of that.
SURPRISE_COST = 0.15
# The squared width of Student's t in dB²: a base, a share of the variance nearby, and more for a
# source that is seldom heard.
WIDTH_BASE = 70.0
WIDTH_PER_VARIANCE = 2.5
WIDTH_UNHEARD = 100.0
TWIN_POWER = 2.0
REWARD = 0.35
CROWDING = 0.8
_BLOCK_POINTS = 96  # Smoothed in one go.


class Mapper(NamedTuple):
    """What all maps of one survey share, so that cross-validation can leave points out cheaply."""

    sheets_m: Floats
    layout: list[Indices]
    # (points, 4 × sources): the mean of heard, lift and squared lift; then 1 if never measured.
    moments: csr_array
    overall: Floats  # (3, sources): the first three, over the points that measured the source.
    source_weight: Singles
    nugget_m: float

    @classmethod
    def of(cls, radio_map: RadioMap) -> Self:
        lift = lift_of(radio_map.survey.rss_dbm).astype(float)
        means = [radio_map.mean(lift**order) for order in range(3)]
        unmeasured = radio_map.unmeasured()
        measured = np.maximum(len(radio_map.places) - unmeasured.sum(axis=0), 1)
        sheets_m = sheets_of(radio_map.places)
        neighbours = Neighbours.of(sheets_m)
        return cls(
            sheets_m,
            tiling.tiles_of(sheets_m[:, :2], radio_map.cluster),
            hstack([*means, unmeasured], "csr", np.float32),
            np.array([mean.sum(axis=0) / measured for mean in means]),
            _source_weights(means[0], neighbours),
            neighbours.best_nugget_m(means[1]),
        )

    def tiles(self, kept: Indices, full_search: bool) -> Tiles:
        """The map of some points. The nearest of them stands in for each that is left out."""
        neighbours = Neighbours.of(self.sheets_m[kept])
        stand_in = KDTree(self.sheets_m[kept]).query(self.sheets_m)[1]
        moments, nearby = self.moments[kept], neighbours.nearby()
        own = np.eye(1, nearby.shape[1])
        slot_points = stand_in[np.concatenate(self.layout)]
        count, slots = slot_points.shape

        run = np.zeros((len(self.source_weight), count), np.int32)
        phasors = np.zeros(run.shape, np.complex64)
        totals = np.zeros((5, count, slots), np.float32)
        nothing = np.zeros((3, 1, slots), np.float32)
        blocks, runs = [_cells(nothing, nothing)], 1
        step = max(1, _BLOCK_POINTS // slots)
        for first in range(0, count, step):
            block = slice(first, first + step)
            points = slot_points[block].ravel()
            smooth = RAW_SHARE * own + (1 - RAW_SHARE) * neighbours.kriging(points, self.nugget_m)
            sources, cells = self._block(moments, neighbours.index[points], smooth, nearby[points])
            cells = cells.reshape(len(cells), len(sources), len(points) // slots, slots)
            used = (cells[CHANCE] > 0).any(axis=2) | (cells[LIFT] != blocks[0][LIFT]).any(axis=2)
            blocks.append(np.ascontiguousarray(cells[:, used]))
            run[sources, block] = np.where(used, runs - 1 + used.cumsum().reshape(used.shape), 0)
            runs += blocks[-1].shape[1]
            turned = np.exp(1j * RADIANS_PER_DB * cells[LIFT]) * cells[CHANCE] ** REWARD
            phasors[sources, block] = turned.mean(axis=2)
            terms = np.array([cells[CHANCE], cells[POWER], cells[POWER] ** 2])
            totals[:3, block] = np.tensordot(self.source_weight[sources], terms, (0, 1))
        totals[3] = np.sqrt(totals[2])
        copies = np.bincount(slot_points.ravel(), minlength=len(kept))
        totals[4] = (neighbours.crowding() ** CROWDING * copies)[slot_points]
        return Tiles(
            self.source_weight,
            (self.source_weight == 0).astype(np.float32),
            run,
            np.concatenate(blocks, axis=1),
            kept[slot_points],
            totals,
            phasors,
            tiles.SILENCE * totals[0].mean(axis=1),
            count if full_search else min(count, tiling.OPENED),
        )

    def _block(
        self, moments: csr_array, index: Indices, smooth: Floats, nearby: Floats
    ) -> tuple[Indices, Singles]:
        """The sources that are heard around some points, and their (5, sources, points) cells."""
        rows, place = np.unique(index, return_inverse=True)
        around = moments[rows].tocoo()
        moment, column = np.divmod(around.col, self.overall.shape[1])
        heard, source = np.unique(column, return_inverse=True)
        values = np.zeros((4, len(heard), len(rows)), np.float32)
        values[moment, source, around.row] = around.data
        means = []
        for weights in (smooth, nearby):
            operator = np.zeros((len(rows), len(index)), np.float32)
            np.add.at(operator, (place, np.arange(len(index))[:, None]), weights)
            means.append(values @ operator)
        if values[3].any():
            # What was not measured is taken from nearby, or failing that from the whole survey.
            overall = self.overall[:, heard, None]
            filled = (means[1][:3] + 0.01 * overall) / (1.01 - means[1][3])
            for mean in means:
                mean[:3] += mean[3] * filled
        return heard, _cells(np.maximum(means[0][:3], 0), means[1][:3])


def _cells(smooth: Singles, nearby: Singles) -> Singles:
    """From two sets of (3, sources, points) moments."""
    heard, lift, _ = smooth + NEARBY_SHARE * nearby
    lift_db = (lift + UNEXPECTED_CHANCE * UNEXPECTED_LIFT_DB) / (heard + UNEXPECTED_CHANCE)
    chance = np.minimum(smooth[0], 1)
    variance = np.maximum(nearby[2] - nearby[1] ** 2 / (nearby[0] + 1e-6), 0)
    variance = (variance + 0.15 * 20) / (nearby[0] + 0.15)
    width = WIDTH_BASE + WIDTH_PER_VARIANCE * variance + WIDTH_UNHEARD * (1 - chance)
    surprise = -SURPRISE_COST * np.log((chance + UNEXPECTED_CHANCE) / (1 + UNEXPECTED_CHANCE))
    return np.array([lift_db, 1 / width, chance, smooth[2] / FULL_LIFT_DB**2, surprise], np.float32)


def _source_weights(heard: csr_array, neighbours: Neighbours) -> Singles:
    """Sources that come and go together count as one between them.

    They are the networks of one radio, or a band that only some of the survey's phones had.
    """
    near = np.isfinite(neighbours.apart_m[:, :7]).astype(float)
    near[:, 0] = 1 - near.sum(axis=1)
    flicker = neighbours.operator(np.arange(len(near)), near / np.maximum(-near[:, :1], 1)) @ heard
    together = (flicker.T @ flicker).tocoo()
    size = np.sqrt(together.diagonal() + 0.5)
    correlation = np.maximum(together.data, 0) / (size[together.row] * size[together.col])
    correlation[together.row == together.col] = 0
    weights = 1 / (1 + np.bincount(together.row, correlation**TWIN_POWER, heard.shape[1]))
    often = heard.sum(axis=0)
    weights *= (often > 0) / np.average(weights, weights=often)
    return np.append(weights, 0).astype(np.float32)
