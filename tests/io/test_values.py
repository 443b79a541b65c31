"""No-data, bad bands and scale, which every format shares."""

import pickle
import tracemalloc

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi.io import read_scene


def test_fill_is_masked_on_raw_values_and_scale_applied_once(envi, cube):
    cube[1, 2, 3] = -9999
    path = envi(cube, "data ignore value = -9999", "reflectance scale factor = 10000")
    expected = cube / 10_000
    expected[1, 2] = np.nan
    lazy = read_scene(path)
    assert_allclose(lazy.cube, expected, rtol=2e-7)
    assert_array_equal(lazy.load().cube, lazy.cube)
    assert_array_equal(lazy.pixels(), lazy.load().pixels())


def test_gains_and_offsets(envi, cube):
    lines = ("data gain values = {1,2,3,4,5}", "data offset values = {5,4,3,2,1}")
    scene = read_scene(envi(cube, *lines, "bbl = {1, 0, 1, 1, 1}"))
    expected = cube * [1, 2, 3, 4, 5] + [5, 4, 3, 2, 1]
    assert_array_equal(scene.cube, expected[..., [0, 2, 3, 4]])


def test_a_scale_stated_twice_is_applied_once(envi, cube):
    lines = ("data gain values = {0.01, 0.01}", "reflectance scale factor = 100")
    scene = read_scene(envi(cube[..., :2], *lines))
    assert_allclose(scene.cube, cube[..., :2] / 100, rtol=2e-7)


def test_dead_and_bad_bands_go_before_pixels_are_masked(envi, cube):
    cube[..., 1] = cube[:3, :, 3] = cube[5, 8] = -99
    lines = ("data ignore value = -99", "bbl = {1, 1, 1, 0, 1}")
    scene = read_scene(envi(cube, *lines, "wavelength = {400, 500, 600, 700, 800}"))
    assert scene.band_indices.tolist() == [0, 2, 4]
    assert scene.wavelengths.tolist() == [400, 600, 800]
    assert_array_equal(scene.pixels(), cube.reshape(-1, 5)[:-1, ::2])


@pytest.mark.filterwarnings("ignore:.* They are taken for fill")
def test_an_undeclared_border_does_not_keep_a_dead_band(envi, cube):
    values = cube.astype("f4")
    values[..., 2] = np.nan
    values[0] = 0
    scene = read_scene(envi(values))
    assert scene.band_indices.tolist() == [0, 1, 3, 4]
    assert scene.mask[1:].all()
    assert not scene.mask[0].any()


@pytest.mark.parametrize(
    ("fill", "text"),
    [
        (np.nan, "nan"),
        (np.nan, ""),
        (np.inf, ""),
        (-1.23e34, "-1.23e+34"),
        (np.finfo("f4").min, "-3.40282e+38"),
        (np.finfo("f4").min, "-3.40282347e+038"),
    ],
)
def test_float_fills(envi, cube, fill, text):
    values = cube.astype("f4")
    values[4, 4, 0] = fill
    lines = (f"data ignore value = {text}", "reflectance scale factor = 0.5")
    scene = read_scene(envi(values, *lines))
    assert np.argwhere(~scene.mask).tolist() == [[4, 4]]
    assert_array_equal(scene.cube[:4], 2 * cube[:4])


def test_a_fill_outside_the_type_masks_nothing(envi, cube):
    values = cube.astype("u2")
    values[0, 0, 0] = 2**16 - 9999
    assert read_scene(envi(values, "data ignore value = -9999")).mask.all()


def test_the_caller_declares_more(envi, cube):
    cube[0] = 0
    cube[1, 0, 0] = 0  # A dark pixel, not a fill.
    cube[2, 0, 0] = -99
    mask = np.ones((6, 9), bool)
    mask[5] = False
    path = envi(cube, "data ignore value = -99")
    scene = read_scene(
        path, nodata=0, mask=mask, wavelengths=range(400, 405), dtype="f8"
    )
    assert scene.mask.sum(axis=1).tolist() == [0, 9, 8, 9, 9, 0]
    assert scene.wavelengths.tolist() == [400, 401, 402, 403, 404]
    assert np.asarray(scene.pixels()).dtype == "f8"


def test_no_valid_pixel_is_refused_with_the_cause(envi, cube):
    with pytest.raises(ValueError, match="no valid pixel: it is all NaN or no-data"):
        read_scene(envi(np.full_like(cube, -99), "data ignore value = -99"))
    cube[:2, :, 1] = cube[2:, :, 3] = -99
    path = envi(cube, "data ignore value = -99")
    with pytest.raises(ValueError, match=r"Band 3 holds only 18 .* drop_bands="):
        read_scene(path)
    scene = read_scene(path, drop_bands=[3])
    assert scene.mask.sum() == 36
    assert scene.drop_bands([1]).mask.all()


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
def test_opening_and_pickling_leave_the_values_on_disk(envi, interleave):
    values = np.random.default_rng(0).random((300, 200, 100), "f4")
    path = envi(values, interleave=interleave)
    tracemalloc.start()
    scene = read_scene(path)
    digest = joblib.hash(scene)
    sample = scene.pixels().sample(50)
    spectra = np.asarray(sample)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 5
    assert_array_equal(spectra, values[tuple(sample.coords.T)])
    assert len(pickle.dumps(sample)) < 10_000
    assert joblib.hash(scene) == digest == joblib.hash(read_scene(path))


def test_small_files_are_not_held_open(envi, cube):
    process = pytest.importorskip("psutil").Process()
    path = envi(cube)
    scenes = [read_scene(path) for _ in range(20)]
    assert_array_equal(scenes[0].cube, cube)
    assert str(path) not in [file.path for file in process.open_files()]


def test_a_relative_path_survives_a_change_of_folder(envi, cube, monkeypatch, tmp_path):
    envi(cube)
    monkeypatch.chdir(tmp_path)
    scene = read_scene("scene.hdr")
    monkeypatch.chdir(tmp_path.parent)
    assert_array_equal(pickle.loads(pickle.dumps(scene)).cube, cube)


def test_bands_that_hold_only_emits_placeholder_are_dropped(envi, cube):
    values = cube.astype("f4") / 1000
    values[..., 1] = values[2, 2, 3] = -0.01
    values[0] = -9999
    scene = read_scene(envi(values, "data ignore value = -9999"))
    assert scene.band_indices.tolist() == [0, 2, 3, 4]
    assert scene.mask[1:].all()
