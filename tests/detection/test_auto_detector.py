"""AutoDetector, and its kernels against slow, literal forms."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage

from skhsi import Scene
from skhsi.datasets import make_field_scene
from skhsi.detection import ACE, RX, AutoDetector
from skhsi.detection._auto.peaks import peak_heights
from skhsi.detection._auto.rings import ring_distances
from skhsi.scene import _tiling
from skhsi.testing import check_rules

FIELDS = make_field_scene(shape=(90, 90), n_bands=40, snr=35, random_state=0).scene.cube
MEAN = FIELDS.mean(axis=(0, 1))
PAINT, TARP = MEAN * (1 + 0.5 * np.sin(np.arange(40) / [[3], [5]]))


def sliced_heights(image, mask, half_size, max_size):
    heights, levels = np.zeros(image.shape), np.unique(image[mask])
    islands, _ = ndimage.label(mask, np.ones((3, 3)))
    rim = ~ndimage.binary_erosion(mask, np.ones((3, 3)))
    for low, high in pairwise(levels):
        patches, _ = ndimage.label(mask & (image >= high), np.ones((3, 3)))
        for number, box in enumerate(ndimage.find_objects(patches), 1):
            patch = patches == number
            if patch.sum() < (islands == islands[patch][0]).sum():
                size = max(patch[box].shape) * (1 + (patch & rim).any())
                sizes = np.array([min(size, max_size), max_size])
                weights = 1 / (1 + (sizes / half_size) ** 2)
                heights[patch] += (high - low) * (weights[0] - weights[1])
    return heights


@given(st.integers(0, 999), st.integers(1, 14), st.integers(2, 12), st.floats(0.4, 1))
def test_peak_heights_are_sums_of_weighted_slices(seed, n_rows, max_size, share):
    random = np.random.default_rng(seed)
    image = random.integers(0, 9, (n_rows, 13)).astype(float)
    mask = random.random(image.shape) < share
    peaks, pits = (sliced_heights(s * image, mask, 3, max_size) for s in (1, -1))
    assert_allclose(peak_heights(image, mask, 3, max_size), peaks, atol=1e-5)
    found = peak_heights(image, mask, 3, max_size, pits=True)
    assert_allclose(found, peaks - pits, atol=1e-5)


def test_ring_distances_are_to_the_nearest_valid_pixel():
    random = np.random.default_rng(0)
    features = random.normal(size=(140, 9, 3)).astype("f4")
    mask, metric = random.random((140, 9)) < 0.8, random.normal(size=(3, 3))
    # A radius of 1 gives the 8 neighbours, and one of 500 lies outside the image.
    found = ring_distances(features, mask, metric, (1, 500))
    cells = np.argwhere(mask)
    for cell in cells:
        near = cells[np.abs(cells - cell).max(axis=1) == 1]
        steps = (features[*near.T] - features[*cell]) @ metric
        assert_allclose(found[*cell], np.linalg.norm(steps, axis=1).min(), atol=1e-5)


def test_the_rules_hold_without_targets():
    check_rules(AutoDetector())


@pytest.mark.parametrize("side", [1, 4, 12])
@pytest.mark.parametrize("corner", [0, 40])
def test_an_object_outranks_a_road_of_the_same_material(side, corner):
    cube, truth = FIELDS.copy(), np.zeros((90, 90), bool)
    truth[corner : corner + side, corner : corner + side] = True
    cube[truth] += PAINT - MEAN
    cube[75:77] += PAINT - MEAN
    pixels = Scene(cube).pixels()
    scores = AutoDetector().fit_transform(pixels).reshape(90, 90)
    assert np.median(scores[truth]) > scores[75:77].max()
    assert AutoDetector().fit(pixels).score(pixels, truth.ravel()) > 0.99


def test_bands_of_loud_noise_hide_nothing():
    cube, truth = FIELDS.copy(), np.zeros((90, 90), bool)
    truth[10::20, 10::20] = True
    cube[truth] += 0.3 * (PAINT - MEAN)
    noise = np.random.default_rng(0).normal(0, 3 * MEAN.mean(), (90, 90, 17))
    pixels = Scene(np.dstack([cube, noise]), nodata=np.nan).pixels()
    assert AutoDetector().fit(pixels).score(pixels, truth.ravel()) > 0.99


def test_a_target_of_any_size_outranks_another_anomaly():
    cube = FIELDS.copy()
    cube[20, 20] += 0.5 * (TARP - cube[20, 20])
    cube[60:62] += TARP - MEAN
    cube[40:42, 70:72] = PAINT
    scores = AutoDetector(TARP).fit_transform(Scene(cube).pixels()).reshape(90, 90)
    assert min(scores[20, 20], np.median(scores[60:62])) > scores[40:42, 70:72].max()


def test_an_image_with_no_noise():
    cube = np.tile(MEAN, (40, 40, 1))
    cube[20, 30] = PAINT
    pixels = Scene(cube).pixels()
    for model in AutoDetector(), AutoDetector(PAINT):
        assert model.fit(pixels).transform(pixels).argmax() == 830
        assert model.predict(pixels)[830]


def test_tiles_change_nothing(monkeypatch):
    cube = np.random.default_rng(0).normal(
        np.tile(FIELDS[:30, :, ::4], (1, 6, 1)), 1e-3
    )
    model = AutoDetector(TARP[::4]).fit(Scene(cube).pixels())
    whole = model.transform(Scene(cube).pixels())
    for name, value in ("MAX_IMAGE_BYTES", 0), ("MIN_SIDE", 8):
        monkeypatch.setattr(_tiling, name, value)
    assert_allclose(model.transform(Scene(cube).pixels()), whole, atol=1e-4)


def test_real_anomalies(data_home):
    areas = []
    for pattern in "abu_*", "san_diego_1*", "hydice_urban*":
        for path in (data_home / "truth").glob(pattern):
            with np.load(path) as data:
                X, y = Scene(data["cube"]).labelled(data["truth"] + 1)
            areas.append([m.fit(X).score(X, y) for m in (RX(), AutoDetector())])
    if not areas:
        pytest.skip("the scenes of anomalies are not in SKHSI_DATA")
    plain, auto = np.mean(areas, axis=0)
    assert plain < 0.95 < 0.985 < auto


def test_real_subpixel_targets(data_home):
    if not (path := data_home / "truth" / "muufl_targets.npz").exists():
        pytest.skip("MUUFL's targets are not in SKHSI_DATA")
    with np.load(path) as data:
        (X, y), target = Scene(data["cube"]).labelled(data["truth"] + 1), data["target"]
    assert AutoDetector(target).fit(X).score(X, y) >= ACE(target).fit(X).score(X, y)
