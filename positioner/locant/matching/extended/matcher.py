"""The built matcher: from readings to fixes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from locant.matching.extended.blend import Blend
from locant.matching.extended.calibration import Calibration, Match
from locant.matching.extended.estimate import Estimator
from locant.matching.extended.evidence import Evidence
from locant.matching.extended.signal import FLOOR_DBM, stacks
from locant.matching.extended.tiles import CHANCE, LIFT, Tiles
from locant.matching.fix import UNKNOWN, Fix
from locant.matching.method import Matches
from locant.matching.readings import Indices, Readings
from locant.survey.scans import Floats


@dataclass(frozen=True, slots=True)
class Extended:
    """It takes every reading, with column −1 for a source that is not the survey's."""

    tiles: Tiles
    blend: Blend
    estimator: Estimator
    calibration: Calibration
    quiet: bool  # Whether hearing nothing is itself a clue: the survey has such spots.

    def locate(self, columns: Indices, dbm: Floats) -> Fix:
        return self._fix(*self._solve(columns, dbm)[0])

    def match(self, readings: Readings) -> Matches:
        if readings.size == 1:
            fields, points, weights = self._solve(readings.columns, readings.dbm)
            return Matches([self._fix(*fields)], points[None], weights[None] * (fields[0] > 0))
        fixes = [UNKNOWN] * readings.size
        points = np.zeros((readings.size, self.tiles.candidates), np.intp)
        weights = np.zeros(points.shape)
        for rows, columns, dbm in stacks(readings, self.tiles.candidates):
            fields, points[rows], weights[rows] = self._solve(columns, dbm)
            weights[rows[fields[0] == 0]] = 0
            found = map(self._fix, *(field.tolist() for field in np.broadcast_arrays(*fields)))
            for row, fix in zip(rows.tolist(), found, strict=True):
                fixes[row] = fix
        return Matches(fixes, points, weights)

    def expected(self, fix: Fix) -> tuple[Floats, Floats]:
        """Each source's dBm and chance of being heard: at the nearest point, or over the room."""
        places, tiles = self.estimator.places, self.tiles
        there = ((places.floors == fix.floor) & (places.buildings == fix.building))[places.level]
        if fix.x_m is None or fix.y_m is None:
            points = np.flatnonzero(there & (places.rooms == fix.room)[places.room])
            points = points[:: len(points) // 64 + 1]
        else:
            apart_m = np.nan_to_num(np.hypot(*(places.xy_m - (fix.x_m, fix.y_m)).T), nan=np.inf)
            points = np.array([np.where(there, apart_m, np.inf).argmin()])
        tile, slot = np.nonzero(np.isin(tiles.point, points))
        cells = tiles.cells[:, tiles.run[:-1, tile], slot]
        chance = cells[CHANCE].sum(axis=1, dtype=float)
        lift_db = np.vecdot(cells[LIFT], cells[CHANCE]) / (chance + 1e-9)
        return FLOOR_DBM + lift_db, chance / max(len(slot), 1)

    def _solve(self, columns: Indices, dbm: Floats) -> tuple[tuple[Any, ...], Indices, Floats]:
        """The arguments of `_fix`, then the candidates and their weights."""
        calibration = self.calibration
        evidence = Evidence.of(self.tiles, columns, dbm)
        weights = self.blend.weigh(evidence.sums)
        match = Match.of(evidence, self.blend, weights)
        estimate = self.estimator.estimate(evidence.points, weights, calibration.torn_m)
        fields = (
            evidence.heard,
            calibration.known(match),
            estimate.spot,
            estimate.level,
            estimate.room,
            calibration.radius_m(estimate, match),
            calibration.confidence(estimate, match),
        )
        return fields, evidence.points, weights

    def _fix(
        self,
        heard: float,
        known: bool,
        spot: complex,
        level: int,
        room: int,
        radius_m: float,
        confidence: float,
    ) -> Fix:
        if not (heard or self.quiet):
            return UNKNOWN
        places = self.estimator.places
        floor, building, name = places.floors[level], places.buildings[level], places.rooms[room]
        chance = float(confidence) if floor or name or building else None
        x_m = y_m = radius = None
        if spot == spot:
            x_m, y_m, radius = float(spot.real), float(spot.imag), float(radius_m)
        # Thrice as fast as Fix(...).
        fix = tuple.__new__(Fix, ("located", x_m, y_m, floor, building, name, radius, chance, None))
        return fix if known else Fix("unknown", guess=fix)
