"""One model from placed sources and a survey of any size (docs/model.md, Eq. 28).

The propagation model answers wherever the survey cannot, and gives way to it as it grows.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from locant.model.arrays import Flags, Indices
from locant.model.constants import Constants
from locant.model.placed_sources import PlacedSources
from locant.model.places import Places
from locant.model.propagation import Observations, Propagation
from locant.model.radio_map import RadioMap
from locant.model.signal_model import Entries, Fingerprints, SignalModel
from locant.model.spots import Spots, nearest
from locant.model.statistics import PointStatistics
from locant.survey.runs import mode_that_fits
from locant.survey.scans import Floats, Scans
from locant.survey.sources import KIND_IN_MODE, Source

_LEAST_DETECTION = 0.02  # A source that is expected less often is stored as never heard.
_POINTS_AT_A_TIME = 500  # Bounds the memory for the dense arrays.


class Surveyed(NamedTuple):
    statistics: PointStatistics
    model: SignalModel  # Of the survey alone.


class Combined(NamedTuple):
    model: SignalModel
    spacing_m: float  # Of the placed sources.
    # The propagation model's share of the prior: over all points, and those with coordinates.
    share: float
    position_share: float


def combined(survey: Scans, surveyed: Surveyed | None, c: Constants) -> Combined:
    """Eq. 28, for a survey with placements. `surveyed` is None if it has no scans."""
    placed = PlacedSources.of(survey.placements, survey.drawn_rooms, c)
    sources = _with_placed(surveyed.model.sources if surveyed else (), survey, placed)
    number = {source.name: column for column, source in enumerate(sources)}
    columns = np.array([number[name] for name in placed.names])
    grid, prior = placed.points(survey.drawn_rooms, c)
    weight = np.zeros(len(sources), np.float32)
    observed, kept = Observations.none(len(columns)), np.zeros(0, np.intp)
    own, own_prior = Spots.concat([]), np.zeros(0)
    if surveyed:
        statistics, model = surveyed
        weight[: len(model.sources)] = model.source_weight
        heard = np.where(weight[columns] > 0, columns, -1)
        observed = Observations.of(statistics, heard, placed.pitch_m, c)
        prior, kept = _shared_out(placed, grid, prior, observed, surveyed, c)
        if not prior.any():
            model = replace_sources(model, sources)
            return Combined(model, placed.spacing_m, 0.0, 0.0)
        own, own_prior = Spots.of_places(model.places).take(kept), model.prior[kept]
        if len(kept):
            prior *= own_prior.sum() / _area(own, placed, grid)
        grid, prior = grid.take(prior > 0), prior[prior > 0]

    # A source that is not placed counts only where the survey's own points are used.
    surveyed_only = np.setdiff1d(np.flatnonzero(weight), columns) if len(kept) else columns[:0]
    placed_only = weight[columns] == 0
    weight *= bool(len(kept))
    weight[columns] = np.where(weight[columns] > 0, weight[columns], 1)

    propagation = Propagation.fit(placed, sources[columns[0]].kind, observed, c)
    places, point = _places_of(Spots.concat([own, grid]))
    own_point, grid_point = point[: len(own)], point[len(own) :]
    parts = _propagated(propagation, grid, grid_point, columns, np.ones(len(columns), bool))
    unmeasured = Fingerprints.never_heard((len(grid), len(surveyed_only)), c)
    unmeasured.evidence[:] = 0
    parts.append(_entries(unmeasured, grid_point, surveyed_only))
    scans_nearby = np.full(len(places), c.propagation_evidence, np.float32)
    if surveyed and len(kept):
        parts += _propagated(propagation, own, own_point, columns, placed_only)
        parts.append(_moved(surveyed.model, kept, own_point, columns[placed_only]))
        scans_nearby[own_point] = surveyed.model.scans_nearby[kept]
    entries = Entries.concat(parts)
    order = np.lexsort((entries.source, entries.point))
    all_prior = np.bincount(point, np.concatenate([own_prior, prior])).astype(float)
    share = prior.sum() / all_prior.sum()
    placed_prior = all_prior[places.has_coordinates].sum()
    model = SignalModel(
        _scoring_constants(c, share),
        sources,
        weight,
        places,
        all_prior,
        scans_nearby,
        Entries._make(column[order] for column in entries),
    )
    position_share = prior[grid.has_coordinates].sum() / placed_prior if placed_prior else 0.0
    return Combined(model, placed.spacing_m, float(share), float(position_share))


def replace_sources(model: SignalModel, sources: Sequence[Source]) -> SignalModel:
    return dataclasses.replace(model, sources=tuple(sources[: len(model.sources)]))


def _with_placed(
    surveyed: Sequence[Source], survey: Scans, placed: PlacedSources
) -> tuple[Source, ...]:
    """The survey's sources and then the other placed ones, with the positions that were given."""
    mode = survey.placements[0].mode or mode_that_fits(placed.names)
    kind = surveyed[0].kind if surveyed else KIND_IN_MODE[mode]
    sources = {source.name: source for source in surveyed}
    for name, at_m in zip(placed.names, placed.spots.at_m.tolist(), strict=True):
        source = sources.setdefault(name, Source(name, kind))
        if at_m == at_m:
            sources[name] = replace(source, position_m=(at_m.real, at_m.imag))
    return tuple(sources.values())


