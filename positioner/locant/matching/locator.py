"""The way in: a survey and a method make a locator, which turns scans into fixes."""

from collections.abc import Iterable
from importlib import import_module
from typing import Self

import numpy as np

from locant.matching.archive import pack, unpack
from locant.matching.extended.matcher import Extended
from locant.matching.fix import UNKNOWN, Fix
from locant.matching.method import Matches, Method
from locant.matching.names import DEFAULT_METHOD, HOMES, METHODS
from locant.matching.places import Places
from locant.matching.readings import SourceIndex
from locant.survey.scans import Scan, Scans
from locant_common.errors import LocantError


class Locator:
    """Locates scans in one survey. `full_search` compares with every point, not by clusters."""

    def __init__(
        self, survey: Scans, method: str = DEFAULT_METHOD, *, full_search: bool = False
    ) -> None:
        if method not in HOMES:
            raise LocantError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
        # Only building needs scipy and shapely, which take seconds to load on a Pi.
        from locant.matching.radio_map import RadioMap

        radio_map = RadioMap.of(survey)
        module, name = HOMES[method]
        built = getattr(import_module(f"locant.matching.{module}"), name)(radio_map, full_search)
        if isinstance(built, Extended):
            places, known = built.estimator.places, built.tiles.source_weight[:-1] > 0
        else:
            places = radio_map.places
            known = np.isin(np.arange(len(survey.sources)), radio_map.heard_sources)
        self._adopt(method, built, places, survey.sources, known)

    def _adopt(
        self, name: str, method: Method, places: Places, columns: tuple[str, ...], known: np.ndarray
    ) -> None:
        self._method, self._columns, self._known = method, columns, known
        self._index = SourceIndex(columns)
        self.method = name
        self.places = places  # What `Matches.points` refer to. `extended` may add to the surveyed.
        self.sources = tuple(
            columns[each] for each in np.flatnonzero(known)
        )  # Heard in the survey.

    def dump(self) -> bytes | None:
        """The built map, for `load`. None for the published methods, which are not kept."""
        return pack((self._columns, self._method)) if isinstance(self._method, Extended) else None

    @classmethod
    def load(cls, data: bytes) -> Self:
        """Raises ValueError if the data is damaged, or from another version's layout."""
        columns, method = unpack(data, tuple[tuple[str, ...], Extended])
        locator = cls.__new__(cls)
        known = method.tiles.source_weight[:-1] > 0
        locator._adopt("extended", method, method.estimator.places, columns, known)
        return locator

    def locate(self, scan: Scan) -> Fix:
        """Locate `{source: dBm}`. A source left out is silent; None marks it unmeasured."""
        if isinstance(self._method, Extended):
            return self._method.locate(*self._index.number_one(scan))
        return self.match([scan]).fixes[0]

    def locate_many(self, scans: Scans | Iterable[Scan]) -> list[Fix]:
        return self.match(scans).fixes

    def match(self, scans: Scans | Iterable[Scan]) -> Matches:
        """The fixes with their evidence. A scan that heard no known source has no weight."""
        if isinstance(self._method, Extended):
            return self._method.match(self._index.read(scans, foreign=True))
        readings = self._index.read(scans)
        usable = readings.any(self._known[readings.columns] & ~np.isnan(readings.dbm))
        if not usable.any():
            shape = (readings.size, 0)
            return Matches([UNKNOWN] * readings.size, np.zeros(shape, np.intp), np.zeros(shape))
        found = self._method.match(readings.take(usable))
        if usable.all():
            return found
        shape = (readings.size, found.points.shape[1])
        points, weights = np.zeros(shape, np.intp), np.zeros(shape)
        points[usable], weights[usable] = found.points, found.weights
        fixes = iter(found.fixes)
        return Matches([next(fixes) if ok else UNKNOWN for ok in usable.tolist()], points, weights)

    def expected_dbm(self, fix: Fix) -> dict[str, tuple[float, float]]:
        """The dBm and the chance of being heard of each source that the map has near a fix.

        Empty for the published methods, whose maps do not tell a weak source from a rare one.
        """
        if fix.state != "located" or not isinstance(self._method, Extended):
            return {}
        dbm, chance = self._method.expected(fix)
        heard = np.flatnonzero(chance > 0.01)
        return {self._columns[each]: (float(dbm[each]), float(chance[each])) for each in heard}
