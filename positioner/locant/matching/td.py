"""TD: the nearest point by the sum of three normalised distances (Eq. 13)."""

from locant.matching.fingerprints import normalised
from locant.matching.neighbours import ClusteredMethod
from locant.matching.search import smallest
from locant.model.arrays import Indices
from locant.survey.scans import Floats

_CANDIDATES = 12  # The best by the sum need not be the best by any one distance.


class Td(ClusteredMethod):
    def neighbours(self, columns: Indices, dbm: Floats) -> tuple[Indices, Floats]:
        points, distances = self.search.distances(columns, dbm, _CANDIDATES)
        total = normalised(distances).sum(axis=0)
        best = smallest(total, 1)
        return points[best], total[best]
