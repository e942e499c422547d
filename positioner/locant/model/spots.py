"""Places by their labels, so that those of sources, a grid and a survey can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from locant.model.arrays import Flags, Indices, Positions, numbered_rows
from locant.model.places import Places
from locant.survey.levels import Level
from locant.survey.placements import Placement
from locant.survey.scans import Floats, Texts


@dataclass(frozen=True, slots=True)
class Spots:
    """Parallel arrays. A label that is lacking is blank."""

    at_m: Positions  # NaN where a spot has only a room.
    building: Texts
    floor: Texts
    room: Texts

    @classmethod
    def at(cls, at_m: Positions, level: Level, room: str | Texts) -> Self:
        return cls(at_m, *(np.full(len(at_m), label, object) for label in (*level, room)))

    @classmethod
    def of(cls, placements: Sequence[Placement]) -> Self:
        xy_m = np.array([(each.x_m, each.y_m) for each in placements], float)
        labels = np.array([(each.building, each.floor, each.room) for each in placements], object)
        return cls(xy_m @ np.array([1, 1j]), *labels.T)

    @classmethod
    def of_places(cls, places: Places) -> Self:
        def blank(names: Texts) -> Texts:
            return np.array([name or "" for name in names], object)

        level = blank(places.buildings)[places.level], blank(places.floors)[places.level]
        return cls(places.positions_m, *level, blank(places.rooms)[places.room])

    @classmethod
    def concat(cls, parts: Sequence["Spots"]) -> Self:
        parts = [cls.at(np.zeros(0, complex), ("", ""), ""), *parts]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.at_m)

    def take(self, rows: Any) -> "Spots":
        return Spots(self.at_m[rows], self.building[rows], self.floor[rows], self.room[rows])

    def is_on(self, level: Level) -> Flags:
        return np.asarray((self.building == level[0]) & (self.floor == level[1]))

    def on(self, level: Level) -> "Spots":
        return self.take(self.is_on(level))

    @property
    def levels(self) -> list[Level]:
        return sorted(set(zip(self.building, self.floor, strict=True)))

    @property
    def has_coordinates(self) -> Flags:
        return np.asarray(np.isfinite(self.at_m))

    @property
    def level_keys(self) -> Texts:
        return np.asarray(self.building + "\n" + self.floor)

    @property
    def room_keys(self) -> Texts:
        """Equal for the spots of one room of one level."""
        return np.asarray(self.level_keys + "\n" + self.room)

    def cells(self, size_m: float) -> Indices:
        """Number the spots by the square that they lie in, or without coordinates by their room."""
        squares = np.nan_to_num(self.at_m / size_m).round()
        keys = np.where(self.has_coordinates, self.level_keys, self.room_keys)
        return numbered_rows(np.unique(keys, return_inverse=True)[1], squares.real, squares.imag)

    def one_per_cell(self, size_m: float) -> "Spots":
        return self.take(np.unique(self.cells(size_m), return_index=True)[1])

    def same_room(self, others: "Spots") -> Flags:
        """(self, others). A spot without a room shares none."""
        return np.asarray(_equal(self.room_keys, others.room_keys) & (self.room != "")[:, None])

    def same_level(self, others: "Spots") -> Flags:
        return _equal(self.level_keys, others.level_keys)

    def nearest_m(self, others: "Spots") -> Floats:
        """From each spot to the nearest of the others on its level; infinite if there is none."""
        distance_m = np.full(len(self), np.inf)
        others = others.take(others.has_coordinates)
        for level in others.levels:
            wanted = self.is_on(level) & self.has_coordinates
            distance_m[wanted] = nearest(others.on(level).at_m, self.at_m[wanted])[0]
        return distance_m


def nearest(among_m: Positions, wanted_m: Positions, rank: int = 1) -> tuple[Floats, Indices]:
    """The distance to the nearest position, or to that of another rank, and which it is."""
    from scipy.spatial import KDTree  # Only building a map needs it.

    among, wanted = (np.column_stack([at_m.real, at_m.imag]) for at_m in (among_m, wanted_m))
    distance_m, which = KDTree(among).query(wanted, [rank])
    return distance_m[:, 0], which[:, 0]


def _equal(first: Texts, second: Texts) -> Flags:
    """Every pair. Numbers are compared much faster than texts."""
    numbers = np.unique(np.concatenate([first, second]), return_inverse=True)[1]
    return np.asarray(numbers[: len(first), None] == numbers[len(first) :])
