"""Where the search for pure pixels starts."""

import numpy as np

from skhsi._numerics.arrays import Array, row_norms, unit_rows
from skhsi._numerics.extraction import greedy_picks, nfindr_picks
from skhsi._numerics.pure_pixels import cone_fit

N_CELLS = 100
# Only this many of the likeliest cells are tried exactly at each step.
SHORTLIST = 32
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
    """Return the directions of the local means whose mixtures best fit the points.

    They are chosen one by one for the least squared error, and then exchanged.
    """
    cells, power = _cells(points, count)

    def best_addition(others: list[int]) -> int:
        rest = cells
        if others:
            rest = cells - cone_fit(cells, cells[others])[0] @ cells[others]
        promise = power @ np.maximum(rest @ unit_rows(rest).T, 0) ** 2
        promise[others] = -1
        shortlist = np.argsort(-promise)[:SHORTLIST]
        errors = [power @ cone_fit(cells, cells[[*others, k]])[1] for k in shortlist]
        return int(shortlist[np.argmin(errors)])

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


def _cells(points: Array, count: int) -> tuple[Array, Array]:
    """Cover the points' directions evenly; return the cells' directions and power."""
    directions, brightness = unit_rows(points), row_norms(points)
    nearest = np.zeros(len(points), np.intp)
    gaps = np.full(len(points), 2.0)
    for cell in range(max(N_CELLS, 4 * count)):
        distances = 1 - directions @ directions[(brightness * gaps).argmax()]
        nearest[distances < gaps] = cell
        np.minimum(gaps, distances, out=gaps)
    kept = np.flatnonzero(np.bincount(nearest))
    sums = np.column_stack([np.bincount(nearest, axis) for axis in points.T])
    return unit_rows(sums[kept]), np.bincount(nearest, brightness**2)[kept]
