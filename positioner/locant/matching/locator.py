"""The way in: a survey and a method make a locator, which turns scans into fixes."""

from collections.abc import Iterable
from importlib import import_module

import numpy as np

from locant.matching.fix import UNKNOWN, Fix
from locant.matching.method import Matches, Method
from locant.matching.names import DEFAULT_METHOD, HOMES, METHODS
from locant.matching.radio_map import RadioMap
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
        radio_map = RadioMap.of(survey)
        module, name = HOMES[method]
        build: type[Method] = getattr(import_module(f"locant.matching.{module}"), name)
        self._method = build(radio_map, full_search)
        self._index = SourceIndex(survey.sources)
        heard = radio_map.heard_sources
        self._known = np.isin(np.arange(len(survey.sources)), heard)
        self.method = method
        self.places = radio_map.places
        self.sources = tuple(survey.sources[column] for column in heard)  # Heard in the survey.

    def locate(self, scan: Scan) -> Fix:
        """Locate `{source: dBm}`. A source left out is silent; None marks it unmeasured."""
        return self.match([scan]).fixes[0]

    def locate_many(self, scans: Scans | Iterable[Scan]) -> list[Fix]:
        return self.match(scans).fixes

    def match(self, scans: Scans | Iterable[Scan]) -> Matches:
        """The fixes with their evidence. A scan that heard no known source has no weight."""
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
