"""The search for pure pixels, and where it starts."""

import numpy as np

from skhsi.unmixing._auto.pure_pixels import cone_fit, typical_pure_pixels
from skhsi.unmixing._extractors.searches import greedy_picks, nfindr_picks
from skhsi.utils.arrays import Array, row_norms, unit_rows
from skhsi.utils.pivoting import solve_nonnegative
from skhsi.utils.threads import run_blocks

# Where materials vary, a vertex can come to rest in a cluster of mixtures. So there
# are three starts, among half, once and twice this many cells.
N_CELLS = 100
# Only this many of the likeliest cells are tried exactly at each step.
SHORTLIST = 32
MAX_SWEEPS = 4


def find_pure_pixels(points: Array, count: int, is_exact: bool) -> tuple[Array, float]:
    """Return ``typical_pure_pixels`` from the start that ends with the least error."""
    if is_exact:
        return typical_pure_pixels(points, _extreme_vertices(points, count), True)
    directions, power = unit_rows(points), row_norms(points) ** 2

    def search(turn: slice) -> tuple[float, Array, float]:
        start = _explaining_vertices(points, count, N_CELLS * 2**turn.start // 2)
        weights, threshold = typical_pure_pixels(points, start, False)
        misfits = cone_fit(directions, unit_rows(weights @ points))[1]
        return float(power @ misfits), weights, threshold

    return min(run_blocks(search, 3, 1), key=lambda result: result[0])[1:]


def _extreme_vertices(points: Array, count: int) -> Array:
    """Return the directions of the ``count`` points that span the most volume."""
    brightness = np.abs(points[:, :1])
    # Dark points are left short, since their directions are mostly noise.
    levelled = points / np.maximum(brightness, np.median(brightness) / 2 or 1.0)
    picks = greedy_picks(levelled, count)
    span = np.linalg.qr(levelled[picks].T)[0]
    return unit_rows(points[nfindr_picks(levelled @ span, picks)])


def _explaining_vertices(points: Array, count: int, n_cells: int) -> Array:
    """Return the directions of the local means whose mixtures best fit the points.

    Out of about ``n_cells``, they are chosen one by one for the least squared error,
    and then exchanged.
    """
    cells, power = _cells(points, max(n_cells, 4 * count))

    gram, no_ridges = cells @ cells.T, np.zeros(len(cells))

    def fit(members: list[int], guess: Array) -> tuple[float, Array]:
        """Return the error, less a constant, and the weights, with no set-up cost."""
        linear, weights = gram.take(members, axis=1), guess.copy()
        solve_nonnegative(linear[members], linear, no_ridges, False, False, weights)
        return -float((power @ (weights * linear)).sum()), weights

    def best_addition(others: list[int]) -> int:
        weights = np.ones((len(cells), len(others)))
        if others:
            weights = fit(others, weights)[1]
        rest = cells - weights @ cells[others]
        promise = power @ np.maximum(rest @ unit_rows(rest).T, 0) ** 2
        promise[others] = -1
        shortlist = np.argsort(-promise)[:SHORTLIST]
        guess = np.column_stack([weights, np.ones(len(cells))])
        errors = [fit([*others, cell], guess)[0] for cell in shortlist]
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


def _cells(points: Array, n_cells: int) -> tuple[Array, Array]:
    """Cover the points' directions evenly; return the cells' directions and power."""
    directions, brightness = unit_rows(points), row_norms(points)
    nearest = np.zeros(len(points), np.intp)
    gaps = np.full(len(points), 2.0)
    for cell in range(n_cells):
        distances = 1 - directions @ directions[(brightness * gaps).argmax()]
        nearest[distances < gaps] = cell
        np.minimum(gaps, distances, out=gaps)
    kept = np.flatnonzero(np.bincount(nearest))
    sums = np.column_stack([np.bincount(nearest, axis) for axis in points.T])
    return unit_rows(sums[kept]), np.bincount(nearest, brightness**2)[kept]
