"""Mahalanobis distances from the ring of pixels around each pixel.

Whitened spectra get a leading 1, which a masked pixel has as 0. The sum of a ring's
outer products then holds its count, its sum and its scatter, and changes by four
columns of pixels as the window moves on. Its Cholesky factor centres the scatter.
"""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.threads import run_blocks

# Pixels are whitened, and the sums started afresh, for a patch of this side at a time.
PATCH = 64
# These keep a flat ring's scatter positive: a share of the whole scene's variance, and
# of all that has passed through the running sum.
RIDGE, ROUNDING = 1e-10, 1e-14
# Larger than any squared distance.
HUGE = 1e100


def local_distances(
    cube: Array, mask: Array, mean: Array, whitener: Array, inner: int, outer: int
) -> Array:
    """Return each valid pixel's squared distance from its ring."""
    rank, n_ring = whitener.shape[1], outer**2 - inner**2
    n_wanted = n_ring if n_ring > rank else 2 * rank
    distances = np.zeros(mask.shape)
    corners = PATCH * np.argwhere(np.ones_like(mask[::PATCH, ::PATCH]))

    def measure(block: slice) -> None:
        top, left = corners[block.start].tolist()
        out = distances[top : top + PATCH, left : left + PATCH]
        rows = _spans(top, out.shape[0], mask.shape[0], inner, outer)
        cols = _spans(left, out.shape[1], mask.shape[1], inner, outer)
        around = slice(rows[0, 1], rows[-1, 4]), slice(cols[0, 1], cols[-1, 4])
        valid = mask[around]
        white = np.zeros((*valid.shape, rank + 1))
        white[valid, 0] = 1
        white[valid, 1:] = (cube[around][valid] - mean) @ whitener
        out[...] = _sweep(white, rows - rows[0, 1], cols - cols[0, 1], n_wanted)

    run_blocks(measure, len(corners), 1)
    return distances


def _spans(start: int, count: int, length: int, inner: int, outer: int) -> Array:
    """Return rows of: position, outer start, inner start, inner end, outer end."""
    at = np.arange(start, start + count)
    first, second = (
        np.clip(at - side // 2, 0, max(length - side, 0)) for side in (outer, inner)
    )
    spans = np.column_stack([at, first, second, second + inner, first + outer])
    return np.minimum(spans, length)


@kernel
def _sweep(white: Array, rows: Array, cols: Array, n_wanted: int) -> Array:
    """Slide the window along each of the rows."""
    size = white.shape[2]
    distances = np.zeros((len(rows), len(cols)))
    n_most = 2 * (rows[0, 4] - rows[0, 1]) * (cols[0, 4] - cols[0, 1])
    moved, signed = np.empty((n_most, size)), np.empty((n_most, size))
    change, total = np.empty((size, size)), np.empty((size, size))
    # With the pixel as its last row, the factor's last row is the whitened pixel.
    bordered = np.full((size + 1, size + 1), HUGE)
    for i in range(len(rows)):
        total[:] = 0
        passed = 0.0
        edges = np.array([cols[0, 1], cols[0, 2], cols[0, 2], cols[0, 1]])
        for j in range(len(cols)):
            n_moved = 0
            # Pixels join at the inner start and the outer end, and leave elsewhere.
            for edge in range(4):
                rim = min(edge, 3 - edge)
                for col in range(edges[edge], cols[j, edge + 1]):
                    for row in range(rows[i, 1 + rim], rows[i, 4 - rim]):
                        for k in range(size):
                            value = white[row, col, k]
                            moved[n_moved, k] = value
                            signed[n_moved, k] = value if edge % 2 else -value
                            passed += value * value
                        n_moved += 1
                edges[edge] = cols[j, edge + 1]
            if n_moved:
                np.dot(moved[:n_moved].T, signed[:n_moved], change)
                for a in range(size):
                    for b in range(size):
                        total[a, b] += change[a, b]
                        bordered[a, b] = total[a, b]
            pixel = white[rows[i, 0], cols[j, 0]]
            if pixel[0]:
                distances[i, j] = _distance(bordered, total, pixel, n_wanted, passed)
    return distances


@inline
def _distance(
    bordered: Array, total: Array, pixel: Array, n_wanted: int, passed: float
) -> float:
    size = len(pixel)
    ridge = n_wanted - total[0, 0] + RIDGE * n_wanted + ROUNDING * passed
    for k in range(size):
        bordered[k, k] = total[k, k] + ridge
        bordered[size, k] = bordered[k, size] = pixel[k]
    bordered[0, 0] = max(total[0, 0], 1.0)
    factor = np.linalg.cholesky(bordered)
    squared = 0.0
    for k in range(1, size):
        squared += factor[size, k] ** 2
    return (n_wanted - 1) * squared
