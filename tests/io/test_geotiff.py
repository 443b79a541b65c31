import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.io import read_scene
from skhsi.io._images import gdal, gdal_storage
from skhsi.scene import _stored

TILED = {"tiled": True, "blockxsize": 16, "blockysize": 16}


@pytest.fixture
def large(monkeypatch):
    """A cube that is read in many tiles."""
    monkeypatch.setattr(_stored, "TILE_BYTES", 4 * 16 * 16 * 8)
    return np.random.default_rng(0).integers(1, 999, (70, 50, 4), "int16")


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("layout", [{"blockysize": 3}, TILED | {"compress": "lzw"}])
def test_layouts(geotiff, large, utm, interleave, layout):
    large[40, 40, 2] = large[..., 1] = -5
    path = geotiff(large, nodata=-5, interleave=interleave, **layout, **utm)
    scene = pickle.loads(pickle.dumps(read_scene(path)))
    expected = Scene(large, nodata=-5)
    assert len(list(scene.source.tiling.windows())) > 3
    assert (scene.crs, scene.transform) == (utm["crs"], utm["transform"])
    assert_array_equal(scene.cube, expected.cube)
    rows = np.random.default_rng(0).permutation(3499)[:900]
    assert_array_equal(scene.pixels()[rows], expected.pixels()[rows])
    window = slice(20, 66), slice(7, 45)
    assert_array_equal(scene.crop(*window).pixels(), expected.crop(*window).pixels())


def test_reading_without_a_georeference_sets_no_warnings_filter(
    geotiff, large, monkeypatch
):
    # Filters are global, so one that a reading thread sets can be undone by another.
    path = geotiff(large, **TILED)
    with monkeypatch.context() as patch:
        patch.setattr(gdal, "warnings", None)
        scene = read_scene(path)
        assert_array_equal(scene.cube, large)
    assert scene.transform is None


def test_a_pass_decodes_each_tile_once(geotiff, large, monkeypatch):
    scene = read_scene(geotiff(large, **TILED))
    pixels, loads = scene.pixels(), []
    load = gdal_storage.GdalStorage.load
    monkeypatch.setattr("skhsi.scene._cache.MAX_FILE_TILE_BYTES", 0)
    monkeypatch.setattr(
        gdal_storage.GdalStorage, "load", lambda *given: loads.append(1) or load(*given)
    )
    np.asarray(pixels[np.random.default_rng(0).permutation(len(pixels))])
    assert 1 < len(loads) <= len(list(scene.source.tiling.windows()))


def tag_bands(dataset):
    for band in dataset.indexes:
        tags = {"wavelength": 0.3 + band / 10, "FWHM": 0.01, "bbl": int(band != 2)}
        dataset.update_tags(band, wavelength_units="Micrometers", **tags)


def tag_imagery(dataset):
    for band in dataset.indexes:
        dataset.update_tags(band, "IMAGERY", CENTRAL_WAVELENGTH_UM=0.3 + band / 10)


def tag_dataset(dataset):
    dataset.update_tags(ns="ENVI", wavelength="{400, 500, 600}", bbl="{1, 1, 0}")


def name_bands(dataset):
    dataset.descriptions = [f"band {b} ({b + 3}00.0 Nanometers)" for b in (1, 2, 3)]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (tag_bands, [400, 600]),
        (tag_imagery, [400, 500, 600]),
        (tag_dataset, [400, 500]),
        (name_bands, [400, 500, 600]),
    ],
)
def test_wavelengths_wherever_programs_put_them(geotiff, cube, edit, expected):
    assert_allclose(read_scene(geotiff(cube[..., :3], edit=edit)).wavelengths, expected)


def test_lists_left_from_before_a_band_subset_are_ignored(geotiff, cube):
    scene = read_scene(geotiff(cube[..., :2], edit=tag_dataset))
    assert (scene.shape[2], scene.wavelengths, scene.transform) == (2, None, None)


def test_a_band_name_in_latin_1(geotiff, cube):
    def edit(dataset):
        dataset.descriptions = ["0.4 ?m"] * 5

    path = geotiff(cube, edit=edit)
    path.write_bytes(path.read_bytes().replace(b"4 ?m", b"4 \xb5m"))
    assert_array_equal(read_scene(path).cube, cube)


def test_scale_and_offset(geotiff, cube):
    def edit(dataset):
        dataset.scales, dataset.offsets = [0.5] * 5, range(5)

    scene = read_scene(geotiff(cube, edit=edit))
    assert_array_equal(scene.cube, cube / 2 + np.arange(5))


def test_mask_and_alpha_bands(geotiff, cube):
    valid = cube[..., 0] > 50
    path = geotiff(cube, edit=lambda dataset: dataset.write_mask(valid))
    assert_array_equal(read_scene(path).mask, valid)
    rgba = np.dstack([cube[..., :3], 255 * valid]).astype("u1")
    scene = read_scene(geotiff(rgba, "rgba.tif", photometric="rgb", alpha="yes"))
    assert scene.shape[2] == 3
    assert_array_equal(scene.mask, valid)


@pytest.mark.parametrize("options", [{}, {"compress": "deflate", "interleave": "band"}])
@pytest.mark.parametrize("fraction", [0, 0.001, 0.5, 0.99])
def test_a_truncated_file_is_refused_on_opening(geotiff, large, options, fraction):
    path = geotiff(large, **options)
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    with pytest.raises(ValueError, match="truncated"):
        read_scene(path)


def test_a_file_that_claims_a_terabyte(gdal, tmp_path):
    size = {"width": 40_000, "height": 40_000, "count": 320, "dtype": "int16"}
    blocks = {"tiled": True, "blockxsize": 2048, "blockysize": 2048, "sparse_ok": True}
    gdal(tmp_path / "huge.tif", "w", "GTiff", **size, **blocks).close()
    with pytest.raises(ValueError, match="describes 1,024,000,000,000"):
        read_scene(tmp_path / "huge.tif")


def test_complex_values_are_refused(geotiff, cube):
    with pytest.raises(ValueError, match="not real numbers"):
        read_scene(geotiff(cube.astype("complex64")))


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("limit", [1024, 3 * 2048])
def test_a_window_over_large_blocks_is_read_in_parts(
    geotiff, large, monkeypatch, interleave, limit
):
    monkeypatch.setattr(gdal_storage, "MOST_CACHED_BYTES", limit)
    storage = read_scene(geotiff(large, interleave=interleave, **TILED)).source.storage
    assert_array_equal(storage.load(slice(7, 66), slice(15, 49)), large[7:66, 15:49])
