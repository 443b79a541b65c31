"""Mahalanobis distances from the ring of pixels around each pixel.

Whitened spectra get a leading 1, which a masked pixel has as 0. The sum of a ring's
outer products then holds its count, its sum and its scatter, and changes by four
columns of pixels as the window moves on. Its Cholesky factor centres the scatter.
"""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.threads import run_blocks

# Pixels are whitened, and the sums started afresh, for a patch of this size at a time.
HEIGHT, WIDTH = 16, 64
# These keep a flat ring's scatter positive: a share of the whole scene's variance, and
# of all that has passed through the running sum.
RIDGE, ROUNDING = 1e-10, 1e-14
# Larger than any squared distance.
HUGE = 1e100
# A window's limits along one axis: the columns of what _spans returns.
OUTER_START, INNER_START, INNER_END, OUTER_END, POSITION = range(5)


def local_distances(
    cube: Array, mask: Array, mean: Array, whitener: Array, inner: int, outer: int
) -> Array:
    """Return each valid pixel's squared distance from its ring."""
    rank, n_ring = whitener.shape[1], outer**2 - inner**2
    n_full = n_ring if n_ring > rank else 2 * rank  # A smaller ring would be singular.
    distances = np.zeros(mask.shape)
    corners = np.argwhere(np.ones_like(mask[::HEIGHT, ::WIDTH])) * (HEIGHT, WIDTH)

    def measure(block: slice) -> None:
        top, left = corners[block.start].tolist()
        out = distances[top : top + HEIGHT, left : left + WIDTH]
        rows = _spans(top, out.shape[0], mask.shape[0], inner, outer)
        cols = _spans(left, out.shape[1], mask.shape[1], inner, outer)
        down, across = (
            slice(s[0, OUTER_START], s[-1, OUTER_END]) for s in (rows, cols)
        )
        valid = mask[down, across]
        white = np.zeros((*valid.shape, rank + 1))
        white[valid, 0] = 1
        white[valid, 1:] = (cube[down, across][valid] - mean) @ whitener
        out[...] = _sweep(white, rows - down.start, cols - across.start, n_full)

    run_blocks(measure, len(corners), 1)
    return distances


def _spans(start: int, count: int, length: int, inner: int, outer: int) -> Array:
    """Return the limits of some positions' windows, shifted to stay on their axis."""
    at = np.arange(start, start + count)
    first, second = (
        np.clip(at - side // 2, 0, max(length - side, 0)) for side in (outer, inner)
    )
    spans = np.column_stack([first, second, second + inner, first + outer, at])
    return np.minimum(spans, length)


@kernel
def _sweep(white: Array, rows: Array, cols: Array, n_full: int) -> Array:
    """Slide the window along each of the rows."""
    size = white.shape[2]
    distances = np.zeros((len(rows), len(cols)))
    # At first a whole outer square joins the ring, and a smaller one leaves it.
    n_most = 2 * rows[0, OUTER_END] * cols[0, OUTER_END]
    moved, signed = np.empty((n_most, size)), np.empty((n_most, size))
    change, total = np.empty((size, size)), np.empty((size, size))
    # With the pixel as its last row, the factor's last row is the whitened pixel.
    bordered = np.full((size + 1, size + 1), HUGE)
    for i in range(len(rows)):
        total[:] = 0
        summed_squares = 0.0
        # Both squares start with no width.
        reached = np.array([0, cols[0, INNER_START], cols[0, INNER_START], 0])
        for j in range(len(cols)):
            n_moved = 0
            for limit in range(4):
                joins = limit in (INNER_START, OUTER_END)
                is_inner = limit in (INNER_START, INNER_END)
                top = rows[i, INNER_START if is_inner else OUTER_START]
                bottom = rows[i, INNER_END if is_inner else OUTER_END]
                for col in range(reached[limit], cols[j, limit]):
                    for row in range(top, bottom):
                        for k in range(size):
                            value = white[row, col, k]
                            moved[n_moved, k] = value
                            signed[n_moved, k] = value if joins else -value
                            summed_squares += value * value
                        n_moved += 1
                reached[limit] = cols[j, limit]
            if n_moved:
                np.dot(moved[:n_moved].T, signed[:n_moved], change)
                for a in range(size):
                    for b in range(size):
                        total[a, b] += change[a, b]
                        bordered[a, b] = total[a, b]
            pixel = white[rows[i, POSITION], cols[j, POSITION]]
            if pixel[0]:
                ridge = RIDGE * n_full + ROUNDING * summed_squares
                distances[i, j] = _distance(bordered, total, pixel, n_full, ridge)
    return distances


@inline
def _distance(
    bordered: Array, total: Array, pixel: Array, n_full: int, ridge: float
) -> float:
    size, count = len(pixel), total[0, 0]
    for k in range(size):
        # Each pixel that the ring lacks adds the scene's covariance, the identity.
        bordered[k, k] = total[k, k] + (n_full - count) + ridge
        bordered[size, k] = bordered[k, size] = pixel[k]
    bordered[0, 0] = max(count, 1.0)
    factor = np.linalg.cholesky(bordered)
    squared = 0.0
    for k in range(1, size):
        squared += factor[size, k] ** 2
    return (n_full - 1) * squared
