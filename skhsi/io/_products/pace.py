"""Level 2 of PACE's Ocean Color Instrument."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from skhsi.io._images.attributes import as_numbers, as_text
from skhsi.io._images.conventions import swath_of, values_of
from skhsi.io._images.hdf5 import hdf5_variables
from skhsi.io._images.variables import Variables
from skhsi.io._products.quality import flags_in
from skhsi.io._raster import Flag, Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.utils.arrays import Array

_OVER_WATER, _AT_SURFACE = "geophysical_data/Rrs", "geophysical_data/rhos"
_FLAGS = "geophysical_data/l2_flags"
_DEFAULT_FLAGS = ("CLDICE", "ATMFAIL", "NAVFAIL")
# These mask by default only over water, since any bright land raises them too.
_DEFAULT_OVER_WATER = ("HIGLINT", "HILT", "STRAYLIGHT")


def open_pace(path: Path, request: Request) -> Raster:
    """Open the remote sensing reflectance or the surface reflectance, as a swath."""
    with hdf5_variables(path) as file:
        name = file.choose(request)
        raster = values_of(file, name, (0, 1, 2))
        raster.georeference = swath_of(file, name, raster.storage.shape)
        if _FLAGS in file.arrays:
            extra = _DEFAULT_OVER_WATER if name == _OVER_WATER else ()
            raster.flags = _flags(file, _DEFAULT_FLAGS + extra)
        return raster


def _flags(file: Variables, defaults: tuple[str, ...]) -> dict[str, Flag]:
    attrs = file[_FLAGS].attrs
    names = as_text(attrs.get("flag_meanings")).split()
    bits = as_numbers(attrs.get("flag_masks"), "flag_masks", file.path, len(names))
    tests = {n: _has(int(b)) for n, b in zip(names, bits, strict=True) if n != "SPARE"}
    return flags_in(file[_FLAGS].storage(), tests, defaults)


def _has(bits: int) -> Callable[[Array], Array]:
    return lambda strip: (strip[..., 0].astype(np.int64) & bits) != 0


def _is_pace(file: Probe) -> bool:
    return not file.hdf5_names.isdisjoint((_OVER_WATER, _AT_SURFACE))


PACE = Reader("PACE", "image", _is_pace, open_pace)
