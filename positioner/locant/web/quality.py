"""Where a survey is good and where it is not: errors, confused rooms, gaps and signal maps."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import shapely
from scipy.sparse import csc_array
from scipy.spatial import KDTree

from locant.evaluation.experiment import Experiment, evaluate_method
from locant.evaluation.scores import errors_m
from locant.matching.fix import Fix
from locant.storage.site import Site
from locant.survey.layout import Room
from locant.survey.scans import Labels, Scans
from locant_common.errors import LocantError
from locant_common.readings import Mode

FEW_SCANS = 15  # Less than one run of the default length gives.
REACH_M = 3.0  # Signals change over about this distance, so a spot speaks for no more.

Spot = tuple[str, str, float, float]  # Building, floor, x and y.
Key = TypeVar("Key", bound=Hashable)


class Strengths(Generic[Key]):
    """Each source's mean strength, when heard, in each group of scans."""

    def __init__(self, survey: Scans, keys: Iterable[Key | None]) -> None:
        numbers: dict[Key | None, int] = {}
        group = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        heard = ~np.isnan(survey.rss_dbm)
        cells = (group[survey.rows[heard]], survey.columns[heard])
        shape = (len(numbers), len(survey.sources))
        self._keys = list(numbers)
        self._sums_dbm = csc_array((survey.rss_dbm[heard], cells), shape)
        self.counts = csc_array((np.ones(heard.sum()), cells), shape)

    def of(self, column: int) -> list[tuple[Key, float | None]]:
        sums, counts = (each[:, [column]].toarray()[:, 0] for each in (self._sums_dbm, self.counts))
        return [
            (key, round(total / count, 1) if count else None)
            for key, total, count in zip(self._keys, sums.tolist(), counts.tolist(), strict=True)
            if key
        ]


@dataclass(frozen=True, slots=True)
class Assessment:
    report: dict[str, object]
    sources: Sequence[str]
    by_spot: Strengths[Spot]
    by_room: Strengths[str]

    def signal(self, source: str) -> dict[str, object]:
        if source not in self.sources:
            raise LocantError(f"The survey has no source {source!r}.")
        column = self.sources.index(source)
        return {
            "spots": [{**_fields(spot), "dbm": dbm} for spot, dbm in self.by_spot.of(column)],
            "rooms": dict(self.by_room.of(column)),
        }


def assess(path: Path, mode: Mode, method: str) -> Assessment:
    site = Site(path)
    survey, drawn = site.survey(mode), site.layout.rooms()
    if not len(survey):
        raise LocantError("The survey was deleted meanwhile.")
    labels = survey.labels
    by_spot = Strengths[Spot](survey, _spots(labels))
    heard = by_spot.counts.sum(axis=0)
    scans_by_room = Counter({room.name: 0 for room in drawn})
    scans_by_room.update(filter(None, labels.room))
    report: dict[str, object] = {
        "mode": mode,
        "sources": [survey.sources[i] for i in np.argsort(-heard, kind="stable") if heard[i]],
        "thin_rooms": {room: scans for room, scans in scans_by_room.items() if scans < FEW_SCANS},
        "gaps": list(_gaps(labels, drawn)),
        **_cross_validation(survey, method),
    }
    return Assessment(report, survey.sources, by_spot, Strengths[str](survey, labels.room))


def _cross_validation(survey: Scans, method: str) -> dict[str, object]:
    try:
        experiment = Experiment.of(survey)
        result = evaluate_method(experiment, method, False, lambda _: None)
    except LocantError:
        return {"held_out_by": None, "scores": None, "spots": [], "rooms": []}
    by_spot: dict[Spot, list[float]] = {}
    errors = errors_m(result.fixes, experiment.truth).tolist()
    for spot, error_m in zip(_spots(experiment.truth), errors, strict=True):
        if spot and not np.isnan(error_m):
            by_spot.setdefault(spot, []).append(error_m)
    return {
        "held_out_by": experiment.held_out_by,
        "scores": result.scores,
        "spots": [
            {**_fields(spot), "error_m": round(sum(each) / len(each), 2)}
            for spot, each in by_spot.items()
        ],
        "rooms": _confusions(result.fixes, experiment.truth),
    }


def _confusions(fixes: Sequence[Fix], truth: Labels) -> list[dict[str, Any]]:
    """How often each room is found, and what it is taken for. The worst is first."""
    answers: dict[str, Counter[str | None]] = {}
    for room, fix in zip(truth.room, fixes, strict=True):
        if room:
            answers.setdefault(room, Counter())[(fix.guess or fix).room] += 1
    rooms: list[dict[str, Any]] = [
        {
            "room": room,
            "scans": counts.total(),
            "hit": counts[room] / counts.total(),
            "taken_for": [(o, n / counts.total()) for o, n in counts.most_common() if o != room],
        }
        for room, counts in answers.items()
    ]
    return sorted(rooms, key=lambda each: (each["hit"], each["room"]))


def _gaps(labels: Labels, drawn: Sequence[Room]) -> Iterator[dict[str, object]]:
    """What lies far from every spot: within the drawn rooms, or else among the spots."""
    levels: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for building, floor, x_m, y_m in filter(None, dict.fromkeys(_spots(labels))):
        levels.setdefault((building, floor), []).append((x_m, y_m))
    for (building, floor), spots_m in levels.items():
        points = shapely.multipoints(spots_m)
        outlines = [r.outline_m for r in drawn if (r.building, r.floor) == (building, floor)]
        rooms = shapely.union_all([shapely.make_valid(shapely.Polygon(o)) for o in outlines])
        area = rooms if outlines else shapely.concave_hull(points, ratio=0.3)
        reach_m = REACH_M
        if len(spots_m) >= 20:  # A survey that is coarse throughout is so on purpose.
            reach_m = max(reach_m, float(np.median(KDTree(spots_m).query(spots_m, [2])[0])))
        covered = shapely.union_all(shapely.buffer(shapely.get_parts(points), reach_m, quad_segs=4))
        for gap in shapely.get_parts(area.difference(covered)):
            if gap.area >= 1.0:
                rings = [
                    shapely.get_coordinates(r).round(2).tolist() for r in shapely.get_rings(gap)
                ]
                yield {
                    "building": building,
                    "floor": floor,
                    "reach_m": reach_m,
                    "area_m2": gap.area,
                    "rings_m": rings,
                }


def _spots(labels: Labels) -> Iterator[Spot | None]:
    """Each scan's spot, or None if it has only a room."""
    xy_m = labels.xy_m.round(2).tolist()
    for building, floor, (x_m, y_m) in zip(labels.building, labels.floor, xy_m, strict=True):
        yield None if np.isnan(x_m + y_m) else (building, floor, x_m, y_m)


def _fields(spot: Spot) -> dict[str, object]:
    return dict(zip(("building", "floor", "x_m", "y_m"), spot, strict=True))
