"""How far each pixel's spectrum is from the nearest in rings around it.

Unlike the distance from a window's mean, this is small along an edge or a line, since
the ring crosses it again.
"""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel
from skhsi.utils.threads import run_blocks

N_DIRECTIONS = 16
STRIP = 128


def ring_distances(
    features: Array, mask: Array, metric: Array, radii: tuple[int, ...]
) -> Array:
    """Return the RMS, over the rings that hold a valid pixel, of the least distance.

    Distances are Euclidean between ``features @ metric``.
    """
    angles = np.arange(N_DIRECTIONS) * 2 * np.pi / N_DIRECTIONS
    circle = np.column_stack([np.sin(angles), np.cos(angles)])
    offsets = np.rint(np.multiply.outer(radii, circle)).astype(np.intp)
    distances, reach = np.empty(mask.shape, np.float32), max(radii)

    def measure(rows: slice) -> None:
        around = slice(max(rows.start - reach, 0), rows.stop + reach)
        lines = metric.T.astype(np.float32) @ features[around].transpose(0, 2, 1)
        lines[:, 0][~mask[around]] = np.nan
        _nearest(lines, rows.start - around.start, offsets, distances[rows])

    run_blocks(measure, len(mask), STRIP)
    return distances


@kernel
def _nearest(lines: Array, first_row: int, offsets: Array, out: Array) -> None:
    """Fill some rows, from ``(rows, features, cols)`` values with NaN where masked."""
    n_rows, n_features, n_cols = lines.shape
    squared, least = np.empty(n_cols, np.float32), np.empty(n_cols, np.float32)
    n_rings = np.empty(n_cols, np.float32)
    for i in range(len(out)):
        row = first_row + i
        out[i], n_rings[:] = 0, 0
        for ring in offsets:
            least[:] = np.inf
            for direction in range(len(ring)):
                other, across = row + ring[direction, 0], ring[direction, 1]
                start, length = max(-across, 0), n_cols - abs(across)
                if not 0 <= other < n_rows or length <= 0:
                    continue
                squared[:] = 0
                for k in range(n_features):
                    here = lines[row, k, start:]
                    there = lines[other, k, start + across :]
                    for j in range(length):
                        squared[j] += (here[j] - there[j]) * (here[j] - there[j])
                best = least[start:]
                for j in range(length):
                    best[j] = squared[j] if squared[j] < best[j] else best[j]
            for j in range(n_cols):
                if least[j] < np.inf:
                    out[i, j] += least[j]
                    n_rings[j] += 1
        for j in range(n_cols):
            out[i, j] = np.sqrt(out[i, j] / max(n_rings[j], 1))
