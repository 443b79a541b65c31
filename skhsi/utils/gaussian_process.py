"""The linear algebra of Gaussian processes, exact and on a limited set of centres."""

from collections.abc import Callable
from functools import reduce

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, lapack

from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

NORMAL_ROWS = 2048
# Blocks of rows are added up in this many sums, whatever the number of threads.
N_LANES = 8
# It bounds the coefficients of centres that nearly coincide, for float32's sake.
JITTER = 1e-8
# An interval of this coverage reaches this many deviations to each side.
COVERAGE, NORMAL_QUANTILE = 0.9, 1.645


def invert(covariance: Array) -> tuple[Array, float]:
    """Return a positive definite matrix's inverse, and the log of its determinant.

    The matrix is overwritten.
    """
    factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    log_determinant = 2 * float(np.log(np.diag(factor)).sum())
    lower, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
    inverse = lower + lower.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return inverse, log_determinant


def held_out_errors(inverse: Array, coefficients: Array, folds: Array) -> Array:
    """Return the targets less what a process fitted without their folds predicts.

    ``inverse`` is ``K⁻¹``, noise included, and ``coefficients`` is ``K⁻¹ Y``. A fold's
    errors are its block of the first, inverted, times its rows of the second.
    """
    errors = coefficients / np.diag(inverse)[:, None]
    numbers, sizes = np.unique(folds, return_counts=True)
    for number in numbers[sizes > 1]:
        rows = np.flatnonzero(folds == number)
        errors[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], coefficients[rows])
    return errors


def closest_outside(gram: Array, folds: Array) -> Array:
    """Return each row's largest kernel with a row of another fold, or else 0."""
    return np.asarray(gram.max(axis=1, where=folds[:, None] != folds, initial=0))


def normal_equations(
    design: Callable[[slice], Array], targets: Array, weights: Array
) -> Array:
    """Return ``Dᵀ W [D, targets]``, which add up over sets of rows.

    ``design`` returns a new array of some rows of D, which is never held whole.
    """

    def products(start: int) -> Array:
        rows = slice(start, start + NORMAL_ROWS)
        roots, block = np.sqrt(weights[rows, None]), design(rows)
        block *= roots
        return np.hstack([block.T @ block, block.T @ (roots * targets[rows])])

    def lane_sum(lane: slice) -> Array:
        return reduce(np.add, map(products, starts[lane.start :: N_LANES]))

    starts = range(0, len(targets), NORMAL_ROWS)
    return reduce(np.add, run_blocks(lane_sum, min(N_LANES, len(starts)), 1))


def solve_normal_equations(equations: Array, penalty: Array) -> Array:
    """Minimise ``Σ w |target − D A|² + tr(Aᵀ penalty A)`` over ``A``."""
    squares, moments = np.hsplit(equations, [len(penalty)])
    normal = squares + penalty
    normal.flat[:: len(normal) + 1] += JITTER
    return np.asarray(cho_solve(cho_factor(normal), moments))
