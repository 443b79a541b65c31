"""Pixels that lie on no grid, each with its own longitude and latitude."""

from functools import cached_property
from typing import Any

import numpy as np

from skhsi.scene._georeference import Georeference
from skhsi.utils.arrays import Array, read_only

# Cells this much smaller than the pixels leave none of them out, at any rotation.
CELL_IN_PIXELS = 0.7
MAX_CELLS_PER_PIXEL = 16


class Swath(Georeference):
    """The centres of ``(rows, cols)`` pixels, in degrees of WGS 84, or NaN.

    Maps keep the swath's shape and these coordinates. Its grid, of longitudes and
    latitudes, serves only to bring labels from the ground to the pixels, and is
    worked out when it is first needed.
    """

    longitudes: Array
    latitudes: Array
    crs_text = "EPSG:4326"

    def __init__(self, longitudes: Array, latitudes: Array) -> None:
        is_known = (np.abs(longitudes) <= 360) & (np.abs(latitudes) <= 90)
        for name, degrees in ("longitudes", longitudes), ("latitudes", latitudes):
            vars(self)[name] = read_only(np.where(is_known, degrees, np.nan))

    def __reduce__(self) -> tuple[Any, ...]:
        return Swath, (self.longitudes, self.latitudes)

    def __repr__(self) -> str:
        return "<Swath: {} x {} pixels>".format(*self.longitudes.shape)

    @property
    def is_gridded(self) -> bool:
        return False

    def cropped(self, rows: slice, cols: slice, n_cols: int) -> "Swath":
        return Swath(self.longitudes[rows, cols], self.latitudes[rows, cols])

    @property
    def transform(self) -> tuple[float, ...]:
        return self._grid[0].transform

    @property
    def lookup(self) -> Array:
        return self._grid[1]

    @cached_property
    def _grid(self) -> tuple[Georeference, Array]:
        """Return a grid over the swath, and the pixel nearest to each of its cells."""
        from scipy.spatial import KDTree

        east = self.longitudes.astype(float)
        if min(east.shape) < 2 or np.isnan(east[1:, 1:] + east[:-1, :-1]).all():
            raise ValueError("The swath has too few located pixels to lay a grid on.")
        if np.nanmax(east) - np.nanmin(east) > 180:  # Across the antimeridian.
            east %= 360
        # Scaled by this, a degree of longitude is as long as one of latitude.
        cos_latitude = np.cos(np.radians(np.nanmean(self.latitudes)))
        points = np.dstack([east * cos_latitude, self.latitudes])
        down, across = (np.hypot(*np.gradient(points, axis=a).T).T for a in (0, 1))
        radii = np.hypot(down, across).ravel() / 2  # Half of each pixel's diagonal.
        low, high = np.nanmin(points, (0, 1)), np.nanmax(points, (0, 1))
        low, high = low - np.nanmedian(radii), high + np.nanmedian(radii)
        cell = max(
            CELL_IN_PIXELS * np.nanmedian(np.minimum(down, across)),
            np.sqrt(np.prod(high - low) / (MAX_CELLS_PER_PIXEL * east.size)),
        )

        # Each cell takes the nearest pixel, if its centre is within that one's radius.
        x, y = np.arange(low[0], high[0], cell), np.arange(high[1], low[1], -cell)
        centres = np.dstack(np.meshgrid(x + cell / 2, y - cell / 2))
        located = np.flatnonzero(np.isfinite(east))
        tree = KDTree(points.reshape(-1, 2)[located], balanced_tree=False)
        distances, nearest = tree.query(centres, distance_upper_bound=np.nanmax(radii))
        pixels = located[nearest.clip(max=len(located) - 1)]
        radii = np.nan_to_num(radii, nan=np.nanmedian(radii))
        lookup = np.where(distances <= radii[pixels], pixels, -1).astype(np.int32)
        transform = (cell / cos_latitude, 0, low[0] / cos_latitude, 0, -cell, high[1])
        return Georeference.checked(transform), read_only(lookup)
