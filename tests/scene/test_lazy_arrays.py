import pickle

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.unmixing import VCA

CUBE = np.random.default_rng(0).random((40, 30, 6)).astype("f4")
CUBE[33, 4], CUBE[12, 20] = np.nan, -9999
pytestmark = pytest.mark.filterwarnings("ignore:1 pixels .* taken for fill")


def labelled(values):
    return xr.DataArray(values, dims=("y", "x", "band")).transpose("band", "y", "x")


OPENERS = {
    "dask": Scene,
    "DataArray": lambda values: Scene(xr.DataArray(values)),
    "from_xarray": lambda values: Scene.from_xarray(labelled(values)),
}


@pytest.mark.parametrize("open_scene", OPENERS.values(), ids=OPENERS)
def test_only_the_chunks_that_are_read_are_computed(open_scene):
    computed = []

    def note(block, block_id):
        computed.append(block_id[:2])
        return block

    lazy = da.from_array(CUBE, (10, 10, 6)).map_blocks(note, meta=CUBE[:0])
    scene = open_scene(lazy)
    assert (scene.shape, scene.dtype, computed) == (CUBE.shape, np.float32, [(0, 0)])
    window = slice(22, 25), slice(11, 19)
    assert_array_equal(scene.crop(*window).cube, CUBE[window])
    assert computed == [(0, 0), (2, 1)]
    assert_array_equal(scene.cube, Scene(CUBE).cube)


def test_a_lazy_scene_fits_pickles_and_does_not_follow_its_array():
    lazy = da.from_array(CUBE, (16, 16, 3))
    scene = Scene(lazy)
    lazy[20:] = 5
    found, expected = (
        VCA(3, random_state=0).fit_transform(each.pixels())
        for each in (pickle.loads(pickle.dumps(scene)), Scene(CUBE))
    )
    assert_allclose(found, expected, atol=1e-4)


def test_a_variable_that_xarray_left_in_its_file_stays_there(tmp_path):
    labelled(CUBE).to_netcdf(tmp_path / "cube.nc", engine="scipy")
    with xr.open_dataarray(tmp_path / "cube.nc", engine="scipy") as array:
        scene = Scene.from_xarray(array)
        assert scene.source.nbytes == 0
        assert_array_equal(scene.cube, Scene(CUBE).cube)
