"""EMIT's NetCDF files, as delivered or flattened, with the mask file beside them."""

import re
from pathlib import Path

from skhsi.io._images.attributes import as_text
from skhsi.io._images.conventions import grid_of, swath_of, values_of
from skhsi.io._images.hdf5 import hdf5_variables
from skhsi.io._images.variables import Variables
from skhsi.io._products.lookup import grid_through_lookup
from skhsi.io._products.quality import flags_in, one_of
from skhsi.io._raster import Flag, Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.scene import Georeference

_CUBE_IN_NAME = re.compile(r"^EMIT_(L2A_RFL|L1B_RAD)_")
_DEFAULT_FLAGS = ("cloud", "cirrus", "spacecraft")


def open_emit(path: Path, request: Request) -> Raster:
    """Open the radiance or reflectance, with the table that puts it on a map."""
    with hdf5_variables(path) as file:
        name = file.choose(request)
        axes = file.axes_of(name, request)
        raster = values_of(file, name, axes)
        if file[name].dims[axes[0]].lower() in ("latitude", "lat", "y", "ortho_y"):
            raster.georeference = grid_of(file, name, axes)  # Already rectified.
        else:
            raster.georeference = _place(file, name, raster.storage.shape)
    mask = path.with_name(_CUBE_IN_NAME.sub("EMIT_L2A_MASK_", path.name))
    if mask != path and mask.is_file():
        raster.flags = _flags(mask)
        raster.files += (mask,)
    return raster


def _place(file: Variables, name: str, shape: tuple[int, ...]) -> Georeference | None:
    """The geotransform describes the lookup table's grid, never the stored pixels."""
    halves = [array for _, array in file.called(("glt_y", "glt_x"))]
    if len(halves) != 2:
        return swath_of(file, name, shape)
    return grid_through_lookup(file, name, shape, halves[0].read(), halves[1].read())


def _flags(path: Path) -> dict[str, Flag]:
    with hdf5_variables(path) as file:
        storage = file["mask"].storage((0, 1, 2))
        titles = file["sensor_band_parameters/mask_bands"].read()[: storage.shape[2]]
    names = [as_text(title).lower() for title in titles]
    tests = {
        name.removesuffix(" flag"): one_of(1, band=band)
        for band, name in enumerate(names)
        if name.endswith(" flag")
    }
    return flags_in(storage, tests, _DEFAULT_FLAGS)


def _is_emit(file: Probe) -> bool:
    parts = {part for name in file.hdf5_names for part in name.split("/")}
    return not parts.isdisjoint(("glt_x", "downtrack", "sensor_band_parameters"))


EMIT = Reader("EMIT", "image", _is_emit, open_emit)
