import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skhsi import Scene
from skhsi.preprocessing import DTRF
from skhsi.utils.domain_transform import domain_transform

SCALES = [(30, 0.3), (115, 0.6), (200, 0.9)]


def literal_filter(band, guide, mask, sigma_spatial, sigma_range):
    image = np.where(mask, band, 0)
    for i in 1, 2, 3:
        sigma = sigma_spatial * np.sqrt(3) * 2 ** (3 - i) / np.sqrt(63)
        for _ in "rows", "columns":
            steps = np.linalg.norm(np.diff(guide, axis=1), axis=2)
            distances = 1 + sigma_spatial / sigma_range * steps
            w = np.exp(-np.sqrt(2) * distances / sigma) * (mask[:, 1:] & mask[:, :-1])
            for n in range(1, image.shape[1]):
                image[:, n] += w[:, n - 1] * (image[:, n - 1] - image[:, n])
            for n in range(image.shape[1] - 2, -1, -1):
                image[:, n] += w[:, n] * (image[:, n + 1] - image[:, n])
            image, guide, mask = image.T, guide.swapaxes(0, 1), mask.T
    return image


sides = st.sampled_from([1, 2, 7, 33, 41])


@given(sides, sides, st.sampled_from([1, 3, 5]))
def test_filter_follows_its_equations(n_rows, n_cols, n_bands):
    random = np.random.default_rng(0)
    cube = random.random((n_rows, n_cols, n_bands))
    mask = random.random((n_rows, n_cols)) > 0.2
    expected = [
        literal_filter(band, band[..., None], mask, *scale)
        for scale in SCALES[:2]
        for band in cube.transpose(2, 0, 1)
    ]
    holed = np.where(mask[..., None], cube, np.nan)
    filtered = domain_transform(holed, mask, SCALES[:2])
    assert_allclose(filtered, np.dstack(expected), atol=1e-12)


def test_filter_equals_opencv():
    cv2 = pytest.importorskip("cv2")
    cube = np.random.default_rng(0).random((37, 50, 43), np.float32)
    expected = [
        cv2.ximgproc.dtFilter(band, band, *scale, mode=cv2.ximgproc.DTF_RF)
        for scale in SCALES
        for band in cube.transpose(2, 0, 1).copy()
    ]
    filtered = DTRF(SCALES, data_range=1).fit_transform(Scene(cube).pixels())
    assert filtered.dtype == np.float32
    assert_allclose(filtered.scene.cube, np.dstack(expected), atol=1e-5)


def test_range_is_measured_in_the_unit_of_the_data():
    cube = np.random.default_rng(0).random((9, 8, 2))

    def filtered(factor, **options):
        return DTRF(**options).fit_transform(Scene(factor * cube).pixels()) / factor

    for factor in (1.01, 2.1, 10_000):
        assert_allclose(filtered(factor), filtered(1))
    assert_allclose(filtered(255, data_range=255), filtered(1, data_range=1))
    assert_allclose(filtered(1e6, data_range=1), cube.reshape(-1, 2)[:, [0, 1] * 3])


@pytest.mark.parametrize(
    "scales", [(30, 0.3), [], [(30, 0)], [(-1, 1)], [(1, 2, 3)], [(1, np.nan)], "wide"]
)
def test_bad_scales_are_named(scales):
    with pytest.raises(ValueError, match="scales"):
        DTRF(scales).fit(Scene(np.ones((2, 2, 2))).pixels())
