import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from skhsi.datasets import fetch_samson, make_mixed_scene
from skhsi.unmixing import MVCNMF, VCA, HySime, VirtualDimensionality


@pytest.mark.parametrize("count", [3, 5, 8])
@pytest.mark.parametrize("snr", [40, None])
@pytest.mark.parametrize("shape", [(25, 25), (100, 100)])
def test_hysime_finds_the_true_count(count, snr, shape):
    data = make_mixed_scene(count, shape=shape, snr=snr, random_state=count)
    assert HySime().fit(data.scene.pixels()).n_endmembers_ == count


def test_noise_is_the_residual_of_regression_on_the_other_bands():
    X = np.asarray(make_mixed_scene(3, n_bands=12, random_state=0).scene.pixels())
    others = np.delete(X, 4, axis=1)
    residual = X[:, 4] - others @ np.linalg.lstsq(others, X[:, 4], None)[0]
    assert_allclose(HySime().fit(X).noise_variance_[4], np.mean(residual**2), 1e-5)


@pytest.mark.parametrize("whiten", [False, True])
def test_virtual_dimensionality_is_the_literal_test(whiten):
    rng = np.random.default_rng(0)
    X = rng.dirichlet([9, 4, 2, 1], 5000) @ np.eye(4, 20)
    X = rng.normal(X, np.linspace(0.002, 0.05, 20))
    Y = X * np.sqrt(np.diag(np.linalg.inv(np.cov(X.T)))) if whiten else X
    r, k = np.linalg.eigvalsh(Y.T @ Y / 5000), np.linalg.eigvalsh(np.cov(Y.T, ddof=0))
    expected = np.sum(r - k > norm.isf(1e-3) * np.sqrt(2 * (r**2 + k**2) / 5000))
    assert expected > 1
    assert VirtualDimensionality(1e-3, whiten).fit(X).n_endmembers_ == expected


@pytest.mark.parametrize("cls", [VCA, MVCNMF])
def test_unmixers_estimate_a_missing_count(cls):
    pixels = make_mixed_scene(4, shape=(50, 50), snr=40, random_state=0).scene.pixels()
    assert len(cls(random_state=0).fit(pixels).endmembers_) == 4


def test_an_unmixer_passes_over_a_count_that_took_noise_for_signal(data_home):
    pixels = fetch_samson(data_home=data_home, download=False).scene.pixels()
    assert HySime().fit(pixels).n_endmembers_ > 50
    assert VCA(random_state=0).fit(pixels).n_endmembers_ == 3
