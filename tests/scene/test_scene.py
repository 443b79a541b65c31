import copy
import pickle

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from skhsi import Scene


@pytest.fixture
def cube():
    return np.arange(1.0, 61).reshape(3, 4, 5)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("writable", [True, False])
@pytest.mark.parametrize(
    ("given", "read"),
    [("i2", "f8"), (">u2", "f8"), ("f2", "f4"), (">f4", "f4"), ("f8", "f8")],
)
def test_any_array_gives_the_same_floats(cube, order, writable, given, read):
    values = cube.astype(given, order=order)
    values.flags.writeable = writable
    spectra = np.asarray(Scene(values).pixels())
    assert spectra.dtype == read
    assert_array_equal(spectra, cube.reshape(12, 5))


def test_a_scene_cannot_be_changed(cube):
    view = cube.view()
    view.flags.writeable = False
    mask, wavelengths = np.ones((3, 4), bool), np.arange(400.0, 405)
    scenes = [
        Scene(values, mask=mask, wavelengths=wavelengths) for values in (cube, view)
    ]
    scenes.append(pickle.loads(pickle.dumps(scenes[0])))
    cube[:], mask[:], wavelengths[:] = 0, False, 0
    for scene in scenes:
        assert scene.cube.all()
        assert scene.mask.all()
        assert scene.wavelengths[0] == 400
        for array in (
            scene.cube,
            scene.mask,
            scene.wavelengths,
            np.asarray(scene.pixels()),
        ):
            assert not array.flags.writeable
    assert copy.deepcopy(scenes[0]) is scenes[0]


def test_a_read_only_memory_map_is_not_copied(cube, tmp_path):
    np.save(tmp_path / "cube.npy", cube)
    mapped = np.load(tmp_path / "cube.npy", mmap_mode="r")
    assert np.shares_memory(Scene(mapped).cube, mapped)


def test_dead_bands_go_before_pixels_are_masked(cube):
    cube[..., 1], cube[..., 2], cube[0, 1, 0], cube[2, 3, 4] = np.nan, -9, np.inf, -9
    scene = Scene(
        cube, nodata=-9, wavelengths=[1, 2, 3, 4, 5], band_names=list("abcde")
    )
    assert scene.band_indices.tolist() == [0, 3, 4]
    assert scene.wavelengths.tolist() == [1, 4, 5]
    assert scene.band_names.tolist() == ["a", "d", "e"]
    assert np.argwhere(~scene.mask).tolist() == [[0, 1], [2, 3]]
    assert np.isnan(scene.cube[2, 3]).all()


def test_a_fill_of_zero_spares_dark_pixels(cube):
    cube[0, 0], cube[0, 1, 2] = 0, 0
    assert np.argwhere(~Scene(cube, nodata=0).mask).tolist() == [[0, 0]]
    assert Scene(cube, nodata=np.nan).mask.all()


def test_a_masked_array(cube):
    scene = Scene(np.ma.masked_equal(cube.astype("i2"), 60))
    assert np.argwhere(~scene.mask).tolist() == [[2, 3]]


@given(
    arrays("f4", (3, 2, 3), elements=st.sampled_from([0, 1, 2, -9, np.nan])),
    st.sampled_from([None, -9]),
)
@pytest.mark.filterwarnings("ignore:.* They are taken for fill")
def test_the_mask_by_its_definition(cube, nodata):
    cube[0, 0] = [1, 2, 1]
    measured = ~np.isnan(cube) & (cube != nodata)
    expected = measured.all(axis=2) & cube.any(axis=2)
    assert_array_equal(Scene(cube, nodata=nodata).mask, expected)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.ones((3, 4)), {}, r"\(rows, cols, bands\)"),
        (np.ones((3, 0, 2)), {}, "none of them 0"),
        (np.ones((1, 1, 2), complex), {}, "real numbers"),
        (np.full((1, 1, 2), np.nan), {}, "no valid pixel"),
        (np.ones((3, 4, 2)), {"mask": np.ones((4, 3))}, r"the image is \(3, 4\)"),
        (np.ones((1, 1, 2)), {"mask": [[np.nan]]}, "booleans"),
        (np.ones((3, 4, 2)), {"wavelengths": [1, 2, 3]}, "has 2 bands"),
        (np.ones((3, 4, 2)), {"wavelengths": [1, np.nan]}, "finite"),
        (np.ones((3, 4, 2)), {"crs": "EPSG:4326"}, "needs a transform"),
        (np.ones((3, 4, 2)), {"transform": (0, 1, 0, 0, 0, -1)}, "from_gdal"),
    ],
)
def test_bad_arguments(values, options, message):
    with pytest.raises(ValueError, match=message):
        Scene(values, **options)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([[0, 2, 1, 3]], [2, 1]),
        ([[np.nan, 2.0, 1.0, 3.0]], [2, 1]),
        ([["", "b", "a", "c"]], ["b", "a"]),
        (np.array([[None, "b", "a", "c"]]), ["b", "a"]),
        (np.ma.masked_equal([[9, 2, 1, 3]], 9), [2, 1]),
    ],
)
def test_labelled(labels, expected):
    X, y = Scene(np.ones((1, 4, 2)), mask=[[1, 1, 1, 0]]).labelled(labels)
    assert X.coords.tolist() == [[0, 1], [0, 2]]
    assert y.tolist() == expected
    assert y.dtype.kind in "iU"


@pytest.mark.parametrize(
    ("labels", "message"),
    [([[1], [2]], "has shape"), ([[0, 0]], "no valid pixel")],
)
def test_bad_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        Scene(np.ones((1, 2, 2))).labelled(labels)


def test_the_hash_is_stable_and_follows_the_content(cube):
    pixels = Scene(cube).pixels()
    derived = pixels.map(np.sqrt)
    before = joblib.hash(pixels), joblib.hash(derived)
    np.asarray(derived), pixels.scene.cached(repr), pixels.scene.cube
    assert (joblib.hash(pixels), joblib.hash(derived)) == before
    assert joblib.hash(Scene(cube.copy()).pixels()) == before[0]
    assert (
        pickle.loads(pickle.dumps(pixels.scene)).fingerprint == pixels.scene.fingerprint
    )
    others = [pixels[1:], Scene(cube + 1).pixels(), derived, pixels.map(np.square)]
    assert len({before[0], *map(joblib.hash, others)}) == 5


def test_reprs(cube):
    scene = Scene(cube, wavelengths=range(400, 900, 100))
    text = "<Scene: 3 x 4 pixels, 5 bands, float64, 400-800 nm>"
    assert repr(scene.pixels()[:2]) == f"<Pixels: 2 of {text}>"


def test_a_transform_in_gdals_order_is_refused(cube):
    with pytest.raises(ValueError, match="from_gdal"):
        Scene(cube, transform=(364e3, 30, 0, 5.8e6, 0, -30))
