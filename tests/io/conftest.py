import warnings

import numpy as np
import pytest
import rasterio
from rasterio import Affine

ENVI_TYPES = {"u1": 1, "i2": 2, "i4": 3, "f4": 4, "f8": 5, "u2": 12, "u4": 13, "i8": 14}
STORED_AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}


@pytest.fixture
def cube():
    """Not square, and with no two values alike, so that any mix-up of axes shows."""
    values = np.random.default_rng(0).permutation(6 * 9 * 5) + 1
    return values.reshape(6, 9, 5).astype("int16")


@pytest.fixture
def utm():
    return {"crs": "EPSG:32633", "transform": Affine(30, 0, 364095, 0, -30, 5809965)}


@pytest.fixture
def envi(tmp_path):
    """Write an ENVI image by hand, with more header lines, and return its path."""

    def write(cube, *lines, interleave="bsq", name="scene.img", header=None, offset=0):
        path = tmp_path / name
        stored = cube.transpose(STORED_AXES[interleave.lower()])
        path.write_bytes(bytes(offset) + stored.tobytes())
        text = [
            "ENVI",
            f"samples = {cube.shape[1]}",
            f"lines = {cube.shape[0]}",
            f"bands = {cube.shape[2]}",
            f"header offset = {offset}",
            f"data type = {ENVI_TYPES[cube.dtype.str[1:]]}",
            f"interleave = {interleave}",
            f"byte order = {int(cube.dtype.str[0] == '>')}",
            *lines,
        ]
        header_path = tmp_path / header if header else path.with_suffix(".hdr")
        header_path.write_text("\n".join(text) + "\n", "utf-8")
        return path

    return write


@pytest.fixture
def gdal():
    """Open a file with rasterio, which warns if it is not georeferenced."""

    def open_quietly(*arguments, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            return rasterio.open(*arguments, **options)

    return open_quietly


@pytest.fixture
def geotiff(tmp_path, gdal):
    """Write a GeoTIFF with rasterio, and return its path."""

    def write(cube, name="scene.tif", edit=lambda dataset: None, kinds=(), **profile):
        bands = np.atleast_3d(cube).transpose(2, 0, 1)
        profile |= dict(zip(("count", "height", "width"), bands.shape, strict=True))
        with gdal(tmp_path / name, "w", "GTiff", dtype=cube.dtype, **profile) as out:
            if kinds:
                out.colorinterp = kinds
            out.write(bands)
            edit(out)
        return tmp_path / name

    return write


@pytest.fixture
def emit(tmp_path, cube):
    """An EMIT file whose map grid is the stored image, turned, inside a border."""
    import h5py

    rows, cols = (np.pad(np.rot90(axis) + 1, 1) for axis in np.indices(cube.shape[:2]))
    reflectance = cube.astype("f4")
    reflectance[2, 3] = -9999
    reflectance[..., 1] = -0.01
    with h5py.File(tmp_path / "emit.nc", "w") as file:
        file["reflectance"] = reflectance
        file["reflectance"].attrs["_FillValue"] = np.float32([-9999])
        file["location/glt_x"], file["location/glt_y"] = cols, rows
        file["sensor_band_parameters/wavelengths"] = [400.0, 500, 600, 700, 800]
        file["sensor_band_parameters/fwhm"] = np.full(5, 8.5)
        file["sensor_band_parameters/good_wavelengths"] = [1, 0, 1, 1, 1]
        file.attrs["geotransform"] = [10, 0.5, 0, 50, 0, -0.5]
        file.attrs["spatial_ref"] = np.bytes_(rasterio.CRS.from_epsg(4326).to_wkt())
    return tmp_path / "emit.nc"
