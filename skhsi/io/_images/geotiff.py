"""GeoTIFF images."""

import errno
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from skhsi.io._images.gdal import (
    georeference_of,
    georeference_profile,
    is_gdal_error,
    open_dataset,
)
from skhsi.io._images.header import Header
from skhsi.io._raster import PER_BAND_KEYS, Raster, Request, band_facts
from skhsi.io._recognition import Reader
from skhsi.io._storage import FileStorage
from skhsi.io._writing.map_values import Map
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

TIFF_SUFFIXES = (".tif", ".tiff")
_SHARED_KEYS = ("wavelength units", "reflectance scale factor")
_WAVELENGTH_IN_NAME = re.compile(
    r"(?i)(\d{1,6}(?:\.\d{1,20})?) ?(nm|nanom|[uµμ]m|microm)"
)


class TiffStorage(FileStorage):
    """Opens the file for each tile, which also frees GDAL's own cache."""

    def __init__(self, path: Path, dataset: Any) -> None:
        super().__init__(path)
        self.shape = (dataset.height, dataset.width, dataset.count)
        self.dtype = np.dtype(dataset.dtypes[0].replace("complex_int16", "complex64"))
        self.chunk_shape = dataset.block_shapes[0]
        self.has_mask = "per_dataset" in [f.name for f in dataset.mask_flag_enums[0]]
        self.check_plausible()
        if (end := _end_of_last_block(dataset)) > self.stamp[0]:
            raise ValueError(
                f"{path} is truncated: it holds {self.stamp[0]:,} bytes, but its image "
                f"needs {end:,}."
            )

    def load(self, rows: slice, cols: slice) -> Array:
        self.check_unchanged()
        with _reading(self.path) as dataset:
            return _read_window(dataset, rows, cols)

    def load_mask(self, rows: slice, cols: slice) -> Array | bool:
        if not self.has_mask:
            return True
        with _reading(self.path) as dataset:
            return np.asarray(dataset.read_masks(1, window=_window(rows, cols)) > 0)


def open_geotiff(path: Path, request: Request) -> Raster:
    """Open a TIFF, with the band information of GDAL, ENVI or the EnMAP-Box."""
    with _reading(path) as dataset:
        storage = TiffStorage(path, dataset)
        facts = band_facts(_as_header(dataset, path), dataset.count)
        is_alpha = np.array([kind.name == "alpha" for kind in dataset.colorinterp])
        if is_alpha.any():
            facts["good_bands"] = ~is_alpha & np.not_equal(facts["good_bands"], False)
        if any(names := _band_names(dataset)):
            facts["band_names"] = names
        colors = dataset.colormap(1) if dataset.colorinterp[0].name == "palette" else {}
        return Raster(
            storage,
            tuple(map(Path, dataset.files)),
            georeference_of(dataset),
            class_names=_read_class_names(path),
            colors={value: color[:3] for value, color in colors.items()},
            **facts,
        )


def _as_header(dataset: Any, path: Path) -> Header:
    """Gather a TIFF's tags under ENVI's keys. Those of single bands prevail."""
    whole = Header(dataset.tags() | dataset.tags(ns="ENVI"), path)
    whole = whole.without_other_lengths(PER_BAND_KEYS, dataset.count)
    fields = {key: whole.text(key) for key in (*PER_BAND_KEYS, *_SHARED_KEYS)}
    bands = [
        Header(dataset.tags(band) | dataset.tags(band, ns="ENVI"), path)
        for band in dataset.indexes
    ]
    for key in PER_BAND_KEYS:
        if all(key in band for band in bands):
            fields[key] = " ".join(band.text(key) for band in bands)
    for key in _SHARED_KEYS:
        fields[key] = bands[0].text(key) or fields[key]
    if not fields["wavelength"]:
        fields |= _other_wavelengths(dataset)
    # GDAL turns ENVI's gains into its own scales, so only those count.
    fields["data gain values"] = " ".join(map(repr, dataset.scales))
    fields["data offset values"] = " ".join(map(repr, dataset.offsets))
    if dataset.nodata is not None:
        fields["data ignore value"] = repr(dataset.nodata)
    return Header(fields, path)


