"""Cubes among the named arrays of HDF5, NetCDF, Zarr, NumPy and MATLAB files."""

import json
import pickle
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import xarray
import zarr
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.io import read_labels, read_scene

WAVELENGTHS = [400.0, 500, 600, 700, 800]


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update({f"scan/{name}": array for name, array in arrays.items()})


def save_zarr(path, arrays):
    group = zarr.open_group(path, mode="w")
    for name, array in arrays.items():
        group[name] = np.asarray(array)


def save_struct(path, arrays):
    scipy.io.savemat(path, {"hsi": {"inner": arrays, "note": "text"}})


def save_struct_v73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({f"hsi/{n}": np.atleast_2d(a).T for n, a in arrays.items()})
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


SAVERS = {
    "a.h5": save_hdf5,
    "a.zarr": save_zarr,
    "a.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "plain.mat": scipy.io.savemat,
    "struct.mat": save_struct,
    "struct73.mat": save_struct_v73,
}


@pytest.fixture(params=SAVERS)
def save(request, tmp_path):
    def save(**arrays):
        SAVERS[request.param](tmp_path / request.param, arrays)
        return tmp_path / request.param

    return save


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_the_wavelengths_tell_the_band_axis(save, cube, axis):
    path = save(cube=np.moveaxis(cube, 2, axis), wavelength=WAVELENGTHS)
    scene = pickle.loads(pickle.dumps(read_scene(path)))
    assert_array_equal(scene.cube, cube)
    assert_array_equal(scene.crop(slice(2, 5), slice(1, 3)).cube, cube[2:5, 1:3])
    assert scene.wavelengths.tolist() == WAVELENGTHS


def test_the_caller_tells_the_band_axis(save, cube):
    path = save(
        cube=cube[:5].transpose(2, 0, 1), wl=WAVELENGTHS, truth=cube[..., 0] % 3
    )
    with pytest.raises(ValueError, match=r"axis 0 or 1\. Say which with band_axis="):
        read_scene(path)
    assert_array_equal(read_scene(path, band_axis=0).cube, cube[:5])
    assert_array_equal(read_labels(path), cube[..., 0] % 3)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_the_band_axis_of_npy(tmp_path, cube, axis, order):
    np.save(tmp_path / "a.npy", np.moveaxis(cube, 2, axis).copy(order))
    assert_array_equal(read_scene(tmp_path / "a.npy", band_axis=axis).cube, cube)
    assert_array_equal(
        read_scene(tmp_path / "a.npy", wavelengths=WAVELENGTHS).cube, cube
    )


def test_a_wrong_band_axis(tmp_path, envi, cube):
    with pytest.raises(ValueError, match="leave out band_axis="):
        read_scene(envi(cube), band_axis=0)
    with pytest.raises(ValueError, match="band_axis must be"):
        read_scene(envi(cube), band_axis=3)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("bands", WAVELENGTHS, WAVELENGTHS),
        ("lambda", [0.4, 0.5, 0.6, 0.7, 0.8], WAVELENGTHS),
        ("bands", [2, 3, 5, 8, 9], None),
        ("wavenumber", [4000, 2500, 2000, 1000, 800], [2500, 4000, 5000, 1e4, 12500]),
    ],
)
def test_wavelengths_under_other_names(tmp_path, cube, name, values, expected):
    scipy.io.savemat(tmp_path / "a.mat", {"cube": cube, name: values})
    found = read_scene(tmp_path / "a.mat").wavelengths
    assert found == (expected and pytest.approx(expected))


def test_a_matrix_with_h_and_w_beside_its_abundances(tmp_path, cube):
    arrays = {"Y": cube.reshape(-1, 5).T, "A": np.ones((6, 9, 3)), "H": 6, "W": 9}
    scipy.io.savemat(tmp_path / "a.mat", arrays)
    assert_array_equal(read_scene(tmp_path / "a.mat").cube, cube)
    assert read_scene(tmp_path / "a.mat", variable="A").shape == (6, 9, 3)


def test_pixels_in_the_other_order_are_not_shredded(tmp_path):
    rows, cols = np.indices((20, 31))
    cube = np.dstack(
        [np.sin(rows / 4) + np.cos(cols / 5) + 3 + band for band in range(3)]
    )
    arrays = {"Y": cube.reshape(-1, 3, order="F").T, "H": 20, "W": 31}
    scipy.io.savemat(tmp_path / "a.mat", arrays)
    with pytest.warns(UserWarning, match="column by column"):
        assert_array_equal(read_scene(tmp_path / "a.mat").cube, cube)


