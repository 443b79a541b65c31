"""The NetCDF files of AVIRIS-3 and AVIRIS-NG."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from skhsi.io._images.conventions import grid_of, swath_of, values_of
from skhsi.io._images.hdf5 import hdf5_variables
from skhsi.io._images.variables import Variable
from skhsi.io._products.lookup import grid_through_lookup
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.utils.arrays import Array

_CUBES = {"reflectance/reflectance", "radiance/radiance"}
_LOOKUP = ("geolocation_lookup_table/line", "geolocation_lookup_table/sample")
_AXES = (1, 2, 0)


def open_aviris(path: Path, request: Request) -> Raster:
    """Open the reflectance or radiance, rectified or with its lookup table."""
    with hdf5_variables(path) as file:
        name = file.choose(request)
        axes = file.axes_of(name, request) if any(file[name].dims) else _AXES
        raster = values_of(file, name, axes)
        shape = raster.storage.shape
        if _LOOKUP[0] in file.arrays:
            rows, cols = (_positions(file[half]) for half in _LOOKUP)
            place = grid_through_lookup(file, name, shape, rows, cols)
        else:
            place = grid_of(file, name, axes)
        return replace(raster, georeference=place or swath_of(file, name, shape))


def _positions(half: Variable) -> Array:
    """Return one half of the lookup table, counted from 1, with 0 for an empty cell.

    AVIRIS negates the entry of a cell that is filled from the nearest pixel.
    """
    values = half.read()
    is_empty = np.isin(values, half.attrs.get("_FillValue", -9999))
    return np.where(is_empty, 0, np.abs(values))


def _is_aviris(file: Probe) -> bool:
    return not _CUBES.isdisjoint(file.hdf5_names)


AVIRIS = Reader("AVIRIS NetCDF", "image", _is_aviris, open_aviris)
