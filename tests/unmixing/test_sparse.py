import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from skhsi.datasets import fetch_dc1
from skhsi.unmixing import SparseUnmixer
from skhsi.unmixing._sparse import active_set, collaborative
from skhsi.unmixing._sparse.collaborative import fit_levels


def problem(n_spectra, n_bands, n_pixels=40, seed=0):
    rng = np.random.default_rng(seed)
    library = rng.random((n_spectra, n_bands))
    mixed = rng.dirichlet(np.ones(n_spectra)[:3], n_pixels) @ library[:3]
    return library, mixed + rng.normal(0, 0.02, mixed.shape)


@given(
    st.integers(1, 60),
    st.integers(1, 30),
    st.sampled_from([0, 1e-6, 1e-3, 0.1]),
    st.integers(0, 1000),
)
def test_l1_is_optimal_even_with_repeats_and_few_bands(n_spectra, n_bands, lam, seed):
    library, X = problem(n_spectra, n_bands, seed=seed)
    library = np.vstack([library, library[:2], 2 * library[-1], np.zeros(n_bands)])
    unmixer = SparseUnmixer(library, lam).fit(X)
    abundances = unmixer.abundances_
    gradient = (abundances @ library - X) @ library.T + unmixer.alpha_
    assert abundances.min() >= 0
    assert abundances.any()
    assert gradient.min() > -1e-8
    assert_allclose(gradient[abundances > 0], 0, atol=1e-8)


@pytest.mark.parametrize(
    ("n_spectra", "n_bands", "n_pixels"),
    [(12, 20, 30), (30, 4, 600), (8, 10, 1), (400, 12, 600)],
)
@pytest.mark.parametrize("lam", [0.003, 0.3])
def test_l21_levels_meet_the_optimality_conditions(n_spectra, n_bands, n_pixels, lam):
    library, X = problem(n_spectra, n_bands, n_pixels)
    library[-1] = library[0]
    levels = fit_levels(X, library, lam)
    used = levels > 0
    design = np.vstack([library[used].T, np.diag(np.sqrt(lam / levels[used]))])
    found = np.array([nnls(design, np.pad(x, (0, used.sum())))[0] for x in X])
    assert 0 < used.sum() < n_spectra
    assert_allclose(np.sqrt(np.mean(found**2, axis=0)), levels[used], rtol=1e-5)
    pulls = np.maximum((X - found @ library[used]) @ library.T, 0)
    assert np.sqrt(np.mean(pulls**2, axis=0)).max() <= lam * (1 + 1e-5)


def test_l21_chooses_once_for_all_pixels():
    library, X = problem(80, 50, 200)
    unmixer = SparseUnmixer(library, penalty="l21").fit(X)
    assert unmixer.support_[:3].all()
    assert unmixer.support_.sum() <= 5
    assert not unmixer.transform(library)[:, ~unmixer.support_].any()
    assert_allclose(unmixer.transform(X[7:9]), unmixer.abundances_[7:9], atol=1e-12)
    scaled = SparseUnmixer(library * 1e4, penalty="l21").fit(np.vstack([X, X]) * 1e4)
    assert_allclose(scaled.abundances_[:200], unmixer.abundances_, atol=1e-9)


@pytest.mark.parametrize("penalty", ["l1", "l21"])
def test_score_prefers_a_moderate_penalty(penalty):
    library, X = problem(80, 50, 200)
    low, middle, high = (
        SparseUnmixer(library, lam, penalty).fit(X).score(X) for lam in (0, 2e-3, 9)
    )
    assert middle > max(low, high)


def test_a_shortlist_that_starts_too_short_ends_at_the_same_levels(monkeypatch):
    library, X = problem(80, 50, 600)
    X[1::100] = library[10:16]  # Rare spectra, in rows that the first steps skip.
    expected = fit_levels(X, library, 0.02)
    assert expected[10:16].all()
    monkeypatch.setattr(collaborative, "N_SHORTLISTED", 1)
    assert_allclose(fit_levels(X, library, 0.02), expected, atol=1e-6)


@pytest.mark.parametrize("penalty", ["l1", "l21"])
def test_fit_never_holds_dense_abundances(penalty):
    library, X = problem(500, 8, 30_000)
    SparseUnmixer(library, penalty=penalty).fit(X[:9])  # Compiles the kernels.
    tracemalloc.start()
    with threadpool_limits(1):
        unmixer = SparseUnmixer(library, penalty=penalty).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * 8 * len(X) * len(library)
    kept = unmixer.sparse_abundances_[::97].toarray()
    assert_allclose(kept, unmixer.transform(X[::97]), atol=1e-9)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(active_set, "STEPS_PER_VARIABLE"), (collaborative, "MAX_ITERATIONS")],
)
def test_a_solver_that_runs_out_of_steps_warns(monkeypatch, module, limit):
    library, X = problem(3, 20)
    monkeypatch.setattr(module, limit, 1)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        SparseUnmixer(library, penalty="l21").fit(X)


def test_dc1(data_home):
    data = fetch_dc1(snr=30, random_state=0, data_home=data_home, download=False)
    abundances = SparseUnmixer(data.library, penalty="l21").fit_transform(
        data.scene.pixels()
    )
    assert set(abundances.sum(axis=0).argsort()[-5:]) == set(data.support)
