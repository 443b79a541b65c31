"""The ends of a cloud of points along given directions."""

import numpy as np

from skhsi.utils.arrays import Array, kernel_input, unit_rows
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.threads import run_blocks

BLOCK = 8192
# This many points, with their heights, stay in a core's fastest cache. It must be a
# power of two.
CHUNK = 256
LARGEST = 2**63 - 1


def skewers(n_skewers: int, n_dimensions: int, rng: np.random.RandomState) -> Array:
    """Return random unit directions."""
    return unit_rows(rng.standard_normal((n_skewers, n_dimensions)))


def extremes(points: Array, directions: Array) -> tuple[Array, Array]:
    """Return the indices and values of each direction's lowest and highest points.

    Both have shape ``(2, n_directions)``. Ties go to the first point.
    """
    points = kernel_input(points, np.float64)
    padded = np.zeros((len(directions), -(-points.shape[1] // 4) * 4))
    padded[:, : points.shape[1]] = directions

    def search(block: slice) -> tuple[Array, Array]:
        indices, values = _ends(points[block], padded)
        return indices + block.start, values

    found = run_blocks(search, len(points), BLOCK)
    indices, values = map(np.array, zip(*found, strict=True))
    best = np.stack([values[:, 0].argmin(axis=0), values[:, 1].argmax(axis=0)])[None]
    indices, values = (np.take_along_axis(each, best, 0) for each in (indices, values))
    return indices[0], values[0]


@kernel
def _ends(points: Array, directions: Array) -> tuple[Array, Array]:
    """Search along directions that zeros pad to a multiple of four dimensions."""
    n_directions, width = directions.shape
    indices, values = np.zeros((2, n_directions), np.intp), np.empty((2, n_directions))
    for direction in range(n_directions):
        values[0, direction], values[1, direction] = np.inf, -np.inf
    # A row length that is no power of two spreads the columns over the cache.
    columns, heights = np.zeros((width, CHUNK + 8)), np.zeros(CHUNK)
    for start in range(0, len(points), CHUNK):
        for i in range(CHUNK):
            for k in range(points.shape[1]):
                columns[k, i] = points[min(start + i, len(points) - 1), k]
        for j in range(n_directions):
            for k in range(0, width, 4):
                a, b = directions[j, k], directions[j, k + 1]
                c, d = directions[j, k + 2], directions[j, k + 3]
                for i in range(CHUNK):
                    height = heights[i] if k else 0.0
                    height += a * columns[k, i] + b * columns[k + 1, i]
                    heights[i] = height + c * columns[k + 2, i] + d * columns[k + 3, i]
            low, high = _lowest_and_highest(heights)
            if heights[low] < values[0, j]:
                indices[0, j], values[0, j] = start + low, heights[low]
            if heights[high] > values[1, j]:
                indices[1, j], values[1, j] = start + high, heights[high]
    return indices, values


@inline
def _lowest_and_highest(heights: Array) -> tuple[int, int]:
    """Return the first places of a chunk's two extremes.

    Only integer extremes vectorise. So each height becomes an integer that sorts as
    it does, with its place in the last bits.
    """
    lowest, highest = LARGEST, -LARGEST
    for i in range(CHUNK):
        bits = int(np.float64(heights[i]).view(np.int64))
        key = (bits ^ (bits >> 63 & LARGEST)) & -CHUNK
        lowest, highest = min(lowest, key | i), max(highest, key | (CHUNK - 1 - i))
    return lowest % CHUNK, CHUNK - 1 - highest % CHUNK
