"""Scans in the form that methods take: numbered by the radio map's sources."""

import reprlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from locant.survey.scans import Floats, Scan, Scans, checked_dbm
from locant_common.errors import LocantError
from locant_common.readings import SILENT_DBM, source_key

Indices = NDArray[np.intp]


class Readings(NamedTuple):
    """Laid out like `Scans`, without labels: NaN is unmeasured, and silence is not stored."""

    starts: Indices
    columns: Indices
    dbm: Floats

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def rows(self) -> Indices:
        """The scan of each stored reading."""
        return np.repeat(np.arange(self.size), self.starts[1:] - self.starts[:-1])

    def each(self) -> Iterator[tuple[Indices, Floats]]:
        for start, end in pairwise(self.starts.tolist()):
            yield self.columns[start:end], self.dbm[start:end]

    def any(self, cells: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which scans have a marked reading."""
        counts = np.diff(np.searchsorted(np.flatnonzero(cells), self.starts))
        return counts > 0

    def keep(self, cells: NDArray[np.bool_]) -> "Readings":
        """The same scans with only the marked readings."""
        if cells.all():
            return self
        kept = np.flatnonzero(cells)
        return Readings(np.searchsorted(kept, self.starts), self.columns[kept], self.dbm[kept])

    def take(self, scans: NDArray[np.bool_]) -> "Readings":
        if scans.all():
            return self
        counts = np.diff(self.starts)
        cells = np.repeat(scans, counts)
        return Readings(np.append(0, counts[scans].cumsum()), self.columns[cells], self.dbm[cells])

    def chunks(self, size: int) -> Iterator["Readings"]:
        for first in range(0, self.size, size):
            starts = self.starts[first : first + size + 1]
            cells = slice(starts[0], starts[-1])
            yield Readings(starts - starts[0], self.columns[cells], self.dbm[cells])


class SourceIndex:
    """Numbers scans by a survey's sources, in any spelling, and drops other sources."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._column = {source: column for column, source in enumerate(sources)}

    def read(self, scans: Scans | Iterable[Scan], *, foreign: bool = False) -> Readings:
        """`foreign` keeps the other sources, as column −1."""
        readings = self._table(scans) if isinstance(scans, Scans) else self._mappings(scans)
        return readings.keep(((readings.columns >= 0) | foreign) & (readings.dbm != SILENT_DBM))

    def number_one(self, scan: Scan) -> tuple[Indices, Floats]:
        """One scan's columns and dBm, as `read` gives them with `foreign`."""
        columns, values = self._numbered(scan)
        numbered, dbm = np.array(columns, np.intp), checked_dbm(values)
        if SILENT_DBM in dbm.tolist():
            return numbered[dbm != SILENT_DBM], dbm[dbm != SILENT_DBM]
        return numbered, dbm

    def _numbered(self, scan: Scan) -> tuple[list[int], list[float | None]]:
        try:
            if -1 in (columns := self._columns(scan)):
                scan = dict(zip(map(source_key, scan), scan.values(), strict=True))
                columns = self._columns(scan)
            return columns, list(scan.values())
        except (AttributeError, TypeError):
            raise LocantError(
                f"{reprlib.repr(scan)} is not a scan. A scan maps each source's name, as text, to"
                " dBm: {'kitchen-pi': -60}. `locate` takes one, and `locate_many` a list of them."
            ) from None

    def _columns(self, sources: Iterable[str]) -> list[int]:
        return list(map(self._column.get, sources, repeat(-1)))

    def _table(self, scans: Scans) -> Readings:
        columns = np.array(self._columns(scans.sources), np.intp).take(scans.columns)
        return Readings(scans.starts, columns, scans.rss_dbm)

    def _mappings(self, scans: Iterable[Scan]) -> Readings:
        starts, columns = [0], list[int]()
        values: list[float | None] = []
        for scan in scans:
            found, dbm = self._numbered(scan)
            columns += found
            values += dbm
            starts.append(len(columns))
        return Readings(np.array(starts), np.array(columns, np.intp), checked_dbm(values))
