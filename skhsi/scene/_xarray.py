"""Conversion to and from xarray, in the conventions of CF and rioxarray."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skhsi.scene._bands import Bands
from skhsi.scene._georeference import Georeference
from skhsi.scene._opening import open_cube
from skhsi.scene._sources import Source
from skhsi.scene._swath import Swath
from skhsi.utils import band_lists
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

# On the coordinate "band", it says that this holds a scene's band_indices.
_COUNT = "n_original_bands"
_GDAL_ORDER = (2, 0, 1, 5, 3, 4)


def to_data_array(cube: Array, bands: Bands, place: Georeference | None) -> Any:
    """Return a scene as a ``DataArray``, with the bands first as rioxarray needs."""
    import_extra("xarray", "io")
    from skhsi.scene._data_array import DataArray

    coords: dict[str, Any] = {
        "band": ("band", bands.indices, {_COUNT: bands.n_original})
    }
    attrs: dict[str, Any] = {"_FillValue": cube.dtype.type(np.nan)}
    for name, values in (("wavelength", bands.wavelengths), ("fwhm", bands.fwhm)):
        if values is not None:
            coords[name] = ("band", values, {"units": "nm"})
    if bands.names is not None:
        coords["band_name"] = ("band", bands.names)
    if isinstance(place, Swath):
        coords["longitude"] = (("y", "x"), place.longitudes, {"units": "degrees_east"})
        coords["latitude"] = (("y", "x"), place.latitudes, {"units": "degrees_north"})
    elif place is not None and place.is_gridded:
        coords |= _ground_coords(place, cube.shape)
    values = np.array(cube).transpose(2, 0, 1)
    return DataArray(values, coords, ("band", "y", "x"), attrs=attrs)


def _ground_coords(place: Georeference, shape: tuple[int, ...]) -> dict[str, Any]:
    geotransform = " ".join(repr(place.transform[i]) for i in _GDAL_ORDER)
    attrs = {"GeoTransform": geotransform}
    if place.crs_text:
        attrs["crs_wkt"] = place.crs_text
    a, b, c, d, e, f = place.transform
    rows, cols = np.arange(shape[0]) + 0.5, np.arange(shape[1]) + 0.5
    if b == d == 0:
        return {"spatial_ref": ((), 0, attrs), "x": a * cols + c, "y": e * rows + f}
    return {
        "spatial_ref": ((), 0, attrs),
        "xc": (("y", "x"), a * cols + b * rows[:, None] + c),
        "yc": (("y", "x"), d * cols + e * rows[:, None] + f),
    }


def scene_parts(
    array: Any, band_dim: str | None
) -> tuple[Source, Bands, Georeference | None]:
    """Return the values, the bands and the place that a ``DataArray`` holds."""
    xarray = import_extra("xarray", "io")
    if not isinstance(array, xarray.DataArray) or array.ndim != 3:
        raise ValueError(
            "from_xarray takes a 3-D DataArray, such as dataset['reflectance']; got "
            f"a {type(array).__name__} with dims {tuple(getattr(array, 'dims', ''))}."
        )
    spectral = (dim for dim in array.dims if dim in band_lists.CENTRE_NAMES)
    band_dim = band_dim or next(spectral, None)
    if band_dim not in array.dims:
        raise ValueError(f"Say which of {array.dims} holds the bands, with band_dim=.")
    axes = [dim for dim in array.dims if dim != band_dim]
    if axes[0] in band_lists.COLUMN_NAMES or axes[1] in band_lists.ROW_NAMES:
        axes.reverse()
    # CF decoding masks the fill value and then scales, unless that is already done.
    array = xarray.decode_cf(array.to_dataset(name="cube"))["cube"]
    array = array.transpose(*axes, band_dim)
    cube = array
    # rioxarray leaves scales that differ by band to its caller.
    for key, apply in ("scales", np.multiply), ("offsets", np.add):
        if (values := _per_band(array, [key])[0]) is not None:
            cube = apply(cube, values.astype(np.result_type(cube.dtype, np.float32)))
    names = _band_names(array)
    centres, unit = _per_band(array, band_lists.CENTRE_NAMES)
    if centres is None and names is not None:
        centres, unit = band_lists.centres_in_names(names)
    widths, _ = _per_band(array, band_lists.WIDTH_NAMES)
    good, _ = _per_band(array, band_lists.GOOD_BAND_NAMES)
    listed = band_lists.stated_bands(centres, widths, unit, "The array", good)
    source, alive = open_cube(cube, None, None, listed.good_bands)
    bands = Bands.checked(len(alive), listed.wavelengths, listed.fwhm, names)
    numbers = array.coords.get("band")
    if numbers is not None and _COUNT in numbers.attrs:
        indices = numbers.to_numpy().astype(np.intp)
        bands = replace(bands, n_original=int(numbers.attrs[_COUNT]), indices=indices)
    return source, bands.select(alive), _georeference(array)


def _per_band(array: Any, names: Sequence[str]) -> tuple[Array | None, str]:
    """Return a list and its unit. Coordinates prevail, as they follow slicing."""
    coords = {str(name).lower(): coord for name, coord in array.coords.items()}
    stated = str(array.attrs.get("wavelength_units", ""))
    lists = [
        (name, coords[name].to_numpy(), coords[name].attrs.get("units", ""))
        for name in names
        if name in coords
        and coords[name].dims == array.dims[2:]
        and _COUNT not in coords[name].attrs
    ]
    lists += [
        (name, _listed_attribute(array, name), "")
        for name in names
        if name in array.attrs
    ]
    for name, listed, unit in lists:
        try:
            values = np.array(listed, float)
        except ValueError:
            continue
        if values.shape != array.shape[2:]:
            continue
        unit = band_lists.unit_of_centres(name, values, unit)
        if unit != "index":
            return values, unit or stated
    return None, ""


def _listed_attribute(array: Any, name: str) -> Array:
    """Return an attribute's items for the bands that the array has now."""
    listed = array.attrs.get(name, ())
    items = np.ravel(
        listed.strip("{}[]").split(",") if isinstance(listed, str) else listed
    )
    # rioxarray numbers a file's bands from 1, and those numbers follow slicing.
    numbers = array.coords.get("band")
    if numbers is None or _COUNT in numbers.attrs or numbers.dims != array.dims[2:]:
        return items
    positions = numbers.to_numpy() - 1 if numbers.dtype.kind == "i" else [-1]
    # A longer list beside bands 1, 2, 3 may have been stale in the file already.
    is_sliced = not np.array_equal(positions, np.arange(len(positions)))
    if is_sliced and np.isin(positions, np.arange(len(items))).all():
        return items[positions]
    return items


