from types import SimpleNamespace

import numpy as np
import pytest
import rasterio

from skhsi.cli import main


@pytest.fixture
def skhsi(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder, as the shell would."""
    monkeypatch.chdir(tmp_path)

    def run(line, *paths):
        try:
            status = main([*line.split(), *map(str, paths)])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def refused(skhsi, tmp_path):
    """Return the one line with which a command fails, having changed no file."""

    def contents():
        return {p: p.is_file() and p.read_bytes() for p in tmp_path.rglob("*")}

    def run(line):
        before = contents()
        result = skhsi(line)
        assert result.status != 0
        assert contents() == before
        (message,) = result.err.splitlines()
        assert message.startswith("skhsi: error: ")
        return message

    return run


@pytest.fixture
def write_tiff(tmp_path):
    """Write an image with GDAL, on a grid in EPSG:3035."""

    def write(name, image, wavelengths=(), nodata=None, left=0):
        bands = np.moveaxis(np.atleast_3d(image), 2, 0)
        count, height, width = bands.shape
        with rasterio.open(
            tmp_path / name,
            "w",
            driver="GTiff",
            count=count,
            height=height,
            width=width,
            dtype=bands.dtype,
            nodata=nodata,
            crs="EPSG:3035",
            transform=rasterio.Affine(30, 0, 4_500_000 + 30 * left, 0, -30, 3_200_000),
        ) as file:
            file.write(bands)
            for band, nm in enumerate(wavelengths, 1):
                file.update_tags(band, wavelength=nm, wavelength_units="Nanometers")

    return write


@pytest.fixture
def read_aligned():
    """Read an output with GDAL, having checked that it lies on an input's grid."""

    def read(output, source):
        with rasterio.open(output) as result, rasterio.open(source) as original:
            assert result.crs.to_epsg() == original.crs.to_epsg() is not None
            assert result.transform.almost_equals(original.transform)
            return np.moveaxis(result.read(masked=True), 0, 2), result.descriptions

    return read
