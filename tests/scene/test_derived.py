import gc
import pickle
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import maximum_filter

from skhsi import Scene
from skhsi.scene import _cache, _spill, _tiling

pytestmark = pytest.mark.usefixtures("fixed_code")

SHAPES = []


def brightest(cube, mask, reach):
    SHAPES.append(cube.shape)
    masked = np.where(mask[..., None], cube, 0)
    return maximum_filter(masked, (2 * reach + 1, 2 * reach + 1, 1))


def chain(scene):
    first = scene.map_pixels(np.sqrt).map_image(partial(brightest, reach=2), reach=2)
    return first.map_pixels(np.square).map_image(partial(brightest, reach=1), reach=1)


def random_scene(shape):
    random = np.random.default_rng(0)
    mask = random.random(shape) > 0.3
    mask[0, 0] = True
    # A function that read a masked pixel would warn of its negative root.
    cube = np.where(mask[..., None], random.random((*shape, 3)), -1)
    return Scene(cube, mask=mask, wavelengths=[400, 500, 600])


def tile_everything(patch, kept_in="memory"):
    if kept_in != "memory":
        patch.setattr(_cache, "MAX_BYTES", 1)
        patch.setattr(_cache, "DISK_FACTOR", 2**30 if kept_in == "disk" else 0)
    patch.setattr(_tiling, "MAX_IMAGE_BYTES", 0)
    patch.setattr(_tiling, "FILTER_TILE_BYTES", 0)
    patch.setattr(_tiling, "MIN_SIDE", 4)


def test_a_pixelwise_step_touches_only_the_rows_asked_for():
    pixels = random_scene((9, 9)).pixels()
    derived = pixels.map(np.sqrt)
    SHAPES.clear()
    assert_allclose(derived[[7, 2]].map(noted), np.sqrt(pixels[[7, 2]]))
    assert SHAPES == [(2, 3)]
    assert derived.scene.wavelengths.tolist() == [400, 500, 600]
    assert pixels.map(np.sqrt, 3).scene.wavelengths is None


def noted(spectra):
    SHAPES.append(spectra.shape)
    return spectra


def test_a_filter_runs_once_for_all_folds():
    scene = random_scene((9, 9))
    SHAPES.clear()
    for fold in range(3):
        np.asarray(chain(scene).pixels()[fold::3])
    assert SHAPES == [(9, 9, 3)] * 2
    assert len(pickle.dumps(chain(scene))) < len(pickle.dumps(scene)) + 1500


@pytest.mark.parametrize("kept_in", ["memory", "disk", None])
@given(st.integers(1, 18), st.integers(1, 18))
def test_tiles_give_the_whole_images_result(kept_in, n_rows, n_cols):
    expected = chain(random_scene((n_rows, n_cols)))
    order = np.random.default_rng(0).permutation(expected.mask.sum())
    with pytest.MonkeyPatch.context() as patch:
        tile_everything(patch, kept_in)
        tiled = chain(random_scene((n_rows, n_cols)))
    assert tiled.source.is_tiled or max(n_rows, n_cols) <= 8
    assert_array_equal(tiled.pixels()[order], expected.pixels()[order])
    assert_array_equal(tiled.cube, expected.cube)
    window = slice(n_rows // 2, None), slice(n_cols // 3, None)
    assert_array_equal(tiled.crop(*window).cube, expected.cube[window])


@pytest.mark.parametrize("kept_in", ["memory", "disk"])
def test_tiles_stay_small_and_are_filtered_once(monkeypatch, kept_in):
    tile_everything(monkeypatch, kept_in)
    scene = random_scene((16, 24))
    SHAPES.clear()
    for _ in range(2):
        filtered = scene.map_image(partial(brightest, reach=1), reach=1)
        np.asarray(filtered.pixels()[::-1])
    assert len(SHAPES) == 4 * 6
    assert max(SHAPES) == (6, 6, 3)


def test_a_full_disk_costs_only_time(monkeypatch):
    expected = chain(random_scene((9, 9))).cube
    tile_everything(monkeypatch, "disk")
    monkeypatch.setattr(_spill.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    n_kept = len(_cache._spilled)
    filtered = chain(random_scene((9, 9)))
    assert_array_equal(filtered.cube, expected)
    assert len(_cache._spilled) <= n_kept


def test_temporary_files_go_with_their_scene(monkeypatch):
    tile_everything(monkeypatch, "disk")
    scene = random_scene((8, 8))
    np.asarray(chain(scene).pixels())
    files = [entry._file for entry in list(_cache._spilled.values())[-8:]]
    assert len(files) == 8
    assert not any(file.closed for file in files)
    del scene
    gc.collect()
    assert all(file.closed for file in files)


def test_a_long_strip_is_cut_only_across():
    images = np.array([[0, 8000, 600]])
    tiling = _tiling.Tiling.for_kept_filter(images, 100, 1000, in_memory=False)
    assert tiling.sizes.tolist() == [[667, 600]]


@pytest.mark.parametrize(("kept_in", "side"), [("memory", 9), (None, 16)])
def test_a_tile_is_no_narrower_than_its_margin(monkeypatch, kept_in, side):
    tile_everything(monkeypatch, kept_in)
    filtered = random_scene((60, 60)).map_image(partial(brightest, reach=9), reach=9)
    assert filtered.source.tiling.sizes.tolist() == [[side, side]]
