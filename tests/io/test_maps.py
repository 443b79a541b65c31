import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from numpy.testing import assert_array_equal
from rasterio import Affine

from skhsi import Scene
from skhsi.io import read_labels, read_scene, write_map
from skhsi.io._writing import map_values as _map_values

NORTH_UP = Affine(30, 0, 4_500_000, 0, -30, 3_200_000)
ROTATED = Affine(24, -18, 700_000, -18, -24, 4_000_000)
either_format = pytest.mark.parametrize("name", ["map.tif", "map.img"])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "name", ["map.tif", "map.img", "map.bil", "map.bip", "map.hdr"]
)
@pytest.mark.parametrize(
    ("epsg", "transform"),
    [(3035, NORTH_UP), (32612, ROTATED), (4326, Affine(1e-4, 0, 13, 0, -1e-4, 52))],
)
def test_maps_line_up_and_carry_only_their_own_facts(
    geotiff, cube, tmp_path, monkeypatch, name, epsg, transform
):
    def edit(dataset):
        dataset.scales = [0.01] * 5
        dataset.update_tags(wavelength="400, 500, 600, 700, 800")

    monkeypatch.setattr(_map_values, "STRIP_BYTES", 600)
    cube[1, 1] = -9
    place = {"crs": f"EPSG:{epsg}", "transform": transform}
    scene = read_scene(geotiff(cube, edit=edit, nodata=-9, **place))
    image = cube[..., :2].astype("f4")
    path = write_map(tmp_path / name, image, like=scene, band_names=["soil", "crop"])
    image[1, 1] = np.nan
    with rasterio.open(path) as dataset:
        assert_array_equal(dataset.read().transpose(1, 2, 0), image)
        assert dataset.crs.to_epsg() == epsg
        assert dataset.transform.almost_equals(transform, 1e-9)
        assert dataset.descriptions == ("soil", "crop")
        assert np.isnan(dataset.nodata)
        assert dataset.scales == (1, 1)
    again = read_scene(tmp_path / name)
    assert again.wavelengths is None
    assert_array_equal(again.cube, image)


def test_a_grid_that_envi_cannot_express_is_refused(cube, tmp_path):
    scene = Scene(cube, crs="EPSG:32633", transform=(30, 9, 0, 0, -30, 0))
    with pytest.raises(ValueError, match="Write a GeoTIFF"):
        write_map(tmp_path / "map.img", cube, like=scene)
    assert not contents(tmp_path)


@either_format
def test_class_maps(cube, utm, tmp_path, name):
    scene = Scene(cube, mask=cube[..., 0] > 30, **utm)
    classes = cube[..., 1] % 3 + 1
    legend = {
        "class_names": ["a", "b", "c"],
        "colors": {"a": "#102030", 3: (1.0, 0, 0)},
    }
    path = write_map(tmp_path / name, classes, like=scene, **legend)
    with rasterio.open(path) as dataset:
        assert (dataset.dtypes, dataset.nodata) == (("uint8",), 0)
        assert_array_equal(dataset.read(1), classes * scene.mask)
        assert dataset.colormap(1)[1] == (16, 32, 48, 255)
        assert dataset.colormap(1)[3] == (255, 0, 0, 255)
    # rasterio shows the names that GDAL has read only in a copy.
    rasterio.shutil.copy(path, tmp_path / "copy.vrt", driver="VRT")
    assert "<Category>b</Category>" in (tmp_path / "copy.vrt").read_text()
    labels = read_labels(path, scene)
    again = read_labels(write_map(tmp_path / "again.tif", labels, like=scene))
    assert again.class_names == labels.class_names == {1: "a", 2: "b", 3: "c"}
    assert again.colors == labels.colors


@either_format
@pytest.mark.parametrize(
    "values", [[0, 1], [False, True], [0, 255], [-1, 3], [5, 70_000], [-(2**40), 1]]
)
def test_no_valid_integer_becomes_no_data(gdal, tmp_path, name, values):
    scene = Scene(np.ones((1, 3, 2)), mask=[[1, 1, 0]])
    image = scene.pixels().to_image(values)
    with gdal(write_map(tmp_path / name, image, like=scene)) as dataset:
        assert dataset.read(1, masked=True).tolist() == [[*values, None]]


@either_format
def test_names_stay_text(gdal, tmp_path, name):
    names = ["a, b", "{c}", "=1+1", "x}\nbands = 9", "; é<&>", "wavelength = 5"]
    kept = ["a, b", "{c}", "=1+1", "x} bands = 9", "; é<&>", "wavelength = 5"]
    if name == "map.img":
        kept[:4] = ["a; b", "(c)", "=1+1", "x) bands = 9"]
    path = write_map(tmp_path / name, np.ones((2, 2, 6)), band_names=names)
    assert read_scene(path).band_names.tolist() == kept
    with gdal(path) as dataset:
        assert list(dataset.descriptions) == kept
    write_map(path, np.arange(1, 7)[None], class_names=names, overwrite=True)
    assert list(read_labels(path).class_names.values()) == kept


