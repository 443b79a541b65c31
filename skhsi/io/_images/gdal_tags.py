"""What a dataset says of its values, in the tags of GDAL, ENVI or the EnMAP-Box."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from skhsi.io._images.band_facts import (
    INDEX_KEY,
    N_ORIGINAL_KEY,
    PER_BAND_KEYS,
    band_facts,
)
from skhsi.io._images.gdal import georeference_of, reading, sidecar_of
from skhsi.io._images.gdal_storage import value_bands
from skhsi.io._images.header import Header
from skhsi.io._images.masking import with_band_fills
from skhsi.io._raster import Raster, Request
from skhsi.scene import Storage, Swath
from skhsi.utils.arrays import Array

_SHARED_KEYS = ("wavelength units", "reflectance scale factor", N_ORIGINAL_KEY)


def described(dataset: Any, storage: Storage, path: Path, request: Request) -> Raster:
    """Return some values with what a dataset's tags and sidecar say of them."""
    indexes = value_bands(dataset)
    header = _as_header(dataset, indexes, path)
    raster = Raster(
        storage,
        tuple(filter(Path.is_file, (path, sidecar_of(path)))),
        georeference_of(dataset),
        class_names=_class_names(path),
        **band_facts(header, len(indexes), _band_names(dataset, indexes)),
    )
    if raster.wavelengths is None or raster.fwhm is None:
        _add_micrometre_tags(raster, dataset, indexes)
    if dataset.colorinterp[0].name == "palette":
        raster.colors = {value: c[:3] for value, c in dataset.colormap(1).items()}
    if raster.georeference is None and request.ndim == 3:
        _add_swath(raster, dataset.tags(ns="GEOLOCATION"), path)
    declared = dataset.nodatavals
    fills = [declared[index - 1] for index in indexes]
    raster.storage, raster.nodata = with_band_fills(storage, fills)
    return raster


def _as_header(dataset: Any, indexes: list[int], path: Path) -> Header:
    """Gather the tags under ENVI's keys. Those of single bands prevail."""
    whole = Header(dataset.tags() | dataset.tags(ns="ENVI"), path)
    whole = whole.without_other_lengths(PER_BAND_KEYS, len(indexes))
    fields = {key: whole.text(key) for key in (*PER_BAND_KEYS, *_SHARED_KEYS)}
    bands = [
        Header(dataset.tags(i) | dataset.tags(i, ns="ENVI"), path) for i in indexes
    ]
    for key in (*PER_BAND_KEYS, INDEX_KEY):
        texts = [band.text(key).replace(",", ".") for band in bands]
        if all(len(text.split()) == 1 for text in texts):
            fields[key] = " ".join(texts)
    for key in _SHARED_KEYS:
        fields[key] = bands[0].text(key) or fields[key]
    # GDAL turns ENVI's gains into its own scales, so only those count.
    for key, values in ("gain", dataset.scales), ("offset", dataset.offsets):
        fields[f"data {key} values"] = " ".join(repr(values[i - 1]) for i in indexes)
    return Header(fields, path)


def _add_micrometre_tags(raster: Raster, dataset: Any, indexes: list[int]) -> None:
    """Fall back on GDAL's own tags, which it rounds to whole nanometres."""
    bands = [dataset.tags(i) | dataset.tags(i, ns="IMAGERY") for i in indexes]

    def nanometres(tag: str) -> Array | None:
        if not all(tag in band for band in bands):
            return None
        listed = Header({"list": " ".join(b[tag] for b in bands)}, raster.files[0])
        values = listed.numbers("list", len(bands))
        return 1e3 * values if values is not None and (values > 0).all() else None

    if raster.wavelengths is None:
        raster.wavelengths = nanometres("CENTRAL_WAVELENGTH_UM")
    if raster.wavelengths is not None:
        raster.fwhm = nanometres("FWHM_UM")


def _band_names(dataset: Any, indexes: list[int]) -> list[str] | None:
    try:
        descriptions = dataset.descriptions
    except UnicodeDecodeError:  # rasterio gives no way to their bytes.
        return None
    names = [descriptions[index - 1] or "" for index in indexes]
    return names if any(names) else None


def _class_names(path: Path) -> dict[int, str]:
    if not sidecar_of(path).is_file():
        return {}
    try:
        categories = ElementTree.parse(sidecar_of(path)).findall(
            "PAMRasterBand[@band='1']/CategoryNames/Category"
        )
    except ElementTree.ParseError:  # GDAL, too, ignores a sidecar that it cannot read.
        return {}
    return {value: item.text for value, item in enumerate(categories) if item.text}


def geolocation_of(path: Path) -> Path:
    """Return the file that holds the longitudes and latitudes of a swath's map."""
    return path.with_name(f"{path.name}.lonlat.tif")


def _add_swath(raster: Raster, tags: dict[str, str], path: Path) -> None:
    located = geolocation_of(path)
    if "X_DATASET" in tags and located.is_file():
        with reading(located, "GTiff") as dataset:
            if (*dataset.shape, dataset.count) == (*raster.storage.shape[:2], 2):
                raster.georeference = Swath(*np.asarray(dataset.read()))
                raster.files += (located,)
