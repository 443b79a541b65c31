"""Where a drawn image lies on the ground, and how large its pixels are there."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from skhsi.scene import Georeference, Scene, Swath
from skhsi.utils.arrays import Array
from skhsi.utils.globe import geocentric

# Pixels on no grid get the grid that fits them, if it misplaces none by more than
# this share of the image's longer side.
MOST_MISFIT = 0.01
FITTED_SIDE = 64
# No one scale bar serves a map whose scale varies by more than this factor.
MOST_SCALE_CHANGE = 1.1


@dataclass(frozen=True)
class Ground:
    """The full image that a panel stands for: its rows and columns, and its grid."""

    shape: tuple[int, ...]
    grid: Georeference | None = None

    @classmethod
    def of(cls, scene: Scene, shape: tuple[int, ...]) -> "Ground":
        """Place a map of a scene: on its pixels or its grid, whole or thinned."""
        if not isinstance(scene, Scene):
            raise TypeError(f"like takes a Scene; got {type(scene).__name__}.")
        place, pixels = scene.georeference, scene.shape[:2]
        if _is_thinned_from(shape, pixels):
            if place and not place.is_gridded:
                place = _fitted_grid(place, pixels)
            return cls(pixels, place)
        if place and _is_thinned_from(shape, place.grid_shape(pixels)):
            grid = Georeference(place.transform, place.crs_text)
            return cls(place.grid_shape(pixels), grid)
        raise ValueError(
            f"A map of {shape[0]} x {shape[1]} pixels is not one of like={scene!r}."
        )

    @property
    def steps(self) -> Array | None:
        """Metres east and north (rows) for a step across and down (columns).

        None if the unit is unknown, or if they vary too much over the image.
        """
        if self.grid is None or self.grid.crs_text is None:
            return None
        return _steps(self.grid, self.shape)


def _is_thinned_from(shape: tuple[int, ...], full: tuple[int, ...]) -> bool:
    step = max(math.ceil(full[0] / shape[0]), math.ceil(full[1] / shape[1]))
    return all(math.ceil(full[axis] / step) == shape[axis] for axis in (0, 1))


def _fitted_grid(place: Georeference, shape: tuple[int, int]) -> Georeference | None:
    """Return the grid on which a swath's or a lookup table's pixels nearly lie."""
    table = place.longitudes if isinstance(place, Swath) else place.lookup
    assert table is not None
    down, across = (max(1, side // FITTED_SIDE) for side in table.shape)
    rows, cols = np.mgrid[: len(table) : down, : table.shape[1] : across].reshape(2, -1)
    if isinstance(place, Swath):
        points = np.c_[place.longitudes[rows, cols], place.latitudes[rows, cols]]
        is_known = np.isfinite(points).all(axis=1)
    else:
        points = place.to_ground(np.c_[cols, rows] + 0.5)
        is_known = table[rows, cols] >= 0
        rows, cols = np.divmod(table[rows, cols], shape[1])
    cells, points = np.c_[cols, rows][is_known] + 0.5, points[is_known]
    matrix = np.linalg.lstsq(np.c_[cells, np.ones(len(cells))], points, rcond=None)[0].T
    if len(cells) < 4 or np.linalg.matrix_rank(matrix[:, :2]) < 2:
        return None
    grid = Georeference(tuple(matrix.ravel().tolist()), place.crs_text)
    misfit = np.abs(grid.to_cells(points) - cells).max()
    return grid if misfit <= max(1, MOST_MISFIT * max(shape)) else None


@lru_cache(8)  # The panels of a page share one.
def _steps(grid: Georeference, shape: tuple[int, ...]) -> Array | None:
    """Measure on the globe, since Mercator's metres, say, are not the ground's."""
    crs = grid.crs
    samples = np.array([[0.5, 0.5], [0, 0], [0, 1], [1, 0], [1, 1]]) * shape[::-1]
    offsets = np.array([[0, 0], [0.01, 0], [0, 0.01]])
    x, y = grid.to_ground(samples[:, None] + offsets).reshape(-1, 2).T
    points = geocentric(crs, x, y)
    if np.isnan(points).all():  # The map is not of the Earth.
        plane = np.reshape(grid.transform, (2, 3))[:, :2]
        return None if crs.is_geographic else plane * crs.units_factor[1]
    if np.isnan(points).any():
        return None
    points = points.reshape(len(samples), 3, 3)
    moves = (points[:, 1:] - points[:, :1]) / offsets.max()
    lengths = np.linalg.norm(moves, axis=2)
    if (lengths.max(axis=0) > MOST_SCALE_CHANGE * lengths.min(axis=0)).any():
        return None
    longitude = np.arctan2(points[0, 0, 1], points[0, 0, 0])
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    north = np.cross(points[0, 0], east) / np.linalg.norm(points[0, 0])
    return np.array([east, north]) @ moves[0].T
