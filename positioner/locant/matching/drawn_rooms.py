"""Makes a fix's room agree with the drawn room that its dot lies in."""

from collections.abc import Sequence

import numpy as np

from locant.matching.fix import Fix
from locant.survey.layout import Room

_SAMPLES = 64  # Of an error circle: enough for a share within about 0.02.


def _spread() -> np.ndarray:
    """Equally likely offsets of a round Gaussian whose radius for nine in ten is 1."""
    ranks = np.arange(_SAMPLES)
    radii = np.sqrt(np.log(1 - (ranks + 0.5) / _SAMPLES) / np.log(0.1))
    angles = ranks * np.pi * (3 - np.sqrt(5))
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


_SPREAD = _spread()


class DrawnRooms:
    """The matcher names the room of the survey points that fit. Where points are sparse, or a
    room has none, the walls know better. A room that is only a label is never overruled.
    """

    def __init__(self, rooms: Sequence[Room]) -> None:
        self.rooms = list(rooms)
        self._names = {None, *(room.name for room in rooms)}
        if rooms:
            import shapely  # Slow to load, and most sites draw no rooms.

            self.rooms.sort(key=lambda room: shapely.Polygon(room.outline_m).area)
            self._tree = shapely.STRtree([shapely.Polygon(room.outline_m) for room in self.rooms])

    def applied_to(self, fixes: list[Fix]) -> list[Fix]:
        """Each fix in the likelier of its own room and the one drawn around it (Eq. 12)."""
        return self.weighed(fixes)[0] if self.rooms else fixes

    def weighed(self, fixes: list[Fix]) -> tuple[list[Fix], dict[int, float]]:
        """The same, with each room's share of the error circle where the two rooms differ."""
        fixes, shares = list(fixes), dict[int, float]()
        dots_m = np.array([(fix.x_m, fix.y_m) for fix in fixes], float).reshape(-1, 2)
        for row, (fix, drawn) in enumerate(zip(fixes, self._rooms_at(dots_m, fixes), strict=True)):
            if drawn and drawn != fix.room and fix.room in self._names:
                room, shares[row] = self._likelier(fix, drawn)
                # A scan that was unsure, as a faint one is, does not become sure by a wall.
                confidence = fix.radius_m and min(shares[row], fix.confidence or 1.0)
                fixes[row] = fix._replace(room=room, confidence=confidence)
        return fixes, shares

    def _likelier(self, fix: Fix, drawn: str) -> tuple[str, float]:
        """Of the two rooms, the one that holds more of the error circle, and how much."""
        if fix.radius_m is None:
            return drawn, 1.0
        samples_m = np.array([fix.x_m, fix.y_m]) + fix.radius_m * _SPREAD
        found = self._rooms_at(samples_m, [fix] * _SAMPLES)
        best = max((drawn, fix.room or drawn), key=found.count)
        # The device is in some room, so samples beyond the outer walls do not count.
        return best, found.count(best) / (_SAMPLES - found.count(None) + 1)

    def _rooms_at(self, points_m: np.ndarray, fixes: Sequence[Fix]) -> list[str | None]:
        """The smallest room at each point, on its fix's floor."""
        import shapely

        names: list[str | None] = [None] * len(fixes)
        placed = np.flatnonzero(np.isfinite(points_m[:, 0]))
        rows, outlines = self._tree.query(shapely.points(points_m[placed]), "intersects")
        for outline, row in sorted(zip(outlines.tolist(), placed[rows].tolist(), strict=True)):
            room, fix = self.rooms[outline], fixes[row]
            if (room.building, room.floor) == (fix.building or "", fix.floor or ""):
                names[row] = names[row] or room.name
        return names
