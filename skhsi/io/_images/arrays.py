"""Images saved as bare arrays, by NumPy or MATLAB."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from skhsi.io._images.envi_data import RawLayout
from skhsi.io._images.matlab import is_hdf5_matlab, load_matlab, matlab_shapes
from skhsi.io._raster import Raster, Request, choose_variable
from skhsi.io._recognition import Reader
from skhsi.io._storage import Hdf5Storage, MappedStorage, MemoryStorage, cube_shape
from skhsi.scene import Storage
from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import to_nanometres

_WAVELENGTH_NAMES = ("wavelength", "wavelengths", "wl")


def open_npy(path: Path, request: Request) -> Raster:
    """Map a cube, or with ``ndim=2`` a label map."""
    npy, ndim = np.lib.format, request.ndim
    with path.open("rb") as file:
        try:
            is_short = npy.read_magic(file) == (1, 0)
            read = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
            shape, is_fortran, dtype = read(file)
        except (SyntaxError, TokenError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a .npy file: {error}") from None
        offset = file.tell()
    if len(shape) not in (ndim, 3):
        wanted = "(rows, cols, bands)" if ndim == 3 else "(rows, cols)"
        raise ValueError(f"{path} holds an array of shape {shape}, not {wanted}.")
    axes = (2, 1, 0) if is_fortran else (0, 1, 2)
    layout = RawLayout(path.absolute(), cube_shape(shape), dtype.str, axes, offset)
    layout.check_size()
    return Raster(MappedStorage(layout), (path,))


def open_matlab(path: Path, request: Request) -> Raster:
    """Open a cube, or with ``ndim=2`` a label map, among a file's variables."""
    shapes, variable, ndim = matlab_shapes(path), request.variable, request.ndim
    size = _stated_size(path, shapes)
    n_pixels = size and size[0] * size[1]
    fitting = [
        name
        for name, shape in shapes.items()
        if (len(shape) == ndim and (ndim == 3 or min(shape) > 1 or name == variable))
        or (ndim == 3 and len(shape) == 2 and n_pixels in shape and min(shape) > 1)
    ]
    name = choose_variable(path, variable, fitting, shapes)
    storage: Storage
    if len(shapes[name]) == ndim and is_hdf5_matlab(path):
        storage = Hdf5Storage(path, name, is_reversed=True)
    else:
        values = load_matlab(path, [name])[name]
        if size and values.ndim < ndim:
            # MATLAB numbers an image's pixels column by column.
            table = values.T if values.shape[1] == n_pixels else values
            values = table.reshape(size[1], size[0], -1).transpose(1, 0, 2)
        storage = MemoryStorage(np.atleast_3d(values))
    wavelengths = _wavelengths(path, shapes, storage.shape[2])
    return Raster(storage, (path,), wavelengths=wavelengths)


def _stated_size(path: Path, shapes: dict[str, tuple[int, ...]]) -> list[int] | None:
    names = ("nRow", "nCol")
    if any(shapes.get(name) != (1, 1) for name in names):
        return None
    variables = load_matlab(path, names)
    return [int(variables[name].item()) for name in names]


def _wavelengths(
    path: Path, shapes: dict[str, tuple[int, ...]], n_bands: int
) -> Array | None:
    for name, shape in shapes.items():
        if name.lower() in _WAVELENGTH_NAMES and sorted(shape) == [1, n_bands]:
            return to_nanometres(load_matlab(path, [name])[name].ravel())[0]
    return None


NPY = Reader("NumPy .npy", "image", lambda file: file.starts(b"\x93NUMPY"), open_npy)
MATLAB = Reader("MATLAB", "image", lambda file: file.starts(b"MATLAB"), open_matlab)
