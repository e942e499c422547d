"""NN, KNN and WKNN: the nearest points by Euclidean distance."""

import numpy as np

from locant.matching.fingerprints import EUCLIDEAN
from locant.matching.neighbours import NeighbourMethod
from locant.matching.readings import Indices
from locant.matching.search import smallest
from locant.survey.scans import Floats


class Wknn(NeighbourMethod):
    k = 3

    def neighbours(self, columns: Indices, dbm: Floats) -> tuple[Indices, Floats]:
        points, distances = self.search.distances(columns, dbm, self.k)
        best = smallest(distances[EUCLIDEAN], self.k)
        return points[best], distances[EUCLIDEAN, best]


class Knn(Wknn):
    def weights(self, distances: Floats) -> Floats:
        return np.ones_like(distances)


class Nn(Knn):
    k = 1
