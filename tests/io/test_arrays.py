"""MATLAB, NumPy and EMIT files."""

import h5py
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

from skhsi.io import read_labels, read_scene, write_map


def save_v73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            file.create_dataset(name, data=np.atleast_2d(value).T, compression="gzip")
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.fixture(params=[scipy.io.savemat, save_v73], ids=["v5", "v7.3"])
def matlab(request, tmp_path):
    def save(**variables):
        request.param(tmp_path / "scene.mat", variables)
        return tmp_path / "scene.mat"

    return save


def test_a_matlab_cube_with_its_labels(matlab, cube):
    path = matlab(image=cube, truth=cube[..., 0], wavelength=[0.4, 0.5, 0.6, 0.7, 0.8])
    scene = read_scene(path)
    assert_array_equal(scene.cube, cube)
    assert_array_equal(scene.pixels()[[9, 2]], cube[[1, 0], [0, 2]])
    assert_allclose(scene.wavelengths, [400, 500, 600, 700, 800])
    assert_array_equal(read_labels(path, scene), cube[..., 0])


@pytest.mark.parametrize("transposed", [False, True])
def test_a_flat_matrix_is_column_major(matlab, transposed):
    cube = np.random.default_rng(0).random((20, 30, 4))
    flat = cube.reshape(600, 4, order="F").T
    # As uint8, the product of the sizes would overflow.
    sizes = {"nRow": np.uint8(20), "nCol": np.uint8(30)}
    path = matlab(Y=flat.T if transposed else flat, M=np.ones((4, 3)), **sizes)
    assert_array_equal(read_scene(path).cube, cube)


def test_several_variables_are_listed(matlab, cube):
    path = matlab(first=cube, second=cube[:2])
    with pytest.raises(ValueError, match=r"first \(6, 9, 5\), second \(2, 9, 5\)"):
        read_scene(path)
    with pytest.raises(ValueError, match="no image 'third'"):
        read_scene(path, variable="third")
    assert_array_equal(read_scene(path, variable="second").cube, cube[:2])
    with pytest.raises(ValueError, match=r"no such image.*Y \(5, 54\)"):
        read_scene(matlab(Y=cube.reshape(-1, 5).T))


@pytest.mark.parametrize("length", [0, 100, 400])
def test_a_truncated_matlab_file(matlab, cube, length):
    path = matlab(image=cube)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [">u2", "f2", "f8"])
def test_npy(tmp_path, cube, order, dtype):
    np.save(tmp_path / "cube.npy", cube.astype(dtype, order=order))
    assert_array_equal(read_scene(tmp_path / "cube.npy").pixels(), cube.reshape(-1, 5))


def test_bad_npy_files(tmp_path, cube):
    path = tmp_path / "cube.npy"
    np.save(path, cube)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)
    for array, message in [
        (cube[0], r"not \(rows, cols, bands\)"),
        (cube[:0], "0 x 9 x 5"),
        (cube.astype(object), "truncated|not real numbers"),
    ]:
        np.save(path, array)
        with pytest.raises(ValueError, match=message):
            read_scene(path)


def test_emit_values(emit, cube):
    scene = read_scene(emit)
    assert scene.wavelengths.tolist() == [400, 600, 700, 800]
    assert scene.fwhm.tolist() == [8.5] * 4
    assert np.argwhere(~scene.mask).tolist() == [[2, 3]]
    assert_array_equal(scene.cube[3:], cube[3:, :, [0, 2, 3, 4]])
    assert (scene.crs, scene.transform) == ("EPSG:4326", None)


@pytest.mark.parametrize("name", ["map.tif", "map.img"])
def test_emit_results_go_through_the_lookup_table(emit, gdal, tmp_path, name):
    scene = read_scene(emit)
    values = scene.cube[..., 0]
    with gdal(write_map(tmp_path / name, values, like=scene)) as dataset:
        expected = np.pad(np.rot90(values), 1, constant_values=np.nan)
        assert_array_equal(dataset.read(1), expected)
        assert dataset.transform.to_gdal() == (10, 0.5, 0, 50, 0, -0.5)


def test_a_crop_of_emit_keeps_its_place(emit, gdal, tmp_path):
    scene = read_scene(emit)
    window = slice(1, 4), slice(2, 8)
    crop = scene.crop(*window)
    values = np.full(scene.shape[:2], np.nan)
    values[window] = crop.cube[..., 0]
    with gdal(write_map(tmp_path / "map.tif", crop.cube[..., 0], like=crop)) as dataset:
        assert_array_equal(dataset.read(1)[1:-1, 1:-1], np.rot90(values))


def test_labels_come_back_through_the_lookup_table(emit, cube, tmp_path):
    scene = read_scene(emit)
    labels = cube[..., 0] % 4 * scene.mask
    path = write_map(tmp_path / "labels.tif", labels, like=scene)
    assert_array_equal(read_labels(path, scene, unlabelled=0), labels)


def test_damaged_emit_files(emit):
    with h5py.File(emit, "r+") as file:
        file["location/glt_x"][0, 0] = 10
    with pytest.raises(ValueError, match="points outside"):
        read_scene(emit)
    emit.write_bytes(emit.read_bytes()[:2000])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(emit)
