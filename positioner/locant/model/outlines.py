"""Even points inside an outline."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from locant.survey.scans import Floats


def points_inside(outline: shapely.Geometry, counts: ArrayLike) -> Floats:
    """The (points, 2) middles of so many columns and rows across it. There is always one."""
    low_m, high_m = np.reshape(outline.bounds, (2, 2))
    ticks = 2 * np.asarray(counts, int) + 1
    x_m, y_m = (each[1::2] for each in map(np.linspace, low_m, high_m, ticks))
    grid_m = np.stack(np.meshgrid(x_m, y_m), axis=-1).reshape(-1, 2)
    grid_m = grid_m[shapely.contains_xy(outline, *grid_m.T)]
    if not len(grid_m):
        grid_m = shapely.get_coordinates(outline.point_on_surface())
    return np.asarray(grid_m)
