"""What the map holds for each source at each point, smoothed from the survey around it."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from locant.matching.extended.path_loss import PathLoss
from locant.matching.extended.signal import FULL_LIFT_DB, Singles
from locant.matching.extended.smoothing import Neighbours
from locant.matching.readings import Indices
from locant.survey.scans import Floats

RAW_SHARE = 0.3  # Of a surveyed point's own readings, kept beside the smoothed ones.
UNEXPECTED_LIFT_DB = 24.0  # Of a source that is heard where the survey never heard it,
UNEXPECTED_CHANCE = 0.005  # and the chance of that.
SURPRISE_COST = 0.15
# The squared width of Student's t in dB²: a base, a share of the variance nearby, and more for a
# source that is seldom heard.
WIDTH_BASE = 70.0
WIDTH_PER_VARIANCE = 2.5
WIDTH_UNHEARD = 200.0


class Smoother(NamedTuple):
    # (surveyed, 4 × sources): the mean of heard, lift and squared lift; then 1 if never measured.
    moments: csr_array
    overall: Singles  # (3, sources): the first three, over the points that measured the source.
    neighbours: Neighbours
    nugget_m: float
    path_loss: PathLoss

    def cells(self, points: Indices, xy_m: Floats) -> tuple[Indices, Singles]:
        """The sources around some points of one sheet, and their (5, sources, points) cells."""
        neighbours = self.neighbours
        rows, place = np.unique(neighbours.rows[points], return_inverse=True)
        sources, moments = self._dense(rows)

        def mean(values: Singles, weights: Floats) -> Singles:
            operator = np.zeros((len(rows), len(points)), np.float32)
            np.add.at(operator, (place, np.arange(len(points))[:, None]), weights)
            return values @ operator

        weights = neighbours.kriging(points, self.nugget_m)
        surveyed = neighbours.apart_m[points, 0] == 0
        weights[surveyed] *= 1 - RAW_SHARE
        weights[surveyed, 0] += RAW_SHARE
        nearby = mean(moments, neighbours.nearby(points))
        trend = np.zeros_like(nearby[:3])
        if not np.isnan(xy_m[0, 0]):
            fitted, trend = self.path_loss.trends(
                sources, moments, neighbours.surveyed_m[rows], xy_m
            )
            moments[:3] -= fitted * (1 - moments[3])
        smooth = mean(moments, weights)
        # What was not measured is taken from nearby, or failing that from the whole survey.
        filled = (nearby[:3] + 0.01 * self.overall[:, sources, None]) / (1.01 - nearby[3])
        smooth = smooth[:3] + trend + smooth[3] * (filled - trend)
        return sources, cells_of(np.maximum(smooth, 0), nearby[:3] + nearby[3] * filled)

    def _dense(self, rows: Indices) -> tuple[Indices, Singles]:
        around = self.moments[rows].tocoo()
        moment, column = np.divmod(around.col, self.overall.shape[1])
        sources, source = np.unique(column, return_inverse=True)
        moments = np.zeros((4, len(sources), len(rows)), np.float32)
        moments[moment, source, around.row] = around.data
        return sources, moments


def cells_of(smooth: Singles, nearby: Singles) -> Singles:
    """From two sets of (3, sources, points) moments."""
    heard, lift, square = smooth
    lift_db = (lift + UNEXPECTED_CHANCE * UNEXPECTED_LIFT_DB) / (heard + UNEXPECTED_CHANCE)
    chance = np.minimum(heard, 1)
    # Few readings say little of a variance, so a few more of 20 dB² are counted in.
    variance = np.maximum(nearby[2] - nearby[1] ** 2 / (nearby[0] + 1e-6), 0)
    variance = (variance + 0.15 * 20) / (nearby[0] + 0.15)
    width = WIDTH_BASE + WIDTH_PER_VARIANCE * variance + WIDTH_UNHEARD * (1 - chance)
    surprise = -SURPRISE_COST * np.log((chance + UNEXPECTED_CHANCE) / (1 + UNEXPECTED_CHANCE))
    surprise -= np.log(width)  # So that a match costs nothing: log(width + gap²) is added to it.
    return np.array([lift_db, width, chance, square / FULL_LIFT_DB**2, surprise], np.float32)
