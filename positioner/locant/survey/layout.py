"""What users draw: floor plans and the rooms on them."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Plan:
    """A floor's picture. Its bottom-left corner is (0, 0); x points right and y up."""

    building: str
    floor: str
    media_type: str
    width_px: int
    height_px: int
    metres_per_px: float | None  # None until the user has set the scale.


@dataclass(frozen=True, slots=True)
class Room:
    name: str
    building: str
    floor: str
    outline_m: Sequence[tuple[float, float]]
    id: int = 0  # Given by the site file.
