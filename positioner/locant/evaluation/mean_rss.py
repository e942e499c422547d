"""Each source's mean RSS in groups of scans, such as those of one spot or one room."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

import numpy as np
from scipy.sparse import csc_array

from locant.survey.scans import Scans

Key = TypeVar("Key", bound=Hashable)


class MeanRss(Generic[Key]):
    """The means are of the scans that heard the source."""

    def __init__(self, survey: Scans, keys: Iterable[Key | None]) -> None:
        """`keys` gives each scan's group. A scan with a blank key is in none."""
        numbers: dict[Key | None, int] = {}
        group = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        heard = ~np.isnan(survey.rss_dbm)
        entries = (group[survey.rows[heard]], survey.columns[heard])
        shape = (len(numbers), len(survey.sources))
        self._keys = list(numbers)
        self._sums_dbm = csc_array((survey.rss_dbm[heard], entries), shape)
        self._counts = csc_array((np.ones(heard.sum()), entries), shape)

    def dbm(self, column: int) -> dict[Key, float | None]:
        """One source's mean in each group, or None where it was never heard."""
        sums_dbm, counts = (
            each[:, [column]].toarray()[:, 0].tolist() for each in (self._sums_dbm, self._counts)
        )
        return {
            key: round(sum_dbm / count, 1) if count else None
            for key, sum_dbm, count in zip(self._keys, sums_dbm, counts, strict=True)
            if key
        }
