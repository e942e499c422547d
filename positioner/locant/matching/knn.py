"""NN, KNN and WKNN: the nearest points by Euclidean distance."""

import numpy as np

from locant.matching.fingerprints import EUCLIDEAN
from locant.matching.neighbours import ClusteredMethod
from locant.matching.product import ProductSearch
from locant.matching.radio_map import RadioMap
from locant.matching.readings import Indices, Readings
from locant.matching.search import smallest
from locant.survey.scans import Floats


class Wknn(ClusteredMethod):
    k = 3

    def __init__(self, radio_map: RadioMap, full_search: bool) -> None:
        super().__init__(radio_map, full_search)
        prints = self.search.fingerprints
        self._product = ProductSearch(prints) if ProductSearch.suits(prints) else None

    def neighbours(self, columns: Indices, dbm: Floats) -> tuple[Indices, Floats]:
        points, distances = self.search.distances(columns, dbm, self.k)
        best = smallest(distances[EUCLIDEAN], self.k)
        return points[best], distances[EUCLIDEAN, best]

    def all_neighbours(self, readings: Readings) -> tuple[Indices, Floats]:
        if self._product and not np.isnan(readings.dbm).any():
            return self._product.nearest(readings, min(self.k, len(self.places)))
        return super().all_neighbours(readings)


class Knn(Wknn):
    @staticmethod
    def weights(distances: Floats) -> Floats:
        return np.ones_like(distances)


class Nn(Knn):
    k = 1
