"""Where a survey takes over from the propagation model (docs/model.md, Eq. 28)."""

from typing import NamedTuple, Self

import numpy as np

from locant.model.arrays import Flags, Indices
from locant.model.constants import Constants
from locant.model.observations import Observations
from locant.model.placed_sources import Grid, PlacedSources
from locant.model.spots import Spots, nearest
from locant.survey.scans import Floats


class Handover(NamedTuple):
    grid_weight: Floats  # A factor of each grid point's prior; 0 where the survey takes over.
    kept: Indices  # The points of the survey's own model that are used.

    @classmethod
    def of(
        cls,
        placed: PlacedSources,
        grid: Grid,
        recorded: Spots,
        points: Spots,
        strongest: tuple[Spots, Spots],
        c: Constants,
    ) -> Self:
        """Eq. 28. `points` are those of the survey's model: the `recorded` ones and the added.

        `strongest` is as `strongest_sources` gives it.
        """
        spots = recorded.take(recorded.has_coordinates).one_per_cell(c.distinct_spot_m)
        gap_m, kept = grid.spots.nearest_m(spots), np.ones(len(points), bool)
        surveyed = np.zeros(len(gap_m), bool)
        for level in spots.levels:
            there, spots_m = grid.spots.is_on(level) & np.isfinite(gap_m), spots.on(level).at_m
            covered = gap_m[there] < c.covered_spacings * placed.spacing_m
            enough = max(c.complete_spots, c.complete_spots_per_source * placed.places_on(level))
            prior = grid.prior[there]
            if len(spots_m) >= enough and prior @ covered >= c.complete_share * prior.sum():
                surveyed |= there & (gap_m < c.outside_spacings * placed.spacing_m)
            elif there.any():
                own = points.is_on(level) & points.has_coordinates
                dense = nearest(spots_m, points.at_m[own], c.dense_spots)[0] < placed.spacing_m
                kept[own] = dense & (nearest(spots_m, points.at_m[own])[0] < placed.pitch_m)
        # A drawn room that nobody has recorded stays on the map.
        surveyed &= ~grid.is_drawn | np.isin(grid.spots.room_keys, recorded.room_keys)
        surveyed |= grid.spots.nearest_m(points.take(kept)) < placed.pitch_m
        weight = _room_weight(placed, grid, recorded, strongest, c)
        return cls(np.where(surveyed, 0, weight), np.flatnonzero(kept))


def strongest_sources(
    placed: PlacedSources, spots: Spots, observed: Observations
) -> tuple[Spots, Spots]:
    """The recorded spots that usually hear a placed source, and where each one's strongest is."""
    usual: Flags = observed.heard > 0.5
    mean_dbm = np.divide(
        observed.sum_dbm, observed.heard, np.full(usual.shape, -np.inf), where=usual
    )
    rows = usual.any(axis=1)
    return spots.take(rows), placed.spots.take(mean_dbm[rows].argmax(axis=1))


def _room_weight(
    placed: PlacedSources,
    grid: Grid,
    recorded: Spots,
    strongest: tuple[Spots, Spots],
    c: Constants,
) -> Floats:
    """The grid's weight, given what is recorded of rooms."""
    (spots, sources), rooms = strongest, ~grid.spots.has_coordinates
    weight = np.ones(len(rooms))
    # A spot without a room's name is taken to be in the room of its strongest source.
    visited = [*recorded.room_keys, *sources.take(spots.room == "").room_keys]
    if np.isin(grid.spots.room_keys[rooms], visited).all():
        weight[rooms] = 0
    # A complete survey of rooms alone tells the room, and the grid then only the position.
    if (named := ~rooms & (grid.spots.room != "")).any():
        by_name = recorded.take(~recorded.has_coordinates).room_keys
        complete = np.isin(grid.spots.room_keys[named], by_name).all()
    else:
        gap_m = placed.spots.nearest_m(sources.take(~spots.has_coordinates))
        complete = np.mean(gap_m < placed.spacing_m / 2) >= c.complete_share
    if complete:
        weight[~rooms] = c.recorded_rooms_prior
    return weight
