"""A file that is too large for the tile cache is mapped, or decoded only once."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skhsi.io import read_scene
from skhsi.io._images.gdal_storage import GdalStorage
from skhsi.scene import _cache, _spill, _stored

rasterio = pytest.importorskip("rasterio")

CUBE = np.random.default_rng(0).integers(1, 9000, (70, 50, 6)).astype("i2")
CUBE[3, 4] = CUBE[..., 2] = -9999
EXPECTED = np.delete(np.delete(CUBE.reshape(-1, 6), 154, axis=0), 2, axis=1)


@pytest.fixture
def decoded_pixels(monkeypatch):
    """Make the tiles and their cache tiny, and count the pixels that GDAL decodes."""
    for module in _cache, _stored:
        monkeypatch.setattr(module, "MAX_FILE_TILE_BYTES", 4000)
    for name in "TILE_BYTES", "GLANCE_BYTES":
        monkeypatch.setattr(_stored, name, 4000)
    counts, load = [], GdalStorage.load

    def counting(self, rows, cols):
        counts.append((rows.stop - rows.start) * (cols.stop - cols.start))
        return load(self, rows, cols)

    monkeypatch.setattr(GdalStorage, "load", counting)
    return counts


def write(path, interleave, **options):
    profile = {"height": 70, "width": 50, "count": 6, "dtype": "int16", "nodata": -9999}
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "lzw"}
    profile |= options or tiles
    profile |= {"interleave": interleave, "transform": rasterio.Affine.scale(2, -2)}
    with rasterio.open(path, "w", **profile) as file:
        file.write(CUBE.transpose(2, 0, 1))
    return path


@pytest.mark.parametrize("interleave", ["band", "pixel"])
def test_later_passes_decode_nothing(tmp_path, decoded_pixels, interleave):
    pixels = read_scene(write(tmp_path / "cube.tif", interleave)).pixels()
    assert_array_equal(pixels, EXPECTED)
    assert_array_equal(pixels[::-7], EXPECTED[::-7])
    assert sum(decoded_pixels) <= 70 * 50 + 16 * 16  # And one tile, at opening.


def test_with_no_room_on_disk_each_pass_decodes(tmp_path, decoded_pixels, monkeypatch):
    monkeypatch.setattr(_spill.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert_array_equal(read_scene(write(tmp_path / "a.tif", "band")).pixels(), EXPECTED)
    assert sum(decoded_pixels) >= 2 * 70 * 50


@pytest.mark.parametrize("interleave", ["band", "pixel"])
@pytest.mark.parametrize("endianness", ["little", "big"])
def test_plain_strips_are_mapped(tmp_path, decoded_pixels, interleave, endianness):
    # GDAL would write the strips that are all no-data last.
    options = {"blockysize": 4, "endianness": endianness, "nodata": None}
    path = write(tmp_path / "a.tif", interleave, **options)
    assert_array_equal(read_scene(path, nodata=-9999).pixels(), EXPECTED)
    assert sum(decoded_pixels) <= 4 * 50


@pytest.mark.parametrize("options", [{"nbits": 14}, {"sparse_ok": True}])
def test_packed_or_shuffled_strips_are_not_mapped(tmp_path, decoded_pixels, options):
    cube = np.abs(CUBE).astype("u2")
    profile = {"height": 70, "width": 50, "count": 6, "dtype": "uint16", **options}
    profile |= {"blockysize": 4, "transform": rasterio.Affine.scale(2, -2)}
    rasterio.open(tmp_path / "a.tif", "w", **profile).close()
    for top in [0, 8, 4, *range(12, 70, 4)]:
        with rasterio.open(tmp_path / "a.tif", "r+") as file:
            window = (top, min(top + 4, 70)), (0, 50)
            file.write(cube[top : top + 4].transpose(2, 0, 1), window=window)
    pixels = read_scene(tmp_path / "a.tif", nodata=np.nan).pixels()
    assert_array_equal(pixels, cube.reshape(-1, 6))


def test_a_file_in_column_order_gives_the_same_pixels(tmp_path, decoded_pixels):
    np.save(tmp_path / "cube.npy", np.asfortranarray(CUBE))
    scene = read_scene(tmp_path / "cube.npy", nodata=-9999, band_axis=2)
    assert_array_equal(scene.pixels(), EXPECTED)
    assert_array_equal(scene.cube[scene.mask], EXPECTED)
