"""Non-negative quadratic programmes whose solutions use few of many variables.

Block pivoting would factorise large, nearly singular systems here. Lawson and
Hanson's method adds one variable at a time, and updates a small Cholesky factor.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.pivoting import ROUNDING

INDEX_BITS = 2**24 - 1
# The method ends in finitely many steps, unless rounding makes it cycle.
STEPS_PER_VARIABLE = 20


def solve_sparse(gram: Array, linear: Array) -> Array:
    """Minimise ``½ xᵀ gram x − linearᵀ x`` over ``x ≥ 0``, row by row."""
    solutions = np.zeros(linear.shape)
    linear, max_steps = np.ascontiguousarray(linear), STEPS_PER_VARIABLE * len(gram)
    if solutions.size and _solve_rows(gram, linear, max_steps, solutions):
        warnings.warn(
            f"Some pixels' abundances did not converge in {max_steps} steps. The "
            "library may hold near-duplicates.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return solutions


@kernel
def _solve_rows(gram: Array, linear: Array, max_steps: int, solutions: Array) -> int:
    """Write the solutions, and return how many rows ran out of steps."""
    n_unfinished = 0
    one, size = np.uint64(1), np.uint64(len(gram))
    factor = np.empty((len(gram), len(gram)))
    members = np.empty(len(gram), np.uint64)
    point, target = np.empty(len(gram)), np.empty(len(gram))
    forward, descent = np.empty(len(gram)), np.empty(len(gram))
    bits = descent.view(np.int64)
    for row in range(len(linear)):
        tolerance = 0.0
        for i in range(size):
            tolerance = max(tolerance, ROUNDING * abs(linear[row, i]))
        count = np.uint64(0)
        for _ in range(max_steps):
            for i in range(size):
                descent[i] = linear[row, i]
            _subtract_rows(gram, members, point, count, descent)
            for k in range(count):
                descent[members[k]] = 0.0
            # Positive floats sort as their bits do. With the index in the lowest bits,
            # the search is one integer maximum, which vectorises.
            steepest = 0
            for i in range(size):
                steepest = max(steepest, bits[i] & ~INDEX_BITS | np.int64(i))
            entering = np.uint64(steepest & INDEX_BITS)
            if not descent[entering] > tolerance:
                break

            # Extend the factor, whose diagonal is stored inverted, by one row.
            pivot, residual = gram[entering, entering], linear[row, entering]
            for k in range(count):
                entry = gram[entering, members[k]]
                for j in range(k):
                    entry -= factor[k, j] * factor[count, j]
                entry *= factor[k, k]
                factor[count, k] = entry
                pivot -= entry * entry
                residual -= entry * forward[k]
            if residual <= 0:
                break
            # The floor acts as a tiny ridge on a variable that the others span.
            inverse = 1 / np.sqrt(max(pivot, ROUNDING * gram[entering, entering]))
            factor[count, count], forward[count] = inverse, residual * inverse
            members[count], point[count] = entering, 0.0
            count += one

            while True:
                _back_substitute(factor, forward, count, target)
                step, leaving = 1.0, size
                for k in range(count):
                    if target[k] < 0 and point[k] <= step * (point[k] - target[k]):
                        step, leaving = point[k] / (point[k] - target[k]), np.uint64(k)
                for k in range(count):
                    point[k] = max(point[k] + step * (target[k] - point[k]), 0.0)
                if leaving == size:
                    break
                count -= one
                _remove(factor, forward, members, point, leaving, count)
        else:
            n_unfinished += 1
        for k in range(count):
            solutions[row, members[k]] = point[k]
    return n_unfinished


@inline
def _subtract_rows(
    gram: Array, members: Array, point: Array, count: np.uint64, out: Array
) -> None:
    one, four, size = np.uint64(1), np.uint64(4), np.uint64(len(out))
    k = np.uint64(0)
    while k + four <= count:
        j, m, n = k + one, k + one + one, k + four - one
        a, b, c, d = members[k], members[j], members[m], members[n]
        p, q, r, s = point[k], point[j], point[m], point[n]
        for i in range(size):
            out[i] -= p * gram[a, i] + q * gram[b, i] + r * gram[c, i] + s * gram[d, i]
        k += four
    for rest in range(k, count):
        a, p = members[rest], point[rest]
        for i in range(size):
            out[i] -= p * gram[a, i]


@inline
def _back_substitute(
    factor: Array, forward: Array, count: np.uint64, out: Array
) -> None:
    for k in range(count):
        out[k] = forward[k]
    for back in range(count):
        last = count - np.uint64(1) - back
        value = out[last] * factor[last, last]
        out[last] = value
        for k in range(last):
            out[k] -= value * factor[last, k]


@inline
def _remove(
    factor: Array,
    forward: Array,
    members: Array,
    point: Array,
    leaving: np.uint64,
    count: np.uint64,
) -> None:
    """Delete a row of the factor, and rotate what is left back to a triangle."""
    one = np.uint64(1)
    for k in range(leaving, count):
        below = k + one
        members[k], point[k] = members[below], point[below]
        first, second = factor[below, k], 1 / factor[below, below]
        inverse = 1 / np.sqrt(first * first + second * second)
        cos, sin = first * inverse, second * inverse
        for j in range(k):
            factor[k, j] = factor[below, j]
        factor[k, k] = inverse
        for i in range(below + one, count + one):
            u, v = factor[i, k], factor[i, below]
            factor[i, k], factor[i, below] = cos * u + sin * v, cos * v - sin * u
        u, v = forward[k], forward[below]
        forward[k], forward[below] = cos * u + sin * v, cos * v - sin * u
