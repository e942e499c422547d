"""From the survey's points to the tiles of a smoothed map."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from locant.matching.extended import costs, tiles
from locant.matching.extended.signal import FULL_LIFT_DB, Singles, lift_of, phasor_of
from locant.matching.extended.smoothing import Neighbours, sheets_of
from locant.matching.extended.tiles import CHANCE, LIFT, POWER, Tiles
from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices
from locant.survey.scans import Floats

RAW_SHARE = 0.33  # Of a point's own readings, kept beside the smoothed ones.
NEARBY_SHARE = 0.1  # Gives a source that is seldom heard the level that it has nearby.
UNEXPECTED_LIFT_DB = 20.0  # Of a source that is heard where the survey never heard it,
UNEXPECTED_CHANCE = 0.005  # and the chance of that.
SURPRISE_COST = 0.14
# The squared width of Student's t in dB²: a base, a share of the variance nearby, and more for a
# source that is seldom heard.
WIDTH_BASE = 70.0
WIDTH_PER_VARIANCE = 2.5
WIDTH_UNHEARD = 100.0
CROWDING = 0.8  # The power of the points' density that is taken out of their prior.
TWIN_POWER = 2.0

ONE_TILE_POINTS = 400  # Up to here, opening every point is faster than choosing tiles.
SEARCHED_POINTS = 320
CANDIDATES = 32


class Mapper(NamedTuple):
    """What all maps of one survey share, so that cross-validation can leave points out cheaply."""

    sheets_m: Floats
    cluster: Indices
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
            radio_map.cluster,
            hstack([*means, unmeasured], "csr", np.float32),
            np.array([mean.sum(axis=0) / measured for mean in means]),
            _source_weights(means[0], neighbours),
            neighbours.best_nugget_m(means[1]),
        )

    def tiles(self, points: Indices, full_search: bool) -> Tiles:
        """The map of some points, given in rising order."""
        neighbours = Neighbours.of(self.sheets_m[points])
        moments, nearby = self.moments[points], neighbours.nearby()
        pieces = _pieces(self.cluster[points])
        width, sources = max(map(len, pieces)), len(self.source_weight)
        own = np.eye(1, nearby.shape[1])
        log_prior = -CROWDING * np.log(self._crowding(neighbours, points))

        run = np.zeros((sources, len(pieces)), np.int32)
        point = np.zeros((len(pieces), width), np.intp)
        totals = np.zeros((4, len(pieces), width), np.float32)
        totals[3] = -np.inf
        nothing = np.zeros((3, 1, width), np.float32)
        blocks, runs = [_cells(nothing, nothing)], 1
        for tile, piece in enumerate(pieces):
            smooth = RAW_SHARE * own + (1 - RAW_SHARE) * neighbours.kriging(piece, self.nugget_m)
            heard, cells = self._tile(
                moments, neighbours.index[piece], smooth, nearby[piece], width
            )
            run[heard, tile] = np.arange(runs, runs + len(heard))
            runs += len(heard)
            blocks.append(cells)
            point[tile] = np.resize(points[piece], width)
            terms = np.array([cells[CHANCE], cells[POWER], cells[POWER] ** 2])
            totals[:3, tile] = self.source_weight[heard] @ terms + 1e-3
            totals[3, tile, : len(piece)] = log_prior[piece]
        cells = np.concatenate(blocks, axis=1)
        del blocks
        phasors = phasor_of(cells[LIFT])
        phasors *= np.sqrt(cells[CHANCE])
        sizes = np.array([len(piece) for piece in pieces], np.float32)
        tile_phasors = phasors.sum(axis=1)[run]
        tile_phasors /= sizes
        silence = tiles.SILENCE * totals[0]
        searched = len(pieces) if full_search else max(8, SEARCHED_POINTS // width)
        return Tiles(
            self.source_weight,
            run,
            cells.reshape(len(cells), -1),
            phasors,
            tile_phasors,
            point.ravel(),
            totals.reshape(len(totals), -1),
            np.where(np.isinf(totals[3]), np.inf, silence),
            silence.sum(axis=1) / sizes,
            min(searched, len(pieces)),
            min(CANDIDATES, len(points)),
        )

    def _tile(
        self, moments: csr_array, index: Indices, smooth: Floats, nearby: Floats, width: int
    ) -> tuple[Indices, Singles]:
        """The sources that are heard around some points, and their (5, sources, width) cells."""
        rows, place = np.unique(index, return_inverse=True)
        around = moments[rows].tocoo()
        moment, column = np.divmod(around.col, self.overall.shape[1])
        heard, source = np.unique(column, return_inverse=True)
        values = np.zeros((4, len(heard), len(rows)), np.float32)
        values[moment, source, around.row] = around.data
        means = []
        for weights in (smooth, nearby):
            operator = np.zeros((len(rows), width), np.float32)
            np.add.at(operator, (place, np.arange(len(index))[:, None]), weights)
            means.append(values @ operator)
        if values[3].any():
            # What was not measured is taken from nearby, or failing that from the whole survey.
            overall = self.overall[:, heard, None]
            filled = (means[1][:3] + 0.01 * overall) / (1.01 - means[1][3])
            for mean in means:
                mean[:3] += mean[3] * filled
        return heard, _cells(np.maximum(means[0][:3], 0), means[1][:3])

    def _crowding(self, neighbours: Neighbours, points: Indices) -> Floats:
        """How many points share each one's surroundings: surveying a spot more is no evidence."""
        apart_m = neighbours.apart_m
        spacings_m = apart_m[np.isfinite(apart_m[:, 2]), 2]
        reach_m = 1 + 1.5 * (np.median(spacings_m) if len(spacings_m) else 0)
        return np.asarray(np.exp(-0.5 * (apart_m / reach_m) ** 2).sum(axis=1))


def _cells(smooth: Singles, nearby: Singles) -> Singles:
    """From two sets of (3, sources, points) moments."""
    heard, lift, _ = smooth + NEARBY_SHARE * nearby
    lift_db = (lift + UNEXPECTED_CHANCE * UNEXPECTED_LIFT_DB) / (heard + UNEXPECTED_CHANCE)
    chance = np.minimum(smooth[0], 1)
    variance = np.maximum(nearby[2] - nearby[1] ** 2 / (nearby[0] + 1e-6), 0)
    variance = (variance + 0.15 * 20) / (nearby[0] + 0.15)
    width = WIDTH_BASE + WIDTH_PER_VARIANCE * variance + WIDTH_UNHEARD * (1 - chance)
    surprise = -SURPRISE_COST * np.log((chance + UNEXPECTED_CHANCE) / (1 + UNEXPECTED_CHANCE))
    surprise += costs.BASE_COST_PER_READING
    return np.array([lift_db, chance, smooth[2] / FULL_LIFT_DB**2, surprise, 1 / width], np.float32)


def _pieces(cluster: Indices) -> list[Indices]:
    """The points of each tile. Tiles grow with the map, so that there are never very many."""
    points = np.arange(len(cluster))
    if len(points) <= ONE_TILE_POINTS:
        return [points]
    width = int(np.clip(len(points) ** 0.5 / 6, 16, 64))
    clusters = np.split(points, np.flatnonzero(np.diff(cluster)) + 1)
    return [piece for each in clusters for piece in np.array_split(each, -(-len(each) // width))]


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
