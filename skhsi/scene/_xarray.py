"""Conversion to and from xarray, in the conventions of CF and rioxarray."""

from typing import Any

import numpy as np

from skhsi.scene._bands import Bands
from skhsi.scene._georeference import GRID_TOLERANCE, Georeference
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra
from skhsi.utils.wavelengths import to_nanometres

_BAND_DIMS = ("band", "bands", "wavelength", "wavelengths")
_COLUMN_DIMS = ("x", "lon", "longitude")
_ROW_DIMS = ("y", "lat", "latitude")
_GDAL_ORDER = (2, 0, 1, 5, 3, 4)


def to_data_array(cube: Array, bands: Bands, place: Georeference | None) -> Any:
    """Return a scene's parts as a ``DataArray``."""
    xarray = import_extra("xarray", "io")
    coords: dict[str, Any] = {"band": bands.indices}
    for name, values in (("wavelength", bands.wavelengths), ("fwhm", bands.fwhm)):
        if values is not None:
            coords[name] = ("band", values, {"units": "nm"})
    if bands.names is not None:
        coords["band_name"] = ("band", bands.names)
    if place is not None and place.lookup is None:
        coords |= _ground_coords(place, cube.shape)
    return xarray.DataArray(np.array(cube), coords, ("y", "x", "band"))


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


def scene_arguments(array: Any, band_dim: str | None) -> dict[str, Any]:
    """Return the arguments of ``Scene`` that a ``DataArray`` holds."""
    xarray = import_extra("xarray", "io")
    if not isinstance(array, xarray.DataArray) or array.ndim != 3:
        raise ValueError(
            "from_xarray takes a 3-D DataArray, such as dataset['reflectance']; got "
            f"a {type(array).__name__} with dims {tuple(getattr(array, 'dims', ''))}."
        )
    band_dim = band_dim or next((d for d in _BAND_DIMS if d in array.dims), None)
    if band_dim not in array.dims:
        raise ValueError(f"Say which of {array.dims} holds the bands, with band_dim=.")
    axes = [dim for dim in array.dims if dim != band_dim]
    if axes[0] in _COLUMN_DIMS or axes[1] in _ROW_DIMS:
        axes.reverse()
    # CF decoding masks the fill value and then scales, unless that is already done.
    array = xarray.decode_cf(array.to_dataset(name="cube"))["cube"]
    array = array.transpose(*axes, band_dim)
    centres = array.coords.get("wavelength", array.coords.get("wavelengths"))
    unit = "" if centres is None else centres.attrs.get("units", "")
    wavelengths, fwhm = to_nanometres(centres, array.coords.get("fwhm"), unit)
    return {
        "cube": array,
        "wavelengths": wavelengths,
        "fwhm": fwhm,
        "band_names": array.coords.get("band_name"),
        **_georeference_arguments(array),
    }


def _georeference_arguments(array: Any) -> dict[str, Any]:
    """Read the transform off the coordinates, since slicing leaves attributes stale."""
    mapping = array.coords.get(array.attrs.get("grid_mapping", "spatial_ref"))
    attrs = {} if mapping is None else mapping.attrs
    crs = attrs.get("crs_wkt") or attrs.get("spatial_ref") or array.attrs.get("crs")
    names = ("xc", "yc") if "xc" in array.coords else array.dims[1::-1]
    if not (crs or attrs) or not all(name in array.coords for name in names):
        return {}
    plane = array[:, :, 0]  # Only its coordinates are read.
    centres = np.stack(
        [array[name].broadcast_like(plane).transpose(*plane.dims) for name in names], -1
    ).astype(float)
    stated = np.array(attrs.get("GeoTransform", "nan " * 6).split(), float)
    across = _mean_step(centres[0], stated[[1, 4]])
    down = _mean_step(centres[:, 0], stated[[2, 5]])
    corner = centres[0, 0] - (across + down) / 2
    place = Georeference.checked(np.column_stack([across, down, corner]).ravel())
    cells = np.moveaxis(np.indices(plane.shape)[::-1], 0, -1) + 0.5
    # Coordinates are often stored as float32, which blurs them.
    if np.abs(place.to_cells(centres) - cells).max() > 10 * GRID_TOLERANCE:
        raise ValueError(f"The coordinates {names} are not evenly spaced.")
    return {"crs": crs, "transform": place.transform}


def _mean_step(points: Array, stated: Array) -> Array:
    return (points[-1] - points[0]) / (len(points) - 1) if len(points) > 1 else stated
