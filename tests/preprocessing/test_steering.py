from itertools import product
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhsi import Scene
from skhsi.datasets import make_corner_scene
from skhsi.metrics import endmember_sad, spectral_angle
from skhsi.preprocessing import MNF, SPP, SSPP, _cluster_purity
from skhsi.preprocessing._neighbourhoods import heterogeneity
from skhsi.unmixing import MVCNMF, NFINDR

both = pytest.mark.parametrize("cls", [SPP, SSPP])


@pytest.fixture(scope="module")
def data():
    return make_corner_scene(shape=(40, 40), n_bands=30, snr=35, random_state=0)


@pytest.fixture
def holed():
    rng = np.random.default_rng(0)
    cube, mask = rng.uniform(size=(9, 12, 5)), rng.uniform(size=(9, 12)) > 0.25
    return np.where(mask[..., None], cube, np.nan), mask


def test_spp_is_equations_1_to_3(holed):
    cube, mask = holed
    pixels = Scene(cube).pixels()
    mean, expected = cube[mask].mean(axis=0), []
    for row, col in pixels.coords:
        near = [
            (r, c) for r, c in pixels.coords if 0 < max(abs(r - row), abs(c - col)) <= 2
        ]
        weights = [1 / ((r - row) ** 2 + (c - col) ** 2) for r, c in near]
        alpha = np.average(
            [spectral_angle(cube[row, col], cube[n]) for n in near], weights=weights
        )
        expected.append((cube[row, col] - mean) / (1 + np.sqrt(alpha)) ** 2 + mean)
    assert_allclose(SPP().fit_transform(pixels).guidance, expected)
    assert_allclose(SPP(output="shifted").fit_transform(pixels), expected)


def test_heterogeneity_is_the_distance_from_a_masked_gaussian_filter(holed):
    cube, mask = holed
    expected = 0
    for sigma in (1.0, 2.0):
        options = {"sigma": (sigma, sigma, 0), "mode": "constant", "truncate": 3}
        smooth = gaussian_filter(np.nan_to_num(cube), **options)
        smooth /= gaussian_filter(mask[..., None] * 1.0, **options)
        expected += np.sqrt(((cube - smooth) ** 2).mean(axis=2)) / 2
    assert_allclose(heterogeneity(cube, mask, (1.0, 2.0))[mask, 0], expected[mask])


@both
def test_values_are_kept_and_the_hint_travels(cls, data):
    pixels = data.scene.pixels()
    assert_array_equal(cls().fit_transform(pixels), pixels)
    chain = make_pipeline(cls(), MVCNMF(5, random_state=0)).fit(pixels)
    assert chain[-1].guided_
    assert chain.inverse_transform(chain.transform(pixels)).shape == pixels.shape
    assert make_pipeline(cls(), MNF(6), NFINDR(5)).fit(pixels)[-1].guided_
    foreign = make_pipeline(cls(), FunctionTransformer(np.asarray), NFINDR(5)).fit(
        pixels
    )
    assert not foreign[-1].guided_
    assert_array_equal(foreign[-1].endmembers_, NFINDR(5).fit(pixels).endmembers_)


@both
def test_steers_the_search_away_from_a_lone_outlier(cls, data):
    cube = data.scene.cube.copy()
    cube[10, 25, :12] *= 2
    pixels = Scene(cube).pixels()
    assert 425 in NFINDR(5).fit(pixels).indices_
    steered = make_pipeline(cls(), NFINDR(5)).fit(pixels)[-1]
    assert 425 not in steered.indices_
    assert_array_equal(steered.endmembers_, pixels[steered.indices_])
    assert endmember_sad(data.endmembers, steered.endmembers_) < 0.05


def test_candidates_of_a_search_share_the_clusters_of_their_rows(data, monkeypatch):
    k_means = Mock(wraps=_cluster_purity._k_means)
    monkeypatch.setattr(_cluster_purity, "_k_means", k_means)
    pixels = Scene(data.scene.cube + 1).pixels()
    for rho1 in (0.3, 0.9):
        SSPP(rho1).fit(pixels[::2])
    assert k_means.call_count == 1
    SSPP().fit(pixels[1::2])
    SSPP(random_state=1).fit(pixels[::2])
    assert k_means.call_count == 3


def test_rho_is_the_fraction_kept(data):
    pixels = data.scene.pixels()[::2]
    for rho1, rho2 in [(1, 1), (0.4, 1), (1, 0.2)]:
        kept = SSPP(rho1, rho2).fit_transform(pixels).guidance
        assert kept.mean() == pytest.approx(rho1 * rho2, abs=0.015)


def test_candidates_are_the_intersection_and_ignore_the_batch(data):
    pixels = data.scene.pixels()
    model = SSPP(0.7, 0.5).fit(pixels)
    homogeneous, pure = (
        SSPP(*rho).fit_transform(pixels).guidance for rho in [(0.7, 1), (1, 0.5)]
    )
    assert_array_equal(model.transform(pixels).guidance, homogeneous & pure)
    assert_array_equal(
        model.transform(pixels[5::9]).guidance, (homogeneous & pure)[5::9]
    )


@pytest.mark.parametrize(("rho1", "rho2"), list(product([1e-6, 0.01], repeat=2)))
def test_enough_candidates_remain(data, rho1, rho2):
    assert (
        50 <= SSPP(rho1, rho2).fit_transform(data.scene.pixels()).guidance.sum() < 150
    )