WRITERS = {
    "netcdf4": lambda data, path: data.to_netcdf(path, engine="h5netcdf"),
    "netcdf3": lambda data, path: data.to_netcdf(path, engine="scipy"),
    "zarr2": lambda data, path: data.to_zarr(path, zarr_format=2, consolidated=False),
    "zarr3": lambda data, path: data.to_zarr(path, zarr_format=3, consolidated=False),
}


@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("stored", [{"dtype": "i2", "scale_factor": 0.5}, {}])
def test_what_xarray_saves(tmp_path, cube, utm, form, stored):
    values = np.where(np.eye(6, 9)[..., None], np.nan, cube)
    array = (
        Scene(values, wavelengths=WAVELENGTHS, **utm).to_xarray().drop_attrs(deep=False)
    )
    array = array.assign_coords(good_wavelengths=("band", [1, 1, 0, 1, 1]))
    array = array.isel(x=slice(2, None)).transpose("x", "band", "y").expand_dims("time")
    array.encoding = stored | {"_FillValue": -9999}
    WRITERS[form](xarray.Dataset({"cube": array}), tmp_path / "data")
    scene = read_scene(tmp_path / "data")
    assert_array_equal(scene.cube, values[:, 2:, [0, 1, 3, 4]])
    assert scene.wavelengths.tolist() == [400, 500, 700, 800]
    assert (scene.crs, scene.transform.c) == (utm["crs"], utm["transform"].c + 60)
    if form.startswith("netcdf"):
        path = tmp_path / "data"
        path.write_bytes(path.read_bytes()[:-300])
        with pytest.raises(ValueError, match="truncated"):
            read_scene(path)


def test_a_bare_zarr_array(tmp_path, cube):
    path = tmp_path / "a.zarr"
    zarr.create_array(path, data=cube, attributes={"wavelength": WAVELENGTHS})
    assert_allclose(read_scene(path).wavelengths, WAVELENGTHS)
    chunk = path / "c/0/0/0"
    chunk.write_bytes(chunk.read_bytes()[:50])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)
    facts = json.loads((path / "zarr.json").read_text())
    (path / "zarr.json").write_text(json.dumps(facts | {"shape": [9000] * 3}))
    with pytest.raises(ValueError, match="but describes"):
        read_scene(path)


@pytest.mark.parametrize("key", ["compressor", "filters"])
def test_zarr_never_unpickles(tmp_path, cube, key):
    zarr.create_array(tmp_path / "a", data=cube, zarr_format=2)
    codec = {"id": "pickle"}
    facts = json.loads((tmp_path / "a/.zarray").read_text())
    (tmp_path / "a/.zarray").write_text(
        json.dumps(facts | {key: [codec] if key == "filters" else codec})
    )
    with pytest.raises(ValueError, match=r"as a pickle|No Zarr data type"):
        read_scene(tmp_path / "a")


def test_hdf5_reads_no_other_file(tmp_path, cube):
    save_hdf5(tmp_path / "other.h5", {"cube": cube})
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["cube"] = h5py.ExternalLink("other.h5", "scan/cube")
    with pytest.raises(ValueError, match="holds no such image"):
        read_scene(tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset(
            "cube", (2, 2, 2), "u1", external=str(tmp_path / "other.h5")
        )
    with pytest.raises(ValueError, match="in other files"):
        read_scene(tmp_path / "a.h5")


def test_damaged_npz_files(tmp_path, cube):
    path = tmp_path / "a.npz"
    np.savez(path, cube=cube)
    with zipfile.ZipFile(path) as archive:
        member = archive.read("cube.npy")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "cube.npy", member.replace(b"(6, 9, 5), }      ", b"(6000, 9000, 5), }")
        )
    with pytest.raises(ValueError, match="but describes"):
        read_scene(path)


def test_a_smaller_y_is_not_taken_for_the_image(tmp_path, cube):
    np.savez(tmp_path / "a.npz", X=cube, Y=cube[..., :2])
    with pytest.raises(ValueError, match="several images"):
        read_scene(tmp_path / "a.npz")
