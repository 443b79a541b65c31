"""Tables that put a sensor's own pixels on a map grid."""

from dataclasses import replace

import numpy as np

from skhsi.io._images.conventions import grid_from_gdal, stated_grid
from skhsi.io._images.variables import Variables
from skhsi.scene import Georeference
from skhsi.utils.arrays import Array, read_only


def grid_through_lookup(
    file: Variables, name: str, shape: tuple[int, ...], rows: Array, cols: Array
) -> Georeference | None:
    """Return the file's grid, given the stored row and column of each of its cells.

    They count from 1. Anything less, or NaN, is an empty cell.
    """
    numbers, crs = stated_grid(file, name)
    if numbers is None:
        return None
    if rows.ndim != 2 or rows.shape != cols.shape:
        raise ValueError(
            f"{file.path}: the two halves of the lookup table differ in shape."
        )
    if (rows > shape[0]).any() or (cols > shape[1]).any():
        raise ValueError(
            f"{file.path}: the lookup table points outside the {shape[0]} x {shape[1]} "
            "stored pixels. Was the cube cropped without it?"
        )
    is_filled = (rows >= 1) & (cols >= 1)
    rows, cols = (half[is_filled].astype(np.int32) - 1 for half in (rows, cols))
    lookup = np.full(is_filled.shape, -1, np.int32)
    lookup[is_filled] = rows * shape[1] + cols
    place = grid_from_gdal(file, numbers, crs or "EPSG:4326")
    return replace(place, lookup=read_only(lookup))
