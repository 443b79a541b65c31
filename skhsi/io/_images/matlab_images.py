"""Images in MATLAB files: cubes, or matrices with a column for each pixel."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._images.attributes import as_text
from skhsi.io._images.conventions import values_of
from skhsi.io._images.hdf5 import hdf5_variables
from skhsi.io._images.matlab import (
    NUMERIC_CLASSES,
    is_hdf5_matlab,
    load_matlab,
    load_structs,
    matlab_shapes,
)
from skhsi.io._images.variables import Axes, Variable, Variables
from skhsi.io._problems import warn
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.utils.arrays import Array

# The names of a flat image's height and width, and the order of its pixels. MATLAB
# numbers them column by column, but the files with H and W come from Python.
_SIZES = {
    ("nrow", "ncol"): "F",
    ("nrows", "ncols"): "F",
    ("rows", "cols"): "F",
    ("lines", "cols"): "F",
    ("h", "w"): "C",
    ("height", "width"): "C",
}


def open_matlab(path: Path, request: Request) -> Raster:
    """Open a cube or a label map among a file's variables, or in one of its structs."""
    with _variables(path) as file:
        height, width, order = _stated_size(file) if request.ndim == 3 else (0, 0, "")
        flat = [
            name
            for name, array in file.arrays.items()
            if len(array.shape) == 2
            and height * width in array.shape
            and min(array.shape) > 1
        ]
        name = file.choose(request, also=flat)
        if name not in flat:
            return values_of(file, name, file.axes_of(name, request))
        table = file[name].read()
        table = table.T if table.shape[1] == height * width else table
        cube = Variable.holding(_folded(table, height, width, order, path))
        file = replace(file, arrays={**file.arrays, name: cube})
        return values_of(file, name, (0, 1, 2))


@contextmanager
def _variables(path: Path) -> Iterator[Variables]:
    """Yield the numeric variables, with the shapes that MATLAB shows."""
    if is_hdf5_matlab(path):
        with hdf5_variables(path) as file:
            arrays = {
                name: _transposed(array)
                for name, array in file.arrays.items()
                if name[0] != "#"
                and as_text(array.attrs.get("MATLAB_class", "double"))
                in NUMERIC_CLASSES
            }
            yield Variables(path, arrays)
        return
    arrays = {
        name: Variable(shape, partial(_load, path, name))
        for name, shape in matlab_shapes(path).items()
    }
    yield Variables(path, arrays | dict(_struct_fields(load_structs(path))))


def _load(path: Path, name: str) -> Array:
    return load_matlab(path, [name])[name]


def _transposed(array: Variable) -> Variable:
    def on_demand(axes: Axes) -> Any:
        return array.storage(tuple(len(array.shape) - 1 - axis for axis in axes))

    return Variable(array.shape[::-1], lambda: array.read().T, on_demand)


def _struct_fields(
    struct: Mapping[str, Any], group: str = ""
) -> Iterator[tuple[str, Variable]]:
    for name, value in struct.items():
        if isinstance(value, Mapping):
            yield from _struct_fields(value, f"{group}{name}/")
        elif (
            isinstance(value, np.ndarray | float | int)
            and np.asarray(value).dtype.kind in "biufc"
        ):
            yield group + name, Variable.holding(np.asarray(value))


def _stated_size(file: Variables) -> tuple[int, int, str]:
    for names, order in _SIZES.items():
        found = [[a for _, a in file.called([name]) if a.length == 1] for name in names]
        sizes = [arrays[0].read().item() for arrays in found if arrays]
        if len(sizes) == 2 and all(np.isreal(n) and 1 <= n < 2**31 for n in sizes):
            return int(sizes[0]), int(sizes[1]), order
    return 0, 0, ""


def _folded(table: Array, height: int, width: int, order: str, path: Path) -> Array:
    """Reshape a row for each pixel into an image.

    If the usual order of pixels gives a far rougher image than the other order, the
    other is used, with a warning.
    """
    by_row = table.reshape(height, width, -1)
    by_column = table.reshape(width, height, -1).transpose(1, 0, 2)
    usual, other = (by_row, by_column) if order == "C" else (by_column, by_row)
    if min(height, width) < 8 or height == width or table.dtype.kind == "c":
        return usual
    rounding = 1e-3 * np.abs(table[:, table.shape[1] // 2].astype(float)).mean()
    if not _roughness(usual) > 1.5 * _roughness(other) + rounding:
        return usual
    warn(
        f"The pixels of {path} make an image only if they are read "
        f"{'column by column' if order == 'C' else 'row by row'}, and so they are."
    )
    return other


def _roughness(cube: Array) -> float:
    band = cube[..., cube.shape[2] // 2].astype(float)
    return float(sum(np.abs(np.diff(band, 2, axis)).mean() for axis in (0, 1)))


def _is_matlab(file: Probe) -> bool:
    # Version 4 has no signature.
    return file.starts(b"MATLAB") or (
        file.path.suffix.lower() == ".mat" and not file.is_hdf5 and bool(file.head)
    )


MATLAB = Reader("MATLAB", "image", _is_matlab, open_matlab)
