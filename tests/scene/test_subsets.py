"""Crops, band selections, mosaics and xarray."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene

xarray = pytest.importorskip("xarray")

NORTH_UP = (30, 0, 1000, 0, -30, 9000)
ROTATED = (24, 18, 1000, 18, -24, 9000)


def make_scene(transform=NORTH_UP, crs="EPSG:32633", **options):
    cube = np.arange(6 * 8 * 5, dtype="f4").reshape(6, 8, 5)
    cube[1, 2, 3] = np.nan
    options = {"wavelengths": [400, 500, 600, 700, 800], "fwhm": range(5, 10)} | options
    return Scene(
        cube, mask=cube[..., 0] != 100, crs=crs, transform=transform, **options
    )


@pytest.fixture
def scene():
    return make_scene()


def numbers(scene):
    return tuple(scene.transform)[:6]


def test_derived_and_pickled_scenes_keep_their_place(scene):
    for other in (scene.map_pixels(np.sqrt, 5), scene.drop_bands([0]), scene.load()):
        other = pickle.loads(pickle.dumps(other))
        assert (other.crs, numbers(other)) == ("EPSG:32633", NORTH_UP)
    assert Scene(scene.cube).crs is Scene(scene.cube).transform is None


def test_crop():
    scene = make_scene(ROTATED)
    crop = scene.crop(slice(1, 99), slice(-6, -1))
    assert_array_equal(crop.cube, scene.cube[1:, 2:7])
    assert_array_equal(crop.pixels(), crop.cube[crop.mask])
    assert numbers(crop) == (24, 18, 1000 + 48 + 18, 18, -24, 9000 + 36 - 24)
    assert_array_equal(crop.crop(cols=slice(1, 3)).cube, scene.cube[1:, 3:5])
    assert crop.fingerprint != scene.fingerprint


def test_crop_to_bounds(scene):
    assert_array_equal(
        scene.crop(bounds=(1030, 8910, 1100, 9500)).cube, scene.cube[:3, 1:4]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": slice(0, 4, 2)}, "no step"),
        ({"rows": (0, 4)}, "must be a slice"),
        ({"cols": slice(8, 9)}, "none of the scene's 8 cols"),
        ({"bounds": (0, 0, 10, 10)}, "none of the scene's"),
        ({"bounds": (0, 1)}, "left, bottom"),
        ({"rows": slice(1), "bounds": (0, 0, 1, 1)}, "either"),
    ],
)
def test_bad_crops(scene, options, message):
    with pytest.raises(ValueError, match=message):
        scene.crop(**options)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"indices": [-1, 0]}, [4, 0]),
        ({"indices": 2}, [2]),
        ({"indices": slice(1, 3)}, [1, 2]),
        ({"indices": [True, False, False, False, True]}, [0, 4]),
        ({"wavelengths": [640, 410]}, [2, 0]),
        ({"between": (500, 600)}, [1, 2]),
        ({"between": [(0, 450), (790, 900)]}, [0, 4]),
    ],
)
def test_choosing_bands(scene, options, kept):
    for whole in (scene, scene.map_pixels(np.negative), scene.crop(slice(3))):
        chosen = whole.select_bands(**options)
        assert chosen.band_indices.tolist() == kept
        assert_array_equal(chosen.fwhm, whole.fwhm[kept])
        assert_array_equal(chosen.pixels(whole.mask), whole.pixels()[:, kept])
        rest = whole.drop_bands(**options).band_indices
        assert rest.tolist() == sorted(set(range(5)) - set(kept))


def test_dropping_a_band_frees_the_pixels_that_it_spoilt(scene):
    for whole in (scene, scene.crop(slice(3)), Scene.mosaic([scene])):
        assert np.argwhere(~whole.drop_bands([3]).mask).tolist() == [[2, 4]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one"),
        ({"indices": [5]}, "5 bands"),
        ({"indices": [0.5]}, "5 bands"),
        ({"wavelengths": [60]}, "near 60 nm"),
        ({"between": (40, 90)}, "leaves no band"),
        ({"between": (1, 2, 3)}, "pair"),
    ],
)
def test_bad_bands(scene, options, message):
    with pytest.raises(ValueError, match=message):
        scene.select_bands(**options)


@pytest.mark.parametrize("transform", [NORTH_UP, ROTATED])
def test_a_mosaic_of_crops_is_the_scene_with_holes(transform):
    scene = make_scene(transform)
    windows = [np.s_[4:, 5:], np.s_[1:3, 1:4], np.s_[2:5, 3:6]]
    mosaic = Scene.mosaic(scene.crop(*window) for window in windows)
    expected = np.full(scene.shape, np.nan)
    for window in windows:
        expected[window] = scene.cube[window]
    assert_array_equal(mosaic.cube, expected[1:, 1:])
    assert_array_equal(
        pickle.loads(pickle.dumps(mosaic.pixels())), mosaic.cube[mosaic.mask]
    )
    assert mosaic.transform == scene.crop(slice(1, 6), slice(1, 8)).transform


def test_the_first_valid_tile_wins(scene):
    under = Scene(np.full(scene.shape, -1.0), crs=scene.crs, transform=NORTH_UP)
    mosaic = Scene.mosaic([scene, under])
    expected = np.nan_to_num(scene.cube, nan=-1)
    assert_array_equal(mosaic.cube, expected)
    assert_array_equal(mosaic.pixels(), expected.reshape(-1, 5))


def test_a_mosaic_keeps_the_bands_that_all_tiles_have(scene):
    mosaic = Scene.mosaic([scene.drop_bands([0]), scene.drop_bands([4])])
    assert mosaic.wavelengths.tolist() == [500, 600, 700]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transform": (30, 0, 1015, 0, -30, 9000)}, "1015.* not on the grid.*1000"),
        ({"transform": (31, 0, 1000, 0, -31, 9000)}, "not on the grid"),
        ({"crs": "EPSG:32632"}, "EPSG:32632.*EPSG:32633"),
        ({"crs": None, "transform": None}, "Scene 1 has no transform"),
        ({"wavelengths": range(900, 905)}, "other bands"),
        ({"transform": (30, 0, 3001000, 0, -30, 3009000)}, "A scene has 1 to"),
    ],
)
def test_tiles_that_do_not_fit(scene, options, message):
    with pytest.raises(ValueError, match=message):
        Scene.mosaic([scene, make_scene(**options)])


@pytest.mark.parametrize("transform", [NORTH_UP, ROTATED])
@pytest.mark.parametrize("window", [np.s_[:, :], np.s_[2:5, 3:], np.s_[3:4, 1:2]])
def test_a_sliced_xarray_comes_back_in_its_place(transform, window):
    scene = make_scene(transform, band_names=list("abcde"))
    back = Scene.from_xarray(scene.to_xarray()[:, *window].transpose("band", "x", "y"))
    crop = scene.crop(*window)
    assert_array_equal(back.cube, crop.cube, strict=True)
    assert_allclose(numbers(back), numbers(crop))
    assert back.crs == scene.crs
    for name in ("wavelengths", "fwhm", "band_names"):
        assert_array_equal(getattr(back, name), getattr(scene, name))


def test_xarray_coordinates_are_pixel_centres(scene):
    array = scene.to_xarray()
    assert_array_equal(array.sel(x=1045, y=8985), scene.cube[0, 1])
    with pytest.raises(ValueError, match="not evenly spaced"):
        Scene.from_xarray(array.isel(x=[0, 1, 5]))


def test_a_foreign_xarray_is_decoded():
    raw = np.int16([[[2, -9]], [[4, 6]]])
    attrs = {"_FillValue": -9, "scale_factor": 0.5}
    coords = {"wavelength": ("layer", [0.4, 0.5], {"units": "um"})}
    array = xarray.DataArray(raw, coords, ("layer", "row", "col"), attrs=attrs)
    scene = Scene.from_xarray(array, band_dim="layer")
    assert_array_equal(scene.pixels(), [[1, 2]])
    assert scene.wavelengths.tolist() == [400, 500]
    with pytest.raises(ValueError, match="band_dim="):
        Scene.from_xarray(array)
    with pytest.raises(ValueError, match="3-D DataArray"):
        Scene.from_xarray(array.to_dataset(name="a"))
