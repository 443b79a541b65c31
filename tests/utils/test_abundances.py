import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from skhsi.datasets import fetch_usgs_library
from skhsi.utils.abundances import AbundanceSolver, NonnegativeSolver
from skhsi.utils.faces import MAX_VARIABLES
from skhsi.utils.projection import project


def mixtures(rng, endmembers, n_pixels=300, noise=0.03):
    clean = rng.dirichlet(np.full(len(endmembers), 0.3), n_pixels) @ endmembers
    return rng.normal(clean, noise)


def optimality_gap(spectra, endmembers, abundances, sum_to_one):
    """The worst violation of the KKT conditions, relative to the problem's scale."""
    assert abundances.min() >= 0
    gradient = (abundances @ endmembers - spectra) @ endmembers.T
    if sum_to_one:
        assert_allclose(abundances.sum(axis=1), 1, atol=1e-9)
        gradient -= (gradient * abundances).sum(axis=1, keepdims=True)
    worst = max(-gradient.min(), np.abs(gradient[abundances > 0]).max(initial=0))
    return worst / (endmembers**2).sum(axis=1).max()


@pytest.mark.parametrize("constraint", ["full", "nonnegative"])
@given(st.integers(1, 25), st.integers(1, 40), st.integers(0, 999), st.integers(-6, 6))
def test_solutions_are_optimal(constraint, n_endmembers, n_bands, seed, exponent):
    rng = np.random.default_rng(seed)
    endmembers = rng.uniform(size=(n_endmembers, n_bands))
    spectra = mixtures(rng, endmembers) * 10.0**exponent
    endmembers *= 10.0**exponent
    abundances = AbundanceSolver(endmembers, constraint)(spectra)
    assert optimality_gap(spectra, endmembers, abundances, constraint == "full") < 1e-8


@pytest.mark.parametrize("n_endmembers", [4, 19, 60])
def test_optimal_on_nearly_collinear_minerals(data_home, n_endmembers):
    library = fetch_usgs_library(data_home=data_home, download=False).library
    rng = np.random.default_rng(0)
    endmembers = library.spectra[rng.choice(len(library), n_endmembers, replace=False)]
    endmembers = endmembers.astype(float)
    spectra = mixtures(rng, endmembers, 3000, noise=0.01)
    abundances = AbundanceSolver(endmembers)(spectra)
    assert optimality_gap(spectra, endmembers, abundances, True) < 1e-10


@pytest.mark.parametrize("constraint", ["full", "nonnegative"])
@pytest.mark.parametrize("extra", ["zero", "shade", "duplicate", "mixture", "brighter"])
def test_degenerate_endmembers(constraint, extra):
    rng = np.random.default_rng(0)
    base = rng.uniform(size=(3, 30))
    added = {
        "zero": np.zeros(30),
        "shade": np.full(30, 1e-9),
        "duplicate": base[0],
        "mixture": base.mean(axis=0),
        "brighter": 2 * base[1],
    }[extra]
    endmembers = np.vstack([base, added])
    spectra = np.vstack([mixtures(rng, endmembers), np.zeros(30)])
    abundances = AbundanceSolver(endmembers, constraint)(spectra)
    assert optimality_gap(spectra, endmembers, abundances, constraint == "full") < 1e-8


def test_other_constraints_against_direct_solutions():
    rng = np.random.default_rng(0)
    endmembers = rng.uniform(size=(5, 20))
    spectra = mixtures(rng, endmembers, 50, noise=0.2)

    def solve(constraint):
        return AbundanceSolver(endmembers, constraint)(spectra)

    assert_allclose(solve("none"), np.linalg.lstsq(endmembers.T, spectra.T, None)[0].T)
    bordered = np.block([[endmembers @ endmembers.T, np.ones((5, 1))], [np.ones(5), 0]])
    right = np.vstack([endmembers @ spectra.T, np.ones(50)])
    assert_allclose(solve("sum_to_one"), np.linalg.solve(bordered, right)[:5].T)
    weights = np.array([nnls(endmembers.T, x)[0] for x in spectra])
    assert (weights == 0).any()
    assert_allclose(solve("nonnegative"), weights, atol=1e-10)
    assert_allclose(solve("scaled"), weights / weights.sum(axis=1)[:, None], atol=1e-10)


@pytest.mark.parametrize("size", [6, MAX_VARIABLES + 1])
def test_guesses_and_ridges_keep_the_solution_exact(size):
    rng = np.random.default_rng(0)
    endmembers = rng.uniform(size=(size, 20))
    gram, linear = endmembers @ endmembers.T, mixtures(rng, endmembers) @ endmembers.T
    solver = NonnegativeSolver(gram, sum_to_one=True)
    guess = solver(linear)[::-1]
    assert_allclose(solver(linear, guess), solver(linear), atol=1e-12)
    ridged = NonnegativeSolver(gram + 0.5 * np.eye(size), sum_to_one=True)(linear)
    assert_allclose(
        solver.with_ridges(linear, np.full(300, 0.5), guess), ridged, atol=1e-12
    )


@pytest.mark.parametrize("sum_to_one", [False, True])
def test_the_table_of_faces_agrees_with_a_factor_for_each_row(sum_to_one):
    rng = np.random.default_rng(0)
    endmembers = rng.uniform(size=(6, 20))
    linear = mixtures(rng, endmembers, 60, noise=0.2) @ endmembers.T
    solver = NonnegativeSolver(endmembers @ endmembers.T, sum_to_one)
    by_table = solver(linear)
    assert 0.1 < np.mean(by_table == 0) < 0.9
    solver.maps[1:] = (
        np.nan
    )  # No row outside the simplex settles, so all are handed on.
    assert_allclose(by_table, solver(linear), atol=1e-10)
    solver.maps = None
    assert_allclose(by_table, solver(linear), atol=1e-10)


@given(st.integers(1, 9), st.integers(0, 15), st.sampled_from(["f4", "f8"]))
def test_projection_is_a_matrix_product(n_rows, n_axes, dtype):
    rng = np.random.default_rng(0)
    rows, axes = (
        rng.normal(size=(n_rows, 37)).astype(dtype),
        rng.normal(size=(n_axes, 37)),
    )
    assert_allclose(project(rows, axes), rows.astype(float) @ axes.T, atol=1e-12)
