"""Where the search for pure pixels starts."""

import numpy as np

from skhsi._numerics.arrays import Array, row_norms, unit_rows
from skhsi._numerics.extraction import greedy_picks, nfindr_picks
from skhsi._numerics.pure_pixels import cone_fit

N_CELLS = 100
MAX_SWEEPS = 4


def extreme_vertices(points: Array, count: int) -> Array:
    """Return the directions of the ``count`` points that span the most volume."""
    brightness = np.abs(points[:, :1])
    # Dark points are left short, since their directions are mostly noise.
    levelled = points / np.maximum(brightness, np.median(brightness) / 2 or 1.0)
    picks = greedy_picks(levelled, count)
    span = np.linalg.qr(levelled[picks].T)[0]
    return unit_rows(points[nfindr_picks(levelled @ span, picks)])


def explaining_vertices(points: Array, count: int) -> Array:
    """Return the ``count`` local means whose mixtures best explain all the points."""
    cells, masses = _cells(points, max(2 * count, N_CELLS))

    def best_addition(others: list[int]) -> int:
        costs = [
            masses @ cone_fit(cells, cells[[*others, cell]])[1]
            for cell in range(len(cells))
        ]
        return int(np.argmin(costs))

    chosen: list[int] = []
    for _ in range(count):
        chosen.append(best_addition(chosen))
    for _ in range(MAX_SWEEPS):
        before = set(chosen)
        for _ in range(count):
            chosen = [*chosen[1:], best_addition(chosen[1:])]
        if set(chosen) == before:
            break
    return cells[chosen]


def _cells(points: Array, n_cells: int) -> tuple[Array, Array]:
    """Cover the directions evenly, rare ones too; return the cells' means and power."""
    directions, brightness = unit_rows(points), row_norms(points)
    nearest = np.zeros(len(points), np.intp)
    gaps = np.full(len(points), 2.0)
    for cell in range(n_cells):
        distances = 1 - directions @ directions[(brightness * gaps).argmax()]
        nearest[distances < gaps] = cell
        np.minimum(gaps, distances, out=gaps)
    sums = np.column_stack([np.bincount(nearest, axis) for axis in points.T])
    used = np.unique(nearest)
    return unit_rows(sums[used]), np.bincount(nearest, brightness**2)[used]
