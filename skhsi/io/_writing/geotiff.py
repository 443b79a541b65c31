"""Writing GeoTIFF images."""

import errno
import zlib
from pathlib import Path
from typing import Any

from skhsi.io._images.gdal import (
    georeference_profile,
    is_gdal_error,
    open_dataset,
    window_of,
)
from skhsi.io._images.gdal_storage import read_window
from skhsi.io._writing.map_values import Image
from skhsi.utils.band_lists import as_attributes

TIFF_SUFFIXES = (".tif", ".tiff")


def write_geotiff(path: Path, image: Image) -> None:
    """Write an image, and read it back to be sure that all of it was stored."""
    n_rows, n_cols, n_bands = image.shape
    profile = {"height": n_rows, "width": n_cols, "count": n_bands}
    profile |= georeference_profile(image.grid)
    cols, checksums = slice(0, n_cols), []
    try:
        with open_dataset(
            path,
            "w",
            "GTiff",
            dtype=image.dtype,
            nodata=image.nodata,
            **profile,
            photometric="palette" if image.colors else "minisblack",
            bigtiff="if_safer",
        ) as dataset:
            _describe_bands(dataset, image)
            for rows, strip in image.strips():
                dataset.write(strip.transpose(2, 0, 1), window=window_of(rows, cols))
                checksums.append((rows, zlib.crc32(strip.data)))
        # rasterio does not report a failure to write while it closes a file.
        for rows, checksum in checksums:
            with open_dataset(path, "r", "GTiff") as dataset:
                strip = read_window(dataset, rows, cols, list(dataset.indexes))
            if zlib.crc32(strip.data) != checksum:
                raise _write_failure()
    except Exception as error:
        if not is_gdal_error(error):
            raise
        raise _write_failure() from error


def _describe_bands(dataset: Any, image: Image) -> None:
    if image.band_names:
        dataset.descriptions = image.band_names
    if image.colors:
        dataset.write_colormap(1, image.colors)
    if image.origin:
        n_original, indices = image.origin
        for band, index in enumerate(indices.tolist(), start=1):
            dataset.update_tags(band, original_bands=n_original, original_index=index)
    if image.wavelengths is None:
        return
    # QGIS and GDAL look at each band's tags, and rioxarray at the whole image's.
    dataset.update_tags(**as_attributes(image.wavelengths, image.fwhm))
    for band, centre in enumerate(image.wavelengths.tolist(), start=1):
        width = {} if image.fwhm is None else {"fwhm": float(image.fwhm[band - 1])}
        dataset.update_tags(
            band, wavelength=centre, wavelength_units="Nanometers", **width
        )


def _write_failure() -> OSError:
    return OSError(errno.EIO, "GDAL could not store all of it. Is the disk full?")