@pytest.mark.parametrize(
    ("image", "expected"),
    [([[0, 14, 1]], {1: "a", 14: "b"}), ([[np.nan, 2.0]], {1: "a", 2: "b"})],
)
def test_a_list_of_names_follows_the_classes(tmp_path, image, expected):
    path = write_map(tmp_path / "map.tif", image, class_names=["a", "b"])
    assert read_labels(path).class_names == expected


@pytest.mark.parametrize("angle", [-27, 90, 180])
@pytest.mark.parametrize("kind", ["UTM", "Arbitrary"])
def test_a_rotated_envi_grid_comes_back(envi, cube, tmp_path, angle, kind):
    grid = f"{kind}, 2, 3, 10, 20, 4, 5, 33, North, WGS-84, rotation={angle}"
    path = envi(cube, f"map info = {{{grid}}}")
    written = write_map(tmp_path / "map.img", cube, like=read_scene(path))
    with rasterio.open(path) as source, rasterio.open(written) as result:
        assert result.transform.almost_equals(source.transform, 1e-9)


def test_masked_arrays_give_no_data(tmp_path):
    path = write_map(tmp_path / "map.tif", np.ma.masked_equal([[1.0, 2.0]], 2))
    assert read_scene(path).mask.tolist() == [[True, False]]


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (np.ones(54), {}, "to_image"),
        (np.ones((9, 6)), {}, r"the scene is \(6, 9\)"),
        (np.ones((6, 9), complex), {}, "real numbers"),
        (np.ones((6, 9, 2)), {"band_names": ["a"]}, "1 band names for 2"),
        (np.ones((6, 9, 2), int), {"class_names": ["a"]}, "single band of integers"),
        (np.eye(6, 9, dtype=int), {"class_names": ["a", "b"]}, "Give a dict"),
        (np.arange(54).reshape(6, 9), {"class_names": ["a"]}, "Give a dict"),
        (np.ones((6, 9), int), {"colors": ["reddish"]}, "A colour is"),
        (np.ones((6, 9), int), {"colors": {"a": "#000000"}}, "not a class"),
    ],
)
def test_bad_arguments(cube, tmp_path, image, options, message):
    with pytest.raises(ValueError, match=message):
        write_map(tmp_path / "map.tif", image, like=Scene(cube), **options)
    assert not contents(tmp_path)


def test_bad_paths(cube, tmp_path):
    with pytest.raises(ValueError, match=r"use \.tif"):
        write_map(tmp_path / "map.png", cube)
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        write_map(tmp_path / "missing/map.tif", cube)


@pytest.mark.parametrize("name", ["scene.img", "scene.hdr", "scene.dat", "link.tif"])
def test_an_input_is_never_replaced(envi, cube, tmp_path, name):
    path = envi(cube)
    (tmp_path / "link.tif").symlink_to(path)
    before = contents(tmp_path)
    scene = read_scene(path).load().drop_bands([0]).map_pixels(np.sqrt).crop()
    with pytest.raises(FileExistsError, match=r"is an input|header of scene\.img"):
        write_map(tmp_path / name, cube, like=scene, overwrite=True)
    assert contents(tmp_path) == before


@either_format
def test_replacing_must_be_asked_for_and_leaves_nothing_stale(tmp_path, name):
    path = write_map(tmp_path / name, [["old"]])
    Path(f"{path}.ovr").write_text("pyramids of the old map")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_map(path, [[2]])
    write_map(path, [[2]], overwrite=True)
    assert set(contents(tmp_path)) <= {name, "map.hdr"}
    assert "old" not in read_labels(path).class_names.values()


@either_format
@pytest.mark.parametrize("limit", [10, 50_000, 119_000])
def test_a_write_that_the_system_cuts_short(tmp_path, name, limit):
    path = write_map(tmp_path / name, [["old"]])
    before = contents(tmp_path)
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limits[1]))
    try:
        with pytest.raises(OSError, match=f"Cannot write .*{name}"):
            write_map(path, np.ones((100, 100, 3), "f4"), overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_a_full_disk_is_refused_before_writing(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(OSError, match="needs 800 bytes, and the disk has 100 free"):
        write_map(tmp_path / "map.tif", np.ones((10, 10)))
    assert not contents(tmp_path)


@either_format
@pytest.mark.parametrize("step", range(4))
@pytest.mark.parametrize("after", [False, True])
def test_an_interrupt_while_publishing(tmp_path, monkeypatch, name, step, after):
    path = write_map(tmp_path / name, [["old"]])
    before = contents(tmp_path)
    steps, replace = iter(range(99)), os.replace

    def interrupted(*move):
        is_due = next(steps) == step
        if after or not is_due:
            replace(*move)
        if is_due:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_map(path, [["new", "newer"]], overwrite=True)
    assert contents(tmp_path) == before


def test_another_images_header_is_never_replaced(envi, cube):
    other = envi(cube, name="raw.bil", interleave="bil")
    with pytest.raises(FileExistsError, match=r"header of raw\.bil"):
        write_map(other.with_suffix(".img"), cube[..., 0], overwrite=True)
    assert np.array_equal(read_scene(other).cube, cube)
