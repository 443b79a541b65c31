"""Reading an image's fill, scale, bands and grid from named arrays and attributes.

The names are those of the CF conventions, and others in common use.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skhsi.io._images.attributes import as_number, as_numbers, as_text
from skhsi.io._images.band_facts import checked_scale
from skhsi.io._images.variables import Axes, Variables, leaf_of
from skhsi.io._problems import warn
from skhsi.io._raster import Raster, Request
from skhsi.scene import Georeference, Swath, check_size
from skhsi.utils import band_lists
from skhsi.utils.arrays import Array

_FILL_KEYS = ("_FillValue", "missing_value", "nodata", "Data_Ignore_Value")
_GRID_NAMES = ("spatial_ref", "crs", "transverse_mercator", "projection")
_LONGITUDES, _LATITUDES = ("lon", "longitude"), ("lat", "latitude")


def raster_in(file: Variables, request: Request) -> Raster:
    """Open the image among some arrays, with its bands and its place."""
    name = file.choose(request)
    axes = file.axes_of(name, request)
    raster = values_of(file, name, axes)
    place = grid_of(file, name, axes)
    if place is None and request.ndim == 3:
        place = swath_of(file, name, raster.storage.shape)
    raster.georeference = place
    return raster


def values_of(file: Variables, name: str, axes: Axes) -> Raster:
    """Open one array, with its fill, scale and bands."""
    path, attrs = file.path, file[name].attrs
    if len(file[name].shape) <= max(axes):
        raise ValueError(
            f"{path}: '{name}' has shape {file[name].shape}: it is no cube."
        )
    storage = file[name].storage(axes)
    check_size(storage.shape, path)
    n_bands = storage.shape[2]
    fills = [
        float(fill)
        for key in _FILL_KEYS
        if attrs.get(key) is not None
        for fill in as_numbers(attrs[key], key, path)
    ]
    gains, offsets = (
        as_numbers(attrs.get(key, neutral), key, path)
        for key, neutral in (("scale_factor", 1), ("add_offset", 0))
    )
    names = file.called(band_lists.BAND_NAME_NAMES, name)
    listed = next((array.read() for _, array in names if array.length == n_bands), None)
    return Raster(
        storage,
        (path,),
        nodata=fills[0] if fills else None,
        other_fills=tuple(fills[1:]),
        band_names=None if listed is None else [as_text(x) for x in listed.ravel()],
        **checked_scale(gains, offsets, n_bands, path),
        **bands_of(file, name, n_bands)._asdict(),
    )


def bands_of(file: Variables, name: str, n_bands: int) -> band_lists.BandList:
    """Return the lists that suit an array's bands, from its attributes or beside it."""
    attrs = file[name].attrs

    def per_band(keys: Sequence[str]) -> tuple[Array | None, str]:
        for key in keys:
            values = as_numbers(attrs.get(key, ()), key, file.path)
            if len(values) == n_bands:
                unit = attrs.get(f"{key}_units", attrs.get("wavelength_units"))
                return values, band_lists.unit_of_centres(key, values, as_text(unit))
        for key, array in file.called(keys, name):
            if array.is_numeric and array.length == n_bands:
                values = np.ravel(array.read()).astype(float)
                unit = as_text(array.attrs.get("units"))
                return values, band_lists.unit_of_centres(leaf_of(key), values, unit)
        return None, ""

    centres, unit = per_band(band_lists.CENTRE_NAMES)
    widths, _ = per_band(band_lists.WIDTH_NAMES)
    marks, _ = per_band(band_lists.GOOD_BAND_NAMES)
    good = None if marks is None else marks == 1
    return band_lists.stated_bands(centres, widths, unit, file.path, good)


def stated_grid(file: Variables, name: str) -> tuple[Array | None, str]:
    """Return the transform, in GDAL's order, and the CRS that attributes give."""
    own = as_text(file[name].attrs.get("grid_mapping")).lower()
    mappings = [array.attrs for _, array in file.called((own, *_GRID_NAMES), name)]
    holders = [*mappings, file[name].attrs, file.attrs]

    def first(*keys: str) -> Any:
        return next((a[key] for a in holders for key in keys if key in a), None)

    numbers = first("GeoTransform", "geotransform")
    if numbers is not None:
        numbers = as_numbers(numbers, "GeoTransform", file.path, 6)
    return numbers, as_text(first("crs_wkt", "spatial_ref", "crs"))


def grid_from_gdal(file: Variables, numbers: Array, crs: str) -> Georeference:
    """Validate a transform in GDAL's order."""
    try:
        return Georeference.checked(numbers[[1, 2, 0, 4, 5, 3]], crs)
    except ValueError as error:
        raise ValueError(f"{file.path} describes no usable grid: {error}") from None


def grid_of(file: Variables, name: str, axes: Axes) -> Georeference | None:
    """Return an array's grid: from its coordinates, or else from its attributes.

    Coordinates come first because slicing a file leaves its attributes out of date.
    """
    array = file[name]
    numbers, crs = stated_grid(file, name)
    dims = [array.dims[axis].lower() for axis in axes[:2]] if array.dims else ["", ""]

    def coordinate(dim: str, length: int) -> Array | None:
        arrays = (found for _, found in file.called([dim], name))
        return next((a.read() for a in arrays if a.shape == (length,)), None)

    y = coordinate(dims[0], array.shape[axes[0]])
    x = coordinate(dims[1], array.shape[axes[1]])
    if dims[0] in _LATITUDES and dims[1] in _LONGITUDES:
        crs = crs or "EPSG:4326"
    is_rotated = numbers is not None and numbers[[2, 4]].any()
    is_mapped = dims[0] in band_lists.ROW_NAMES and (crs or numbers is not None)
    if x is not None and y is not None and is_mapped and not is_rotated:
        try:
            return Georeference.from_centres(x, y[:, None], crs, numbers)
        except ValueError as error:
            warn(f"{file.path} is not put on a map. {error}")
            return None
    return None if numbers is None else grid_from_gdal(file, numbers, crs)


def swath_of(file: Variables, name: str, shape: Sequence[int]) -> Swath | None:
    """Return the longitudes and latitudes of an array's pixels, if it has them."""
    size = tuple(shape[:2])
    found = [
        next((key for key, a in file.called(keys, name) if a.shape == size), "")
        for keys in (_LONGITUDES, _LATITUDES)
    ]
    return Swath(*(_degrees(file, key) for key in found)) if all(found) else None


def _degrees(file: Variables, name: str) -> Array:
    values, attrs = file[name].read(), file[name].attrs
    degrees = values.astype(np.result_type(values.dtype, np.float32))
    degrees *= as_number(attrs.get("scale_factor", 1), name, file.path)
    degrees[np.isin(values, attrs.get("_FillValue", []))] = np.nan
    return degrees
