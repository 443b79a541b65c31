"""The options that say how to read the image, and replacing another format's maps."""

import numpy as np
import pytest

from tests.io import mock_products as mock


@pytest.fixture
def counts():
    return np.random.default_rng(0).integers(100, 900, (12, 17, 6), "int16")


def test_white_and_dark(skhsi, refused, write_tiff, counts):
    dark = np.zeros((2, 17, 6), "int16")
    write_tiff("raw.tif", np.tile(counts[:1], (3, 1, 1)))
    write_tiff("white.tif", 4 * counts[:1])
    write_tiff("dark.tif", dark)
    result = skhsi("info raw.tif --white white.tif --dark dark.tif")
    assert ("0.25 to 0.25" in result.out, result.err) == (True, "")
    write_tiff("dark.tif", -2 * counts[:1])
    assert "0.5 to 0.5" in skhsi("info raw.tif --white white.tif --dark dark.tif").out
    assert "--dark needs --white" in refused("info raw.tif --dark dark.tif")


def test_the_band_axis_and_wavelengths(skhsi, tmp_path, counts):
    np.save(tmp_path / "a.npy", counts.transpose(2, 0, 1))
    (tmp_path / "nm.txt").write_text("400\n500\n600\n700\n800\n900\n")
    assert "12 rows x 17 columns x 6 bands" in skhsi("info a.npy --band-axis 0").out
    for listed in "nm.txt", "400,500,600,700,800,900":
        out = skhsi(f"info a.npy --wavelengths {listed}").out
        assert "x 6 bands" in out
        assert "400 to 900 nm" in out


def test_band_files_are_stacked(skhsi, write_tiff, counts):
    for band in range(3):
        write_tiff(f"b{band}.tif", counts[..., band])
    for files in "b0.tif b1.tif b2.tif", "b*.tif", ".":
        assert "x 3 bands" in skhsi(f"info {files}").out


def test_a_product_with_flags(skhsi, tmp_path, counts):
    mock.pace(tmp_path, counts, np.eye(12, 17, dtype=bool))
    result = skhsi("unmix pace.nc -n 3 -o out")
    assert "mask 12 pixels" in result.err
    assert "--quality" in result.err
    assert "Longitudes   13 to" in skhsi("info out/abundances.tif").out
    result = skhsi("info pace.nc --quality none")
    assert ("204 (100.0%)" in result.out, result.err) == (True, "")


def test_another_format_leaves_no_stale_map(skhsi, write_tiff, tmp_path, counts):
    write_tiff("a.tif", counts)
    for form, endings in (
        ("geotiff", {".tif"}),
        ("envi", {".img", ".hdr"}),
        ("geotiff", {".tif"}),
    ):
        assert skhsi(f"unmix a.tif -n 3 -o out --overwrite --format {form}").status == 0
        maps = [*tmp_path.glob("out/abundances*"), *tmp_path.glob("out/residual*")]
        assert {path.suffix for path in maps} == endings
