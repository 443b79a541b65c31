"""Level 2 of PRISMA: L2D on a map grid, L2C and L2B as swaths."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from skhsi.io._images.attributes import as_number, as_numbers
from skhsi.io._images.band_facts import checked_scale
from skhsi.io._images.conventions import swath_of
from skhsi.io._images.hdf5 import hdf5_variables
from skhsi.io._images.stack import StackedStorage
from skhsi.io._images.variables import Variables
from skhsi.io._products.quality import flags_in, one_of
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.scene import Georeference, check_size
from skhsi.utils.arrays import Array
from skhsi.utils.band_lists import stated_bands

_CUBE = re.compile(r"(HDFEOS/SWATHS/PRS_(L\w+)_HCO/Data Fields)/VNIR_Cube")
_DETECTORS = ("Vnir", "Swir")
_AXES = (0, 2, 1)
_LARGEST_COUNT = 65535
_PIXEL_METRES = 30
# Descriptions of the format give saturation as 3 or as 4.
_CODES = {"invalid": (1,), "saturated": (3, 4), "negative": (2,)}


def open_prisma(path: Path, request: Request) -> Raster:
    """Open both detectors as one cube, in order of wavelength."""
    request.refuse_array_options(path)
    with hdf5_variables(path) as file:
        group, level = next(filter(None, map(_CUBE.fullmatch, file.arrays))).groups()
        if not level.startswith("L2"):
            raise ValueError(f"{path} is PRISMA {level}. Only level 2 is read.")
        names = [f"{group}/{detector.upper()}_Cube" for detector in _DETECTORS]
        shapes = [file[name].shape for name in names]
        if {len(shape) for shape in shapes} != {3} or shapes[0][::2] != shapes[1][::2]:
            raise ValueError(f"{path} is damaged: its cubes have shapes {shapes}.")
        counts = [shape[1] for shape in shapes]
        check_size((*shapes[0][::2], sum(counts)), path)
        listed = partial(_listed, file, counts)
        centres, widths = listed("List_Cw_{}"), listed("List_Fwhm_{}", default=0)
        is_acquired = listed("List_Cw_{}_Flags", default=1)
        low, high = listed("L2Scale{}Min"), listed("L2Scale{}Max")
        order = np.argsort(centres, kind="stable")
        good = (centres > 0) & (is_acquired != 0)
        gains = (high - low) / _LARGEST_COUNT
        storage = StackedStorage([file[name].storage(_AXES) for name in names], order)
        raster = Raster(
            storage,
            (path,),
            _grid(file) if level == "L2D" else swath_of(file, names[0], storage.shape),
            nodata=0,
            **checked_scale(gains[order], low[order], len(order), path),
            **stated_bands(
                centres[order], widths[order], "nm", path, good[order]
            )._asdict(),
        )
        layers = [name.replace("Cube", "PIXEL_L2_ERR_MATRIX") for name in names]
        if [file.arrays[n].shape for n in layers if n in file.arrays] != shapes:
            return raster
        errors = StackedStorage([file[name].storage(_AXES) for name in layers], order)
        tests = {
            name: one_of(*codes, band=slice(None)) for name, codes in _CODES.items()
        }
        raster.flags = flags_in(
            errors, tests, ["invalid", "saturated"], is_per_band=True
        )
        return raster


def _listed(
    file: Variables, counts: list[int], key: str, default: int | None = None
) -> Array:
    """Return an attribute of each detector, with a value for each of its bands."""
    lists = []
    for detector, count in zip(_DETECTORS, counts, strict=True):
        name = key.format(detector)
        value = file.attrs.get(name, default)
        size = 1 if value is not None and np.size(value) == 1 else count
        lists.append(np.broadcast_to(as_numbers(value, name, file.path, size), count))
    return np.concatenate(lists)


def _grid(file: Variables) -> Georeference:
    keys = "Product_ULcorner_easting", "Product_ULcorner_northing", "Epsg_Code"
    x, y, code = (as_number(file.attrs.get(key), key, file.path) for key in keys)
    # The "corner" is the centre of the first pixel.
    size = _PIXEL_METRES
    transform = (size, 0, x - size / 2, 0, -size, y + size / 2)
    return Georeference.checked(transform, f"EPSG:{code:.0f}")


def _is_prisma(file: Probe) -> bool:
    return any(map(_CUBE.fullmatch, file.hdf5_names))


PRISMA = Reader("PRISMA", "image", _is_prisma, open_prisma)
