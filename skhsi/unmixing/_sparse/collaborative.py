"""Non-negative least squares with an L2,1 penalty across pixels.

A column's root mean square is the least value of ``(mean(a²)/ρ + ρ)/2`` over ρ > 0.
So the penalty is a ridge ``lam/ρ`` on each endmember, under which the pixels are
independent, and only the few levels ρ are shared. The objective is convex in them.

An endmember's pull on a pixel is its product with the residual, over ``lam``, where
that is positive: the dual variable. Its demand is the mean of the squared pulls, and
the objective's slope along its level is ``lam (1 − demand) / 2``.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skhsi.unmixing._sparse.active_set import solve_sparse
from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel
from skhsi.utils.threads import run_blocks

TOLERANCE = 1e-6
MAX_ITERATIONS = 200
# How many unused endmembers join a Newton step, and how many join a whole descent.
N_ENTERING = 16
N_SHORTLISTED = 64
# An endmember enters at a level too low to matter, where its curvature is defined.
ENTRY_LEVEL = 1e-7
# Most steps are taken on every eighth pixel, or every sixty-fourth.
THINNING = 8
MIN_THINNED = 64
BLOCK = 256


def fit_levels(spectra: Array, library: Array, lam: float) -> Array:
    """Return each library spectrum's optimal root-mean-square abundance."""
    levels, _, has_converged = _fit(spectra, library, library @ library.T, lam)
    if not has_converged:
        warnings.warn(
            f"The choice of spectra did not converge in {MAX_ITERATIONS} steps, so "
            "support_ may be inexact. Raise lam, or remove near-duplicate spectra.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return levels


def _fit(
    spectra: Array, library: Array, gram: Array, lam: float
) -> tuple[Array, Array, bool]:
    """Return the levels, the demand for each endmember, and whether they converged.

    The descent sees a shortlist, which grows until nothing outside it is wanted. So
    no table of all the pixels by all the library is ever held.
    """
    if len(spectra) >= THINNING * MIN_THINNED:
        levels, demand, _ = _fit(spectra[::THINNING], library, gram, lam)
    else:
        alone = solve_sparse(gram, spectra @ library.T - lam)
        levels = np.sqrt(np.mean(alone**2, axis=0))
        demand = _demand(spectra, library, levels, lam)
    is_listed = levels > 0
    while True:
        most_wanted = np.argsort(np.where(is_listed, np.inf, -demand))
        is_listed[most_wanted[:N_SHORTLISTED]] = True
        levels[is_listed], has_converged = _descend(
            gram[np.ix_(is_listed, is_listed)],
            spectra @ library[is_listed].T,
            levels[is_listed],
            lam,
        )
        demand = _demand(spectra, library, levels, lam)
        if demand[~is_listed].max(initial=0) < 1 + TOLERANCE:
            return levels, demand, has_converged


def _demand(spectra: Array, library: Array, levels: Array, lam: float) -> Array:
    """Return the mean squared pull of the residuals on each endmember."""
    used = library[levels > 0]
    cross, gram = used @ library.T, used @ used.T

    def total(block: slice) -> Array:
        products = spectra[block] @ library.T
        linear = products[:, levels > 0]
        products -= _solve_at_levels(gram, linear, levels[levels > 0], lam) @ cross
        pulls = np.maximum(products, 0, out=products)
        return np.einsum("ij,ij->j", pulls, pulls)

    totals = run_blocks(total, len(spectra), BLOCK)
    return np.sum(totals, axis=0) / (len(spectra) * lam**2)


def _descend(
    gram: Array, products: Array, levels: Array, lam: float
) -> tuple[Array, bool]:
    """Return the optimal levels, and whether the steps sufficed.

    ``products`` holds the pixels' dot products with the endmembers. The steps are
    Newton's, kept non-negative, on the endmembers in use and the most wanted others.
    """
    state = _evaluate(gram, products, levels, lam)
    for _ in range(MAX_ITERATIONS):
        # At the optimum the demand is 1 for an endmember in use, and less otherwise.
        excess = state.demand - 1
        if np.where(levels > 0, np.abs(excess), excess).max() < TOLERANCE:
            return levels, True
        wanted = np.argsort(-np.where(levels > 0, np.inf, excess))
        wanted = wanted[: np.count_nonzero(levels) + N_ENTERING]
        working = np.sort(wanted[(levels[wanted] > 0) | (excess[wanted] > 0)])
        step = np.zeros_like(levels)
        step[working] = _newton_step(gram, state, levels, lam, working)
        slope = -lam / 2 * excess @ step
        for length in 0.5 ** np.arange(30):
            trial = _evaluate(gram, products, levels + length * step, lam)
            rounding = 1e-13 * abs(state.objective)
            if trial.objective <= state.objective + 1e-4 * length * slope + rounding:
                break
        else:  # Only rounding is left to gain.
            return levels, True
        levels, state = levels + length * step, trial
    return levels, False


@dataclass(frozen=True)
class _State:
    objective: float
    pulls: Array
    demand: Array


def _evaluate(gram: Array, products: Array, levels: Array, lam: float) -> _State:
    used = np.flatnonzero(levels)
    rows, block_gram = gram[used], gram[np.ix_(used, used)]
    pulls = np.empty(products.shape)

    def solve(block: slice) -> float:
        linear = products[block][:, used]
        abundances = _solve_at_levels(block_gram, linear, levels[used], lam)
        pulls[block] = np.maximum(products[block] - abundances @ rows, 0) / lam
        return float(np.vdot(abundances, linear))

    explained = sum(run_blocks(solve, len(products), BLOCK)) / len(products)
    demand = np.einsum("ij,ij->j", pulls, pulls) / len(pulls)
    return _State((lam * levels.sum() - explained) / 2, pulls, demand)


def _solve_at_levels(gram: Array, products: Array, levels: Array, lam: float) -> Array:
    """Return the abundances that minimise ``½‖x − a E‖² + ½ lam Σ a²/ρ``, a ≥ 0."""
    root = np.sqrt(levels)
    scaled = gram * root * root[:, None] + lam * np.eye(len(gram))
    return solve_sparse(scaled, products * root) * root


def _newton_step(
    gram: Array, state: _State, levels: Array, lam: float, working: Array
) -> Array:
    gram, levels = gram[np.ix_(working, working)], levels[working]
    demand = state.demand[working]
    root = np.sqrt(np.maximum(levels, ENTRY_LEVEL * lam / gram.diagonal()))
    scaled = gram * root * root[:, None] / lam + np.eye(len(gram))

    def curvature(block: slice) -> Array:
        total = np.zeros_like(scaled)
        _add_curvature(scaled, state.pulls[block].take(working, axis=1), total)
        return total

    hessian = sum(run_blocks(curvature, len(state.pulls), BLOCK)) / len(state.pulls)
    hessian = hessian / root / root[:, None]
    hessian += np.diag(1e-9 * hessian.diagonal() + 1e-12 / root.max() ** 2)
    target = solve_sparse(hessian, (hessian @ levels + (demand - 1) / 2)[None])[0]
    return target - levels


@kernel
def _add_curvature(matrix: Array, pulls: Array, total: Array) -> None:
    """Add ``w wᵀ ∘ (I − matrix⁻¹)`` over the support of each row w of ``pulls``."""
    size = len(matrix)
    members, work = np.empty(size, np.uint64), np.empty((size, size))
    pivot_row = np.empty(size)
    for row in range(len(pulls)):
        count = np.uint64(0)
        for i in range(size):
            members[count] = i
            count += np.uint64(pulls[row, i] > 0)
        for i in range(count):
            for j in range(count):
                work[i, j] = matrix[members[i], members[j]]
        # Gauss-Jordan inversion in place; a definite matrix needs no pivoting.
        for k in range(count):
            inverse = 1 / work[k, k]
            work[k, k] = 1.0
            for j in range(count):
                pivot_row[j] = work[k, j] * inverse
            for i in range(count):
                multiple, work[i, k] = work[i, k], 0.0
                for j in range(count):
                    work[i, j] -= multiple * pivot_row[j]
            for j in range(count):
                work[k, j] = pivot_row[j]
        for i in range(count):
            work[i, i] -= 1
            for j in range(count):
                weight = pulls[row, members[i]] * pulls[row, members[j]]
                total[members[i], members[j]] -= weight * work[i, j]
