import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import maximum_filter

from skhsi import Scene
from skhsi.scene import _tiling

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


def tile_everything(patch):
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


@given(st.integers(1, 18), st.integers(1, 18))
def test_tiles_give_the_whole_images_result(n_rows, n_cols):
    expected = chain(random_scene((n_rows, n_cols)))
    order = np.random.default_rng(0).permutation(expected.mask.sum())
    with pytest.MonkeyPatch.context() as patch:
        tile_everything(patch)
        tiled = chain(random_scene((n_rows, n_cols)))
    assert tiled.source.is_tiled or max(n_rows, n_cols) <= 8
    assert_array_equal(tiled.pixels()[order], expected.pixels()[order])
    assert_array_equal(tiled.cube, expected.cube)
    window = slice(n_rows // 2, None), slice(n_cols // 3, None)
    assert_array_equal(tiled.crop(*window).cube, expected.cube[window])


def test_tiles_stay_small_and_are_filtered_once(monkeypatch):
    tile_everything(monkeypatch)
    scene = random_scene((16, 24))
    SHAPES.clear()
    for _ in range(2):
        filtered = scene.map_image(partial(brightest, reach=1), reach=1)
        np.asarray(filtered.pixels()[::-1])
    assert len(SHAPES) == 4 * 6
    assert max(SHAPES) == (6, 6, 3)


def test_a_tile_is_no_narrower_than_its_margin(monkeypatch):
    tile_everything(monkeypatch)
    filtered = random_scene((60, 60)).map_image(partial(brightest, reach=9), reach=9)
    assert filtered.source.tiling.sizes.tolist() == [[16, 16]]
