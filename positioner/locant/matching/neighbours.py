"""What the papers' nearest-neighbour methods share."""

from abc import abstractmethod

import numpy as np

from locant.matching.fix import Fix
from locant.matching.published import PublishedMethod
from locant.matching.readings import Readings
from locant.matching.search import ClusterSearch
from locant.matching.weighted_mean import weighted_fixes
from locant.model.arrays import Indices
from locant.model.radio_map import RadioMap
from locant.survey.scans import Floats


class NeighbourMethod(PublishedMethod):
    """Picks a few reference points for a scan, and averages them by their distances."""

    @abstractmethod
    def neighbours(self, columns: Indices, dbm: Floats) -> tuple[Indices, Floats]:
        """One scan's chosen points and their distances, nearest first."""

    def all_neighbours(self, readings: Readings) -> tuple[Indices, Floats]:
        points, distances = zip(*(self.neighbours(*scan) for scan in readings.each()), strict=True)
        return np.array(points), np.array(distances)

    @staticmethod
    def weights(distances: Floats) -> Floats:
        """Eq. 6. It is undefined at zero; in the limit, exact matches take all."""
        return 1 / np.maximum(distances, 1e-12)

    def solve(self, readings: Readings) -> tuple[list[Fix], Indices, Floats]:
        points, distances = self.all_neighbours(readings)
        weights = self.weights(distances)
        return weighted_fixes(self.places, points, weights), points, weights


class ClusteredMethod(NeighbourMethod):
    """Finds its points by the three distances, through the clusters."""

    def prepare(self, radio_map: RadioMap, full_search: bool) -> None:
        self.search = ClusterSearch(radio_map, full_search)