def _shared_out(
    placed: PlacedSources,
    grid: Spots,
    prior: Floats,
    observed: Observations,
    surveyed: Surveyed,
    c: Constants,
) -> tuple[Floats, Indices]:
    """The grid's prior, 0 where the survey takes over, and the survey's points that do so."""
    points, recorded = (
        Spots.of_places(surveyed.model.places),
        Spots.of_places(surveyed.statistics.places),
    )
    spots = recorded.take(np.unique(recorded.cells(c.distinct_spot_m), return_index=True)[1])
    spots = spots.take(spots.has_coordinates)
    prior, kept = prior.copy(), np.ones(len(points), bool)
    gap_m = grid.nearest_m(spots)
    in_recorded_room = np.isin(grid.room_keys, recorded.room_keys) | (grid.room == "")
    for level in spots.levels:
        there, spots_m = grid.is_on(level) & grid.has_coordinates, spots.on(level).at_m
        if not there.any():
            continue
        covered = np.average(gap_m[there] < c.covered_spacings * placed.spacing_m, 0, prior[there])
        enough = max(c.complete_spots, c.complete_spots_per_source * placed.places_on(level))
        if covered >= c.complete_share and len(spots_m) >= enough:
            prior[there & in_recorded_room & (gap_m < c.outside_spacings * placed.spacing_m)] = 0
            continue
        own = points.is_on(level) & points.has_coordinates
        dense = nearest(spots_m, points.at_m[own], c.dense_spots)[0] < placed.spacing_m
        kept[own] = dense & (nearest(spots_m, points.at_m[own])[0] < placed.pitch_m)
    prior[grid.nearest_m(points.take(kept)) < placed.pitch_m] = 0

    # Sources that have only a room: is each of those rooms recorded, by name or unnamed?
    rooms = ~grid.has_coordinates
    strongest = _strongest(observed, placed)
    unnamed = placed.spots.take(strongest[observed.spots.room == ""])
    if np.isin(grid.room_keys[rooms], [*recorded.room_keys, *unnamed.room_keys]).all():
        prior[rooms] = 0
    # A survey of rooms alone tells the room once it has been near most sources.
    visited = placed.spots.take(strongest[~observed.spots.has_coordinates])
    if len(visited) and _visited_share(visited, placed, recorded, grid) >= c.complete_share:
        prior[~rooms] *= c.recorded_rooms_prior
    return prior, np.flatnonzero(kept)


def _strongest(observed: Observations, placed: PlacedSources) -> Indices:
    heard = observed.heard
    mean_dbm = np.where(heard > 0.5, observed.sum_dbm / (heard + 1e-9), -np.inf)
    return np.asarray(mean_dbm.argmax(axis=1))


def _visited_share(visited: Spots, placed: PlacedSources, recorded: Spots, grid: Spots) -> float:
    """Of the grid's rooms that are recorded; if it has none, of the sources that were visited."""
    if (named := grid.room != "").any():
        return float(np.isin(np.unique(grid.room_keys[named]), recorded.room_keys).mean())
    return float(np.mean(placed.spots.nearest_m(visited) < placed.spacing_m / 2))


def _area(own: Spots, placed: PlacedSources, grid: Spots) -> float:
    """Of the survey's points, in squares of the grid. A room counts as one source's part."""
    cells = own.take(np.unique(own.cells(placed.pitch_m), return_index=True)[1])
    places = sum(map(placed.places_on, placed.spots.levels))
    room_cells = grid.has_coordinates.sum() / places if places else 1
    return float(np.where(cells.has_coordinates, 1, room_cells).sum())


def _places_of(spots: Spots) -> tuple[Places, Indices]:
    """The spots in clusters, and each one's number there. They are made as a survey's are."""
    labels = {"building": spots.building, "floor": spots.floor, "room": spots.room}
    scans = Scans.from_dense(
        ["any"], np.zeros((len(spots), 1)), x_m=spots.at_m.real, y_m=spots.at_m.imag, **labels
    )
    radio_map = RadioMap.of(scans, point_size_m=1e-6)
    return radio_map.places, radio_map.point


def _propagated(
    propagation: Propagation, spots: Spots, points: Indices, columns: Indices, wanted: Flags
) -> list[Entries]:
    """The entries of the wanted placed sources."""
    parts = []
    for first in range(0, len(spots) if wanted.any() else 0, _POINTS_AT_A_TIME):
        part = slice(first, first + _POINTS_AT_A_TIME)
        found = Fingerprints._make(t[:, wanted] for t in propagation.fingerprints(spots.take(part)))
        parts.append(_entries(found, points[part], columns[wanted]))
    return parts


def _entries(found: Fingerprints, points: Indices, sources: Indices) -> Entries:
    stored = (found.detection > _LEAST_DETECTION) | (found.evidence == 0)
    row, column = np.nonzero(stored)
    numbers = points[row].astype(np.int32), sources[column].astype(np.int32)
    return Entries(*numbers, *(values[stored] for values in found))


def _moved(model: SignalModel, kept: Indices, points: Indices, left_out: Indices) -> Entries:
    """The entries at some of a model's points, under new numbers, less some sources."""
    number = np.full(len(model.places), -1, np.int32)
    number[kept] = points
    entries = model.entries._replace(point=number[model.entries.point])
    rows = (entries.point >= 0) & ~np.isin(entries.source, left_out)
    return Entries._make(column[rows] for column in entries)


def _scoring_constants(c: Constants, share: float) -> Constants:
    """Between the survey's and the propagation model's, by the latter's share."""

    def between(name: str, value: float) -> float:
        return float((1 - share) * getattr(c, name) + share * value)

    return replace(c, **{name: between(name, value) for name, value in c.unsurveyed})
