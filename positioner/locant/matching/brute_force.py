"""Brute-force search: Euclidean neighbours for many scans at once, by one matrix product."""

import numpy as np
from scipy.sparse import csr_array

from locant.matching.fingerprints import Fingerprints, above_silence_db
from locant.matching.readings import Readings
from locant.model.arrays import Indices
from locant.survey.scans import Floats

_MAX_CELLS = 4_000_000  # Beyond this, opening a few clusters is quicker, and needs no dense table.
_CHUNK_CELLS = 65_536  # A chunk's distances stay in the processor's cache.
_DENSE_SHARE = 0.18  # A dense product is five or six times as fast, cell for cell.


class BruteForceSearch:
    """Gives exactly the cluster search's answer, where no source is unmeasured."""

    @staticmethod
    def suits(fingerprints: Fingerprints) -> bool:
        return (
            not fingerprints.gaps and len(fingerprints.squares) * fingerprints.sources <= _MAX_CELLS
        )

    def __init__(self, fingerprints: Fingerprints) -> None:
        self._table = (-2 * fingerprints.means_db.T).toarray(order="C")
        self._squares = fingerprints.squares

    def nearest(self, readings: Readings, k: int) -> tuple[Indices, Floats]:
        """The (scans, k) nearest points and their distances. No scan may be empty."""
        readings = readings._replace(dbm=above_silence_db(readings.dbm))
        points, squares = np.empty((readings.size, k), np.intp), np.empty((readings.size, k))
        size = max(_CHUNK_CELLS // len(self._squares), 64)
        for first, chunk in zip(range(0, len(points), size), readings.chunks(size), strict=True):
            scores, rows = self._product(chunk), np.arange(chunk.size)
            scores += self._squares
            for place in range(k):  # Far quicker than a partition, for so few.
                points[first : first + size, place] = best = scores.argmin(axis=1)
                squares[first : first + size, place] = scores[rows, best]
                scores[rows, best] = np.inf
        squares += np.add.reduceat(readings.dbm**2, readings.starts[:-1])[:, None]
        return points, np.sqrt(np.maximum(squares, 0))

    def _product(self, chunk: Readings) -> Floats:
        shape = chunk.size, len(self._table)
        if len(chunk.dbm) < _DENSE_SHARE * shape[0] * shape[1] or chunk.size < 8:
            scans = csr_array((chunk.dbm, chunk.columns, chunk.starts), shape)
        else:
            scans = np.zeros(shape)
            scans.ravel()[chunk.rows * shape[1] + chunk.columns] = chunk.dbm
        return np.asarray(scans @ self._table)
