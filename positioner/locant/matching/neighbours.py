"""What the papers' nearest-neighbour methods share."""

from abc import ABC, abstractmethod

import numpy as np

from locant.matching.method import Matches
from locant.matching.places import Places
from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices, Readings
from locant.matching.search import ClusterSearch
from locant.survey.scans import Floats


class NeighbourMethod(ABC):
    """Picks a few reference points for a scan, and averages them by their distances."""

    places: Places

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

    def match(self, readings: Readings) -> Matches:
        points, distances = self.all_neighbours(readings)
        weights = self.weights(distances)
        return Matches(self.places.estimate(points, weights), points, weights)


class ClusteredMethod(NeighbourMethod):
    """Finds its points by the three distances, through the clusters."""

    def __init__(self, radio_map: RadioMap, full_search: bool) -> None:
        self.places = radio_map.places
        self.search = ClusterSearch(radio_map, full_search)
