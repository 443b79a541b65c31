"""The reflectance tiles and flight lines of NEON's airborne platform."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from skhsi.io._images.attributes import as_number, as_numbers, as_text
from skhsi.io._images.band_facts import checked_scale
from skhsi.io._images.conventions import raster_in, values_of
from skhsi.io._images.envi_map_info import interpret_map_info
from skhsi.io._images.hdf5 import hdf5_variables
from skhsi.io._images.header import Header
from skhsi.io._images.variables import Variables
from skhsi.io._products.quality import flags_in, one_of
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.scene import Georeference

_CUBE = "/Reflectance/Reflectance_Data"
_WINDOWS = ("Band_Window_1_Nanometers", "Band_Window_2_Nanometers")
_CLASS_MAPS = ("haze_cloud_water_map", "haze_water_cloud_map")
# The classes of ATCOR, which makes the product.
_CODES = {
    "cloud": (15, 16),
    "cirrus": (2, 3, 4, 8, 9, 10, 18, 19),
    "haze": (11, 12, 13, 14),
    "shadow": (1, 21),
    "saturated": (6,),
    "snow": (7,),
    "water": (17,),
}


def open_neon(path: Path, request: Request) -> Raster:
    """Open the reflectance, less the bands in the file's water vapour windows."""
    with hdf5_variables(path) as file:
        name = file.choose(request)
        if not name.endswith(_CUBE):
            return raster_in(file, request)
        group = name.rpartition("/")[0]
        raster = values_of(file, name, (0, 1, 2))
        factor = as_number(
            file[name].attrs.get("Scale_Factor", 1), "Scale_Factor", path
        )
        gain = 1 / factor if factor else np.inf
        raster = replace(
            raster, **checked_scale(gain, 0, raster.storage.shape[2], path)
        )
        attrs = file.group_attrs(group)
        windows = [
            as_numbers(attrs[key], key, path, 2) for key in _WINDOWS if key in attrs
        ]
        if windows and (centres := raster.wavelengths) is not None:
            raster.good_bands = np.all(
                [(centres < a) | (centres > b) for a, b in windows], axis=0
            )
        raster.georeference = _grid(file, f"{group}/Metadata/Coordinate_System")
        for _, classes in file.called(_CLASS_MAPS, name):
            tests = {flag: one_of(*codes) for flag, codes in _CODES.items()}
            raster.flags = flags_in(classes.storage(), tests, ["cloud"])
        return raster


def _grid(file: Variables, group: str) -> Georeference | None:
    if f"{group}/Map_Info" not in file.arrays:
        return None
    header = Header({"map info": as_text(file[f"{group}/Map_Info"].read())}, file.path)
    place, _ = interpret_map_info(header)
    if place is None or f"{group}/EPSG Code" not in file.arrays:
        return place
    code = as_number(file[f"{group}/EPSG Code"].read(), "EPSG Code", file.path)
    return Georeference.checked(place.transform, f"EPSG:{code:.0f}")


def _is_neon(file: Probe) -> bool:
    return any(name.endswith(_CUBE) for name in file.hdf5_names)


NEON = Reader("NEON", "image", _is_neon, open_neon)