def _band_names(array: Any) -> list[str] | None:
    names = array.coords.get("band_name")
    if names is None and not isinstance(array.attrs.get("long_name"), str):
        names = _listed_attribute(array, "long_name")
    if np.shape(names) != array.shape[2:]:
        return None
    return [str(name) for name in np.asarray(names)]


def _georeference(array: Any) -> Georeference | None:
    """Read the transform off the coordinates, since slicing leaves attributes stale."""
    key = array.attrs.get("grid_mapping") or array.encoding.get("grid_mapping")
    mapping = array.coords.get(key or "spatial_ref")
    attrs = {} if mapping is None else mapping.attrs
    crs = attrs.get("crs_wkt") or attrs.get("spatial_ref") or array.attrs.get("crs")
    plane = array[:, :, 0]

    def spread(*names: str) -> list[Array]:
        if not all(name in array.coords for name in names):
            return []
        spread = (array[name].broadcast_like(plane) for name in names)
        return [coord.transpose(*plane.dims).to_numpy() for coord in spread]

    centres = spread("xc", "yc") or spread(*plane.dims[::-1])
    if centres and (crs or attrs):
        stated = np.array(attrs.get("GeoTransform", "nan " * 6).split(), float)
        place = Georeference.from_centres(centres[0], centres[1], crs, stated)
        # rioxarray gives the identity to an image that has no place.
        return place if crs or place.transform != (1, 0, 0, 0, 1, 0) else None
    degrees = spread("longitude", "latitude") or spread("lon", "lat")
    return Swath(*degrees) if degrees else None
