"""Planet's Tanager products, ortho or basic."""

import re
from pathlib import Path

from skhsi.io._images.attributes import as_number, as_numbers, as_text
from skhsi.io._images.conventions import swath_of, values_of
from skhsi.io._images.hdf5 import hdf5_variables
from skhsi.io._images.variables import Variables
from skhsi.io._products.quality import OUTSIDE, flags_in, one_of
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.scene import Georeference

_GRID, _SWATH = "HDFEOS/GRIDS/HYP", "HDFEOS/SWATHS/HYP"
_LAYERS = {
    "beta_cloud_mask": "cloud",
    "beta_cirrus_mask": "cirrus",
    "nodata_pixels": OUTSIDE,
}
_FILL = -9999.0


def open_tanager(path: Path, request: Request) -> Raster:
    """Open the surface reflectance or the radiance."""
    with hdf5_variables(path) as file:
        name = file.choose(request)
        raster = values_of(file, name, (1, 2, 0))
        raster.other_fills += (_FILL,)
        shape = raster.storage.shape
        if name.startswith(_GRID):
            raster.georeference = _grid(file, shape)
        else:
            raster.georeference = swath_of(file, name, shape)
        for layer, flag in _LAYERS.items():
            for _, array in file.called([layer], name):
                raster.flags |= flags_in(array.storage(), {flag: one_of(1)}, [flag])
        return raster


def _grid(file: Variables, shape: tuple[int, ...]) -> Georeference:
    text = as_text(file["HDFEOS INFORMATION/StructMetadata.0"].read())

    def stated(key: str, count: int) -> list[float]:
        match = re.search(rf"\b{key}\s*=(.*)", text)
        return list(as_numbers(match and match[1].strip(), key, file.path, count))

    # The corners are the outer edges of the pixels.
    left, top = stated("UpperLeftPointMtrs", 2)
    right, bottom = stated("LowerRightMtrs", 2)
    if "epsg_code" in (attrs := file.group_attrs(_GRID)):
        code = as_number(attrs["epsg_code"], "epsg_code", file.path)
    else:
        (zone,) = stated("ZoneCode", 1)
        code = 32600 + zone if zone > 0 else 32700 - zone
    width, height = (right - left) / shape[1], (bottom - top) / shape[0]
    return Georeference.checked((width, 0, left, 0, height, top), f"EPSG:{code:.0f}")


def _is_tanager(file: Probe) -> bool:
    return any(name.startswith((f"{_GRID}/", f"{_SWATH}/")) for name in file.hdf5_names)


TANAGER = Reader("Tanager", "image", _is_tanager, open_tanager)