def _other_wavelengths(dataset: Any) -> dict[str, str]:
    imagery = [dataset.tags(band, ns="IMAGERY") for band in dataset.indexes]
    fields = {
        key: " ".join(tags[tag] for tags in imagery)
        for key, tag in (("wavelength", "CENTRAL_WAVELENGTH_UM"), ("fwhm", "FWHM_UM"))
        if all(tag in tags for tags in imagery)
    }
    if "wavelength" in fields:
        return fields | {"wavelength units": "um"}
    matches = [_WAVELENGTH_IN_NAME.search(name) for name in _band_names(dataset)]
    centres = [match[1] for match in matches if match]
    return {"wavelength": " ".join(centres)} if all(matches) else {}


def _band_names(dataset: Any) -> list[str]:
    try:
        return [name or "" for name in dataset.descriptions]
    except UnicodeDecodeError:  # rasterio gives no way to their bytes.
        return [""] * dataset.count


def _end_of_last_block(dataset: Any) -> int:
    height, width = dataset.block_shapes[0]
    block = f"{(dataset.width - 1) // width}_{(dataset.height - 1) // height}"
    return sum(
        int(dataset.get_tag_item(f"BLOCK_{item}_{block}", "TIFF", dataset.count) or 0)
        for item in ("OFFSET", "SIZE")
    )


def write_geotiff(path: Path, image: Map) -> None:
    """Write a map, with its class names in the sidecar where GDAL keeps them."""
    n_rows, n_cols, n_bands = image.shape
    profile = {"height": n_rows, "width": n_cols, "count": n_bands}
    profile |= georeference_profile(image.georeference)
    checksums = []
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
            if image.band_names:
                dataset.descriptions = image.band_names
            if image.colors:
                dataset.write_colormap(1, image.colors)
            for rows, strip in image.strips():
                window = _window(rows, slice(0, n_cols))
                dataset.write(strip.transpose(2, 0, 1), window=window)
                checksums.append((rows, zlib.crc32(strip.data)))
        # rasterio does not report a failure to write while it closes a file.
        for rows, checksum in checksums:
            with open_dataset(path, "r", "GTiff") as dataset:
                strip = _read_window(dataset, rows, slice(0, n_cols))
            if zlib.crc32(strip.data) != checksum:
                raise _write_failure()
    except Exception as error:
        if not is_gdal_error(error):
            raise
        raise _write_failure() from error
    if image.class_names:
        _write_class_names(path, image.class_names)


def _write_failure() -> OSError:
    return OSError(errno.EIO, "GDAL could not store all of it. Is the disk full?")


def sidecar_of(path: Path) -> Path:
    """Return the file in which GDAL keeps what a format has no place for."""
    return path.with_name(f"{path.name}.aux.xml")


def _read_class_names(path: Path) -> dict[int, str]:
    if not sidecar_of(path).is_file():
        return {}
    try:
        categories = ElementTree.parse(sidecar_of(path)).findall(
            "PAMRasterBand[@band='1']/CategoryNames/Category"
        )
    except ElementTree.ParseError:  # GDAL, too, ignores a sidecar that it cannot read.
        return {}
    return {value: item.text for value, item in enumerate(categories) if item.text}


def _write_class_names(path: Path, names: dict[int, str]) -> None:
    # GDAL has written a sidecar already if the CRS does not fit in a TIFF's keys.
    sidecar = sidecar_of(path)
    root = ElementTree.fromstring(
        sidecar.read_bytes() if sidecar.exists() else "<PAMDataset/>"
    )
    band = ElementTree.SubElement(root, "PAMRasterBand", band="1")
    categories = ElementTree.SubElement(band, "CategoryNames")
    for value in range(max(names) + 1):
        ElementTree.SubElement(categories, "Category").text = names.get(value)
    sidecar.write_text(ElementTree.tostring(root, "unicode"), "utf-8")


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    try:
        with open_dataset(path, "r", "GTiff") as dataset:
            yield dataset
    except Exception as error:
        if not is_gdal_error(error):
            raise
        raise ValueError(
            f"{path} is truncated, damaged or not a TIFF: {error.__cause__ or error}"
        ) from error


def _read_window(dataset: Any, rows: slice, cols: slice) -> Array:
    window = _window(rows, cols)
    if dataset.interleaving.name != "pixel":
        return np.asarray(dataset.read(window=window)).transpose(1, 2, 0)
    values = np.empty((window.height, window.width, dataset.count), dataset.dtypes[0])
    dataset.read(window=window, out=values.transpose(2, 0, 1))
    return values


def _window(rows: slice, cols: slice) -> Any:
    return import_extra("rasterio.windows", "io").Window.from_slices(rows, cols)


TIFF = Reader("TIFF", "image", lambda file: file.is_tiff, open_geotiff)
