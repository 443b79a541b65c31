import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn.neighbors import NearestCentroid

from skhsi import Scene
from skhsi.datasets import (
    add_noise,
    make_corner_scene,
    make_field_scene,
    make_mixed_scene,
)
from skhsi.datasets._layouts import _onto_capped_simplex
from skhsi.library import SpectralLibrary

every_simulator = pytest.mark.parametrize(
    "make", [make_corner_scene, make_mixed_scene, make_field_scene]
)


def decibels(clean, noisy):
    return 10 * np.log10(np.nansum(clean**2) / np.nansum((noisy - clean) ** 2))


@every_simulator
def test_the_scene_is_the_truth_plus_noise_of_the_stated_power(make):
    clean = make(shape=(30, 41), snr=None, random_state=3)
    noisy = make(shape=(30, 41), snr=25, random_state=3)
    mixture = np.einsum("rcp,pb->rcb", noisy.abundances, noisy.endmembers)
    np.testing.assert_allclose(clean.scene.cube, mixture)
    assert decibels(mixture, noisy.scene.cube) == pytest.approx(25, abs=0.1)
    assert noisy.abundances.min() >= 0
    np.testing.assert_allclose(noisy.abundances.sum(axis=2), 1)


@every_simulator
def test_the_seed_decides_the_scene(make):
    first, again, other = (
        make(shape=(9, 8), n_bands=7, dtype="f4", random_state=seed).scene.cube
        for seed in (0, 0, 1)
    )
    assert (first.shape, first.dtype) == ((9, 8, 7), np.float32)
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@every_simulator
def test_given_spectra_are_used_with_their_names_and_bands(make):
    spectra = np.random.default_rng(0).uniform(size=(5, 4))
    wavelengths = [500, 600, 700, 800]
    library = SpectralLibrary(spectra, names=list("abcde"), wavelengths=wavelengths)
    data = make(endmembers=library, shape=(12, 12), random_state=0)
    np.testing.assert_array_equal(data.endmembers, spectra)
    assert data.scene.wavelengths.tolist() == wavelengths
    assert data.endmember_names == list("abcde")
    plain = make(endmembers=spectra, shape=(12, 12), random_state=0)
    np.testing.assert_array_equal(plain.scene.cube, data.scene.cube)


@pytest.mark.parametrize("count", [2, 8, 19])
def test_generated_spectra_are_distinct_reflectances(count):
    spectra = make_mixed_scene(count, shape=(5, 5), random_state=count).endmembers
    assert 0 < spectra.min() < spectra.max() < 1
    assert np.linalg.cond(spectra) < 500


@pytest.mark.parametrize("shape", [(3, 3), (20, 20), (21, 50), (4, 3)])
def test_corners_and_centre_are_pure(shape):
    maps = make_corner_scene(shape=shape, n_bands=6).abundances
    rows, cols = [0, 0, -1, -1, shape[0] // 2], [0, -1, 0, -1, shape[1] // 2]
    np.testing.assert_allclose(maps[rows, cols], np.eye(5), atol=1e-12)
    assert (np.diff(maps[0, :, 0]) <= 1e-12).all()


@given(
    shape=st.tuples(st.integers(1, 20), st.integers(9, 20)),
    count=st.integers(2, 9),
    ceiling=st.sampled_from([0.5, 0.8, 1.0]),
    smoothness=st.sampled_from([0, 1, 4]),
    seed=st.integers(0, 99),
)
def test_every_material_reaches_the_ceiling(shape, count, ceiling, smoothness, seed):
    maps = make_mixed_scene(
        count,
        shape=shape,
        n_bands=3,
        max_abundance=ceiling,
        smoothness=smoothness,
        random_state=seed,
    ).abundances
    assert maps.max(axis=(0, 1)).tolist() == [ceiling] * count
    np.testing.assert_allclose(maps.sum(axis=2), 1)


def test_abundances_are_smooth():
    maps = make_mixed_scene(shape=(40, 40), n_bands=3, random_state=0).abundances
    assert np.corrcoef(maps[1:].ravel(), maps[:-1].ravel())[0, 1] > 0.9


@pytest.mark.parametrize("ceiling", [0.25, 0.6, 1])
def test_the_capped_projection_agrees_with_root_finding(ceiling):
    scores = np.random.default_rng(0).normal(size=(40, 5))
    for row, shares in zip(scores, _onto_capped_simplex(scores, ceiling), strict=True):
        shift = brentq(lambda t, x=row: np.clip(x - t, 0, ceiling).sum() - 1, -9, 9)
        np.testing.assert_allclose(shares, np.clip(row - shift, 0, ceiling), atol=1e-9)


@pytest.mark.parametrize("shape", [(1, 6), (6, 1), (3, 3), (40, 30)])
def test_every_class_has_a_field(shape):
    data = make_field_scene(6, shape=shape, n_bands=3, random_state=0)
    assert np.unique(data.labels[data.labels > 0]).tolist() == data.classes.tolist()
    assert len(data.class_names) == 6


def test_variability_makes_the_classes_overlap():
    scores = []
    for variability in 0, 0.3, 1:
        data = make_field_scene(shape=(40, 40), variability=variability, random_state=0)
        X, y = data.scene.labelled(data.labels)
        scores.append(NearestCentroid().fit(X, y).score(X, y))
    assert 1 == scores[0] > scores[1] > scores[2]


@pytest.mark.parametrize(
    ("make", "options", "cause"),
    [
        (make_corner_scene, {"endmembers": np.ones((20, 5))}, "transpose"),
        (make_corner_scene, {"shape": (2, 9)}, "rows"),
        (make_mixed_scene, {"shape": (9, 9, 9)}, "n_bands"),
        (make_mixed_scene, {"max_abundance": 0.2}, "max_abundance"),
        (make_mixed_scene, {"n_endmembers": 1}, "n_endmembers"),
        (make_mixed_scene, {"endmembers": [[1, np.nan], [1, 2]]}, "NaN"),
        (make_field_scene, {"shape": (2, 2)}, "cannot hold 6"),
        (make_field_scene, {"snr": np.nan}, "snr"),
    ],
)
def test_bad_parameters_are_named(make, options, cause):
    with pytest.raises(ValueError, match=cause):
        make(**options)


def test_noise_ignores_masked_pixels_and_keeps_the_bands():
    cube = np.full((60, 50, 20), 3000, np.int16)
    cube[:30] = -9999
    scene = Scene(cube, nodata=-9999, wavelengths=np.arange(500, 700, 10))
    noisy = add_noise(scene, 10, random_state=0)
    assert decibels(scene.cube, noisy.cube) == pytest.approx(10, abs=0.1)
    np.testing.assert_array_equal(noisy.mask, scene.mask)
    np.testing.assert_array_equal(noisy.wavelengths, scene.wavelengths)


def test_noise_leaves_its_input_alone():
    clean = np.ones((500, 30), np.float32, order="F")
    noisy = add_noise(clean, 0, random_state=0)
    assert noisy.dtype == np.float32
    assert noisy.std() == pytest.approx(1, abs=0.03)
    assert (clean == 1).all()


def test_a_noisy_scene_keeps_its_place_and_its_bands_positions():
    cube = np.random.default_rng(0).uniform(1, 2, (4, 5, 6))
    clean = Scene(cube, crs=32633, transform=(30, 0, 0, 0, -30, 0)).drop_bands([2])
    noisy = add_noise(clean, 20, random_state=0)
    assert (noisy.crs, noisy.transform) == (clean.crs, clean.transform)
    assert noisy.band_indices.tolist() == [0, 1, 3, 4, 5]
