"""EMIT's NetCDF files, whose pixels are stored as the sensor saw them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._raster import Raster, Request, choose_variable
from skhsi.io._recognition import Reader
from skhsi.io._storage import Hdf5Storage, open_hdf5
from skhsi.scene import Georeference
from skhsi.utils.arrays import Array, read_only
from skhsi.utils.wavelengths import to_nanometres


def open_emit(path: Path, request: Request) -> Raster:
    """Open the radiance or reflectance, with the table that puts it on a map."""
    with open_hdf5(path) as file:
        if "downtrack" not in file and "sensor_band_parameters" not in file:
            raise ValueError(
                f"{path} is not laid out as EMIT's files are. Open it with xarray, and "
                "pass the cube to Scene.from_xarray."
            )
        shapes = {name: getattr(node, "shape", ()) for name, node in file.items()}
        cubes = [name for name, shape in shapes.items() if len(shape) == 3]
        name = choose_variable(path, request.variable, cubes, shapes)
        attrs, n_bands = file[name].attrs, file[name].shape[2]

        def per_band(key: str) -> Array | None:
            node = file.get(f"sensor_band_parameters/{key}")
            return node[()] if node is not None and node.shape == (n_bands,) else None

        good = per_band("good_wavelengths")
        wavelengths, fwhm = to_nanometres(per_band("wavelengths"), per_band("fwhm"))
        return Raster(
            Hdf5Storage(path, name),
            (path,),
            _read_lookup(file, shapes[name], path),
            nodata=float(np.ravel(attrs.get("_FillValue", np.nan))[0]),
            gains=np.full(n_bands, attrs.get("scale_factor", 1.0)),
            offsets=np.full(n_bands, attrs.get("add_offset", 0.0)),
            good_bands=None if good is None else good == 1,
            wavelengths=wavelengths,
            fwhm=fwhm,
        )


def _read_lookup(file: Any, shape: tuple[int, ...], path: Path) -> Georeference | None:
    if "geotransform" not in file.attrs or "location/glt_x" not in file:
        return None
    # The table counts from 1. Empty cells hold 0 or a negative fill.
    rows, cols = (
        np.nan_to_num(file[f"location/glt_{axis}"][()]).astype(np.int64) - 1
        for axis in "yx"
    )
    if rows.max() >= shape[0] or cols.max() >= shape[1]:
        raise ValueError(
            f"{path}: the lookup table points outside the {shape[0]} x {shape[1]} "
            "stored pixels. Was the cube cropped without it?"
        )
    lookup = np.where((rows >= 0) & (cols >= 0), rows * shape[1] + cols, -1)
    c, a, b, f, d, e = file.attrs["geotransform"]
    crs = np.bytes_(file.attrs.get("spatial_ref", "EPSG:4326")).decode()
    place = Georeference.checked((a, b, c, d, e, f), crs)
    return replace(place, lookup=read_only(lookup.astype(np.int32)))


EMIT = Reader("EMIT", "image", lambda file: file.is_hdf5, open_emit)
