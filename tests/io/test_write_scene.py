"""A scene keeps its values, bands and place through files and through rioxarray."""

import numpy as np
import pytest
import rioxarray
import xarray
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.io import apply_to_file, read_labels, read_scene, write_map, write_scene
from skhsi.unmixing import VCA

pytestmark = pytest.mark.filterwarnings(
    "ignore:::rioxarray", "ignore:::rasterio", "ignore:Use `@`"
)


@pytest.fixture
def scene(cube, utm):
    bands = {"wavelengths": [400.125, 500, 900, 890, 2450], "fwhm": [5, 6, 7, 8, 9.5]}
    return Scene(cube.astype("f4") / 7, mask=1 - np.eye(6, 9), **bands, **utm)


def assert_same(found, scene):
    assert_array_equal(found.cube, scene.cube, strict=True)
    assert_array_equal([found.wavelengths, found.fwhm], [scene.wavelengths, scene.fwhm])
    assert (found.crs, found.transform) == (scene.crs, scene.transform)


@pytest.mark.parametrize("name", ["a.tif", "a.img", "a.bil", "a.hdr"])
def test_write_scene(scene, tmp_path, gdal, name):
    path = write_scene(tmp_path / name, scene)
    assert_same(read_scene(path), scene)
    with gdal(path) as dataset:
        assert float(dataset.tags(1)["wavelength"]) == 400.125
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_scene(path, scene)
    with pytest.raises(FileExistsError, match="is an input"):
        write_scene(path, read_scene(path), overwrite=True)
    part = scene.crop(slice(1, 5)).select_bands([1, 3])
    assert_same(read_scene(write_scene(path, part, overwrite=True)), part)


def test_there_and_back_through_rioxarray(scene, tmp_path):
    scene.to_xarray().rio.to_raster(tmp_path / "theirs.tif")
    assert_same(read_scene(tmp_path / "theirs.tif"), scene)
    for path in (
        tmp_path / "theirs.tif",
        *(write_scene(tmp_path / n, scene) for n in ("a.tif", "a.img")),
    ):
        for masked in True, False:
            with rioxarray.open_rasterio(path, masked=masked) as array:
                assert_same(Scene.from_xarray(array), scene)


@pytest.mark.parametrize("order", [[4, 3, 2, 1, 0], [0, 1, 3, 2, 4], [1, 4]])
def test_wavelengths_follow_their_bands_through_rioxarray(scene, tmp_path, order):
    array = scene.to_xarray()
    assert array.rio.crs == scene.crs
    array.isel(band=order).rio.to_raster(tmp_path / "theirs.tif")
    assert_same(read_scene(tmp_path / "theirs.tif"), scene.select_bands(order))
    with rioxarray.open_rasterio(write_scene(tmp_path / "a.tif", scene)) as array:
        assert_same(
            Scene.from_xarray(array.isel(band=order)), scene.select_bands(order)
        )


@pytest.mark.parametrize("name", ["a.tif", "a.img"])
def test_a_copy_with_no_wavelengths_keeps_its_band_indices(cube, tmp_path, name):
    scene, other = (Scene(cube).select_bands(kept) for kept in ([3, 0, 4], [0, 1, 4]))
    model = VCA(2, random_state=0).fit(scene.pixels())
    copy = read_scene(write_scene(tmp_path / name, scene), dtype=scene.dtype)
    assert copy.band_indices.tolist() == [3, 0, 4]
    assert_array_equal(model.transform(copy.pixels()), model.abundances_)
    with pytest.raises(ValueError, match="other bands"):
        model.transform(read_scene(write_scene(tmp_path / f"b{name}", other)).pixels())


def test_rioxarray_with_scales_and_wavelengths_in_names(geotiff, cube, utm):
    def edit(dataset):
        dataset.scales = [1, 2, 3, 4, 5]
        dataset.descriptions = [f"band {b} ({b + 3}00 Nanometers)" for b in range(1, 6)]

    path = geotiff(cube, edit=edit, nodata=cube[0, 0, 0], **utm)
    for decoded in True, False:
        with rioxarray.open_rasterio(path, mask_and_scale=decoded) as array:
            scene = Scene.from_xarray(array)
        assert_array_equal(scene.cube, read_scene(path).cube)
        assert scene.wavelengths.tolist() == [400, 500, 600, 700, 800]


def test_good_wavelengths_as_a_coordinate(cube):
    coords = {
        "wavelengths": [400, 0, 600, 700, 800],
        "good_wavelengths": ("wavelengths", [1, 0, 1, 1, 0]),
    }
    scene = Scene.from_xarray(xarray.DataArray(cube, coords, ("y", "x", "wavelengths")))
    assert scene.wavelengths.tolist() == [400, 600, 700]
    assert scene.band_indices.tolist() == [0, 2, 3]


@pytest.mark.parametrize("ending", ["tif.tif", "img.img"])
def test_the_maps_of_every_release_open_whole(data_home, ending):
    releases = list((data_home / "released").iterdir())
    assert releases
    for folder in releases:
        with np.load(folder / "expected.npz") as saved:
            mask, abundances, classes = (
                saved["mask"],
                saved["abundances"],
                saved["labels"],
            )
        scene = read_scene(folder / f"abundances_{ending}")
        assert_array_equal(scene.mask, mask)
        assert_allclose(scene.pixels(), abundances[mask])
        labels = read_labels(folder / f"classes_{ending}", scene)
        assert_array_equal(labels, classes * mask)
        assert set(labels.class_names) == set(labels.colors) == set(classes[mask])
        assert scene.crs is not None
        assert len(set(scene.band_names)) == abundances.shape[2]


def test_xarray_keeps_the_bands_positions(cube):
    scene = Scene(cube).select_bands([1, 3, 4])
    back = Scene.from_xarray(scene.to_xarray().isel(band=[0, 2]))
    assert (back.band_indices.tolist(), back.wavelengths) == ([1, 4], None)


def test_every_writer_expands_the_home_folder(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    scene = Scene(np.arange(1.0, 25).reshape(2, 4, 3))
    written = [
        write_scene("~/scene.img", scene),
        write_map("~/map.tif", scene.cube),
        apply_to_file(np.asarray, scene, "~/applied.tif", progress=False),
    ]
    for path in written:
        assert path.parent == tmp_path
        assert_array_equal(read_scene(path).cube, scene.cube)
