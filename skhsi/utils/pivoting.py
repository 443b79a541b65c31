"""Kernels for many small non-negative quadratic programmes with one matrix.

Indices are unsigned, which spares Numba a wrap-around test at every access.
"""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel

# Exchanging every offender at once is fast but can cycle. After this many rounds
# without progress the solver turns to a descent method, which cannot.
PATIENCE = 3
# Gradients and pivots below this share of their scale are rounding errors.
ROUNDING = 1e-13


@kernel
def solve_nonnegative(
    gram: Array,
    linear: Array,
    ridges: Array,
    sum_to_one: bool,
    keep_feasible: bool,
    solutions: Array,
) -> None:
    """Minimise ``½ xᵀ (gram + ridge I) x − linearᵀ x`` over ``x ≥ 0``, row by row.

    Block principal pivoting starts from the positive entries of ``solutions``, and
    overwrites them. With ``keep_feasible``, a row with no negative entry is final.
    """
    n_rows, size = linear.shape
    free = np.empty(size, np.bool_)
    members = np.empty(size, np.uint64)
    work = np.empty((size + 5, size))
    target, x, gradient = size + 2, size + 3, size + 4
    for row in range(n_rows):
        lowest = 0.0
        for i in range(size):
            lowest = min(lowest, solutions[row, i])
        if keep_feasible and lowest == 0:
            continue
        tolerance = 0.0
        for i in range(size):
            free[i] = solutions[row, i] > 0
            work[target, i] = linear[row, i]
            tolerance = max(tolerance, ROUNDING * abs(linear[row, i]))
        n_wrong, fewest, patience = 1, size + 1, PATIENCE
        while n_wrong and patience:
            _solve_free(gram, ridges[row], sum_to_one, free, members, work)
            n_wrong = 0
            for i in range(size):
                wrong = (work[x, i] < 0) | (work[gradient, i] < -tolerance)
                free[i] ^= wrong
                n_wrong += wrong
            patience = PATIENCE if n_wrong < fewest else patience - 1
            fewest = min(fewest, n_wrong)
        if n_wrong:
            _descend(gram, ridges[row], sum_to_one, tolerance, free, members, work)
        for i in range(size):
            solutions[row, i] = work[x, i]


@kernel
def _descend(
    gram: Array,
    ridge: float,
    sum_to_one: bool,
    tolerance: float,
    free: Array,
    members: Array,
    work: Array,
) -> None:
    """Solve by Lawson and Hanson's method, whose every iterate is feasible."""
    size = len(free)
    x, gradient = size + 3, size + 4
    point = np.empty(size)
    for i in range(size):
        point[i] = 0.0
        free[i] = sum_to_one and i == 0
    for _ in range(10 * size + 10):
        _solve_free(gram, ridge, sum_to_one, free, members, work)
        step, leaving = 1.0, -1
        for i in range(size):
            if work[x, i] < 0 and point[i] <= step * (point[i] - work[x, i]):
                step, leaving = point[i] / (point[i] - work[x, i]), i
        for i in range(size):
            point[i] = max(point[i] + step * (work[x, i] - point[i]), 0.0)
        if leaving >= 0:
            point[leaving] = 0.0
            free[leaving] = False
            continue
        steepest, entering = -tolerance, -1
        for i in range(size):
            if work[gradient, i] < steepest:
                steepest, entering = work[gradient, i], i
        if entering < 0:
            break
        free[entering] = True
    for i in range(size):
        work[x, i] = point[i]


@kernel
def _solve_free(
    gram: Array,
    ridge: float,
    sum_to_one: bool,
    free: Array,
    members: Array,
    work: Array,
) -> None:
    """Minimise over the free variables alone, by a Cholesky factor.

    The rows of ``work`` are the factor, two substituted right-hand sides, the
    linear term (read), and the solution and its gradient (written).
    """
    one, size, n_free = np.uint64(1), np.uint64(len(free)), np.uint64(0)
    rhs, ones = size, size + one
    target, x, gradient = ones + one, ones + one + one, ones + one + one + one
    for i in range(size):
        members[n_free] = i
        n_free += np.uint64(free[i])
    cross = square = 0.0
    for i in range(n_free):
        member = members[i]
        for j in range(i):
            entry = gram[member, members[j]]
            for k in range(j):
                entry -= work[i, k] * work[j, k]
            work[i, j] = entry * work[j, j]
        # A ridge at the level of rounding keeps collinear endmembers solvable.
        least = max(ROUNDING * gram[member, member], 1e-100)
        pivot, u, v = gram[member, member] + ridge + least, work[target, member], 1.0
        for k in range(i):
            pivot -= work[i, k] * work[i, k]
            u -= work[i, k] * work[rhs, k]
            v -= work[i, k] * work[ones, k]
        inverse = 1 / np.sqrt(max(pivot, least))
        work[i, i], work[rhs, i], work[ones, i] = inverse, u * inverse, v * inverse
        cross += work[rhs, i] * work[ones, i]
        square += work[ones, i] * work[ones, i]
    multiplier = (1 - cross) / square if sum_to_one else 0.0
    for i in range(size):
        work[x, i] = 0.0
        work[gradient, i] = -work[target, i] - multiplier
    for back in range(n_free):
        last = n_free - one - back
        value = (work[rhs, last] + multiplier * work[ones, last]) * work[last, last]
        for k in range(last):
            work[rhs, k] -= value * work[last, k]
        member = members[last]
        work[x, member] = value
        for k in range(size):
            work[gradient, k] += value * gram[member, k]
    for i in range(n_free):
        work[gradient, members[i]] = 0.0
