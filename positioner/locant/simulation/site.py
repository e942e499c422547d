"""A site file for a simulated building: its survey, rooms and floor plan."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from locant.simulation.building import FLOOR, Building
from locant.simulation.radio import Air
from locant.storage.site import Site
from locant.survey.layout import Plan
from locant_common.readings import Mode

PX_PER_M = 40
SURVEY_SPACING_M = 2.0
SCANS_PER_POINT = 10


def surveyed_site(path: Path, air: Air, mode: Mode) -> Site:
    site, building = Site(path, create=True), air.building
    survey = air.scans(building.grid_m(SURVEY_SPACING_M), each=SCANS_PER_POINT)
    site.surveys.import_runs([("simulated survey", mode, survey)])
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
