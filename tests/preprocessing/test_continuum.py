from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Pixels, Scene
from skhsi.preprocessing import ContinuumRemoval
from skhsi.utils.continuum import remove_continuum

RNG = np.random.default_rng(0)
WAVELENGTHS = np.sort(RNG.uniform(400, 2500, 40))
SPECTRA = RNG.random((30, 40)) + 0.1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_equals_spectral_in_any_band_order(dtype):
    expected = pytest.importorskip("spectral").remove_continuum(SPECTRA, WAVELENGTHS)
    order = np.random.default_rng(1).permutation(40)
    X = SPECTRA[:, order].astype(dtype)
    result = ContinuumRemoval(WAVELENGTHS[order]).fit_transform(X)
    assert result.dtype == dtype
    assert_allclose(result, expected[:, order], rtol=100 * np.finfo(dtype).eps)


def test_a_scene_supplies_the_wavelengths():
    pixels = Scene(SPECTRA.reshape(5, 6, 40), wavelengths=WAVELENGTHS).pixels()
    result = ContinuumRemoval().fit_transform(pixels)
    assert isinstance(result, Pixels)
    assert_array_equal(result, ContinuumRemoval(WAVELENGTHS).fit_transform(SPECTRA))
    with pytest.raises(ValueError, match="differs"):
        ContinuumRemoval(WAVELENGTHS + 5).fit(pixels)


def test_dropped_bands_leave_a_gap_without_wavelengths():
    pixels = Scene([[[1, 2, np.nan, np.nan, 5]]]).pixels()
    assert_allclose(ContinuumRemoval().fit_transform(pixels), 1)


def test_black_negative_and_repeated_bands():
    X = [[0, 0, 0, 0], [-0.01, 0.2, 0.4, 0.4], [1, 0.5, 1, -0.01]]
    result = ContinuumRemoval([400, 500, 500, 600]).fit_transform(X)
    assert_allclose(result, [[1, 1, 1, 1], [1, 0.5, 1, 1], [1, 0.5, 1, 1]])


@given(st.integers(1, 40), st.integers(0, 1000))
def test_hull_is_the_highest_chord_despite_repeats_and_gaps(n_bands, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(20, size=n_bands), rng.integers(1, 9, n_bands).astype(float)
    y[rng.random(n_bands) < 0.2] = np.nan
    points = [(a, b) for a, b in zip(x, y, strict=True) if b > 0]
    expected = np.full(n_bands, np.nan)
    for band in np.flatnonzero(y > 0):
        expected[band] = y[band] / max(
            b + (d - b) * (x[band] - a) / max(c - a, 1)
            for (a, b), (c, d) in product(points, points)
            if a <= x[band] <= c
        )
    assert_allclose(remove_continuum(y[None], x)[0], expected)
