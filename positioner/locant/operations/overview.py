"""All that a site holds, short of its readings and pictures."""

from collections import Counter
from dataclasses import dataclass

from locant.storage.site import Site
from locant.survey.layout import Plan, Room
from locant.survey.runs import Run


@dataclass(frozen=True, slots=True)
class Level:
    """A floor of a building that has a plan, a drawn room or a surveyed spot."""

    building: str
    floor: str
    plan: Plan | None
    spots: list[tuple[float, float, int]]  # Each is x and y in metres, and its run.


@dataclass(frozen=True, slots=True)
class Overview:
    levels: list[Level]
    rooms: list[Room]  # Those that are drawn.
    scans_by_room: dict[str, int]
    devices: dict[str, list[str]]  # Each enrolled device's MACs.
    runs: list[Run]


def site_overview(site: Site) -> Overview:
    spots: dict[tuple[str, str], list[tuple[float, float, int]]] = {}
    scans_by_room = Counter[str]()
    for run, building, floor, room, x_m, y_m, scans in site.surveys.places():
        if room:
            scans_by_room[room] += scans
        if x_m is not None and y_m is not None:
            spots.setdefault((building, floor), []).append((x_m, y_m, run))
    plans = {(plan.building, plan.floor): plan for plan in site.layout.plans()}
    rooms = site.layout.rooms()
    keys = {*plans, *spots, *((room.building, room.floor) for room in rooms)}
    levels = [Level(*key, plans.get(key), spots.get(key, [])) for key in sorted(keys)]
    return Overview(levels, rooms, scans_by_room, site.devices.enrolled(), site.surveys.runs())
