"""The ends of a cloud of points along given directions."""

import numpy as np

from skhsi.utils.arrays import Array, unit_rows
from skhsi.utils.compiled import kernel
from skhsi.utils.threads import run_blocks

BLOCK = 8192


def skewers(n_skewers: int, n_dimensions: int, rng: np.random.RandomState) -> Array:
    """Return random unit directions."""
    return unit_rows(rng.standard_normal((n_skewers, n_dimensions)))


def extremes(points: Array, directions: Array) -> tuple[Array, Array]:
    """Return the indices and values of each direction's lowest and highest points.

    Both have shape ``(2, n_directions)``. Ties go to the first point.
    """
    columns = np.ascontiguousarray(directions.T)

    def search(block: slice) -> tuple[Array, Array]:
        indices = np.zeros((2, len(directions)), np.int64)
        values = np.full((2, len(directions)), np.inf)
        _running_minima(points[block] @ columns, indices, values)
        return indices + block.start, values

    size = max(256, BLOCK * 8 // max(len(directions), 8))
    indices, values = map(
        np.array, zip(*run_blocks(search, len(points), size), strict=True)
    )
    best = values.argmin(axis=0)[None]
    lowest = np.take_along_axis(values, best, 0)[0]
    return np.take_along_axis(indices, best, 0)[0], lowest * [[1], [-1]]


@kernel
def _running_minima(heights: Array, indices: Array, values: Array) -> None:
    for point in range(heights.shape[0]):
        for direction in range(heights.shape[1]):
            height = heights[point, direction]
            if height < values[0, direction]:
                values[0, direction], indices[0, direction] = height, point
            if -height < values[1, direction]:
                values[1, direction], indices[1, direction] = -height, point
