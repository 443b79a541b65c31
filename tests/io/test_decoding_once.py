"""A compressed file that is too large for the tile cache is decoded only once."""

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


def write(path, interleave):
    profile = {"height": 70, "width": 50, "count": 6, "dtype": "int16", "nodata": -9999}
    profile |= {"tiled": True, "blockxsize": 16, "blockysize": 16, "compress": "lzw"}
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
