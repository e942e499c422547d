"""A site file for a simulated building: its survey or placed sources, rooms and floor plan."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from locant.simulation.building import FLOOR, Building
from locant.simulation.radio import Air
from locant.storage.site import Site
from locant.survey.layout import Plan
from locant.survey.placements import Placement
from locant_common.readings import Mode

PX_PER_M = 40
SURVEY_SPACING_M = 2.0
SCANS_PER_POINT = 10


def surveyed_site(path: Path, air: Air, mode: Mode) -> Site:
    site = _drawn_site(path, air.building)
    survey = air.scans(air.building.grid_m(SURVEY_SPACING_M), each=SCANS_PER_POINT)
    site.surveys.import_runs([("simulated survey", mode, survey)])
    return site


def placed_site(path: Path, air: Air, mode: Mode) -> Site:
    """With no survey: it only knows where the sources are."""
    site, radios_m = _drawn_site(path, air.building), air.building.radios_m
    site.placements.put([Placement(name, *radios_m[name], FLOOR, mode=mode) for name in radios_m])
    return site


def _drawn_site(path: Path, building: Building) -> Site:
    site = Site(path, create=True)
    site.layout.put_plan(*floor_plan(building))
    for room in building.rooms:
        site.layout.put_room(room)
    return site


def floor_plan(building: Building) -> tuple[Plan, bytes]:
    """The walls as a PNG."""
    width_px, height_px = (round(side_m * PX_PER_M) for side_m in building.size_m)
    grey = np.full((height_px, width_px), 255, np.uint8)
    for ends_px in np.round(building.walls_m * PX_PER_M).astype(int):
        (left, bottom), (right, top) = ends_px.min(axis=0) - 3, ends_px.max(axis=0) + 3
        grey[bottom:top, left:right] = 80
    png = io.BytesIO()
    Image.fromarray(grey[::-1]).save(png, "PNG")  # Pictures run downward.
    return Plan("", FLOOR, "image/png", width_px, height_px, 1 / PX_PER_M), png.getvalue()
