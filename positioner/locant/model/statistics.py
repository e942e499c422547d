"""What a survey measured at each of its reference points (docs/model.md, Eq. 1)."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from locant.model.arrays import Indices, Singles
from locant.model.constants import Constants
from locant.model.places import Places
from locant.model.radio_map import RadioMap
from locant.survey.scans import row_cells


class PointStatistics(NamedTuple):
    """Each table is (points, sources). The moments are means in which silence counts as 0."""

    places: Places
    scans: Indices  # How many were taken at each point.
    detection: csr_array  # The share of the scans that heard the source: the moment of order 0.
    above_floor_db: csr_array  # The first moment of the RSS above the noise floor.
    square_db2: csr_array  # The second.
    unmeasured: csr_array  # 1 where none of the point's scans measured the source.

    @classmethod
    def of(cls, radio_map: RadioMap, constants: Constants) -> Self:
        above_db = np.maximum(radio_map.survey.rss_dbm - constants.noise_floor_dbm, 0)
        tables = [*(radio_map.mean(above_db**order) for order in range(3)), radio_map.unmeasured()]
        scans = np.bincount(radio_map.point)
        return cls(radio_map.places, scans, *(table.astype(np.float32) for table in tables))

    @property
    def tables(self) -> tuple[csr_array, ...]:
        return self[2:]

    def take(self, points: Indices) -> "PointStatistics":
        tables = (table[points] for table in self.tables)
        return PointStatistics(self.places.take(points), self.scans[points], *tables)

    def dense(self, points: Indices) -> tuple[Indices, Singles]:
        """The sources that some points know of, and the (4, sources, points) tables for those."""
        cells = [_cells(table, points) for table in self.tables]
        is_known = np.zeros(self.detection.shape[1], bool)
        for _, source, _ in cells:
            is_known[source] = True
        row_of = is_known.cumsum() - 1
        dense = np.zeros((len(cells), row_of[-1] + 1, len(points)), np.float32)
        for table, (point, source, value) in zip(dense, cells, strict=True):
            table[row_of[source], point] = value
        return np.flatnonzero(is_known), dense


def _cells(table: csr_array, rows: Indices) -> tuple[Indices, Indices, Singles]:
    """`table[rows].tocoo()`, at a tenth of its overhead."""
    starts, stored = row_cells(table.indptr, rows)
    row = np.repeat(np.arange(len(rows)), np.diff(starts))
    return row, table.indices[stored], table.data[stored]
