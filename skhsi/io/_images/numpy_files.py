"""Arrays saved by NumPy."""

import zipfile
import zlib
from functools import partial
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from skhsi.io._images.conventions import raster_in
from skhsi.io._images.envi_data import RawLayout
from skhsi.io._images.variables import Variable, Variables, find_band_axis
from skhsi.io._problems import check_claimed_size, reporting_damage
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.io._storage import MappedStorage
from skhsi.utils.arrays import Array


def open_npy(path: Path, request: Request) -> Raster:
    """Map a cube, or a label map."""
    request.refuse_variable(path)
    with path.open("rb") as file:
        shape, is_fortran, dtype = _read_header(file, path)
        offset = file.tell()
    if len(shape) not in (request.ndim, 3):
        wanted = "(rows, cols, bands)" if request.ndim == 3 else "(rows, cols)"
        raise ValueError(f"{path} holds an array of shape {shape}, not {wanted}.")
    shape = (*shape, 1)[:3]
    stored = [0, 1]  # What each axis of the array holds: 0 rows, 1 columns or 2 bands.
    stored.insert(find_band_axis(path, shape, request), 2)
    n_rows, n_cols, n_bands = (shape[stored.index(axis)] for axis in range(3))
    axes = tuple(stored[::-1] if is_fortran else stored)
    layout = RawLayout(
        path.absolute(), (n_rows, n_cols, n_bands), dtype.str, axes, offset
    )
    layout.check_size()
    return Raster(MappedStorage(layout), (path,))


def open_npz(path: Path, request: Request) -> Raster:
    """Load the image among an archive's arrays."""
    arrays = {}
    errors = EOFError, zipfile.BadZipFile, zlib.error
    with reporting_damage(path, *errors), zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                shape, _, dtype = _read_header(file, path)
            if dtype.kind != "O":
                n_bytes = prod(shape) * dtype.itemsize
                read = partial(_read_member, path, archive, member, n_bytes)
                name = member.filename.removesuffix(".npy")
                arrays[name] = Variable(shape, read, is_numeric=dtype.kind in "biufc")
        return raster_in(Variables(path, arrays), request)


def _read_member(
    path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo, n_bytes: int
) -> Array:
    check_claimed_size(path, path.stat().st_size, n_bytes, in_memory=True)
    if n_bytes > member.file_size:
        raise EOFError(f"{member.filename} is shorter than its {n_bytes:,} bytes.")
    with archive.open(member) as file:
        return np.asarray(np.lib.format.read_array(file, allow_pickle=False))


def _read_header(file: IO[bytes], path: Path) -> tuple[tuple[int, ...], bool, Any]:
    npy = np.lib.format
    with reporting_damage(path, SyntaxError, TokenError, TypeError, ValueError):
        if npy.read_magic(file) == (1, 0):
            return npy.read_array_header_1_0(file)
        return npy.read_array_header_2_0(file)


def _is_npz(file: Probe) -> bool:
    names = [] if file.path.is_dir() else file.members
    return bool(names) and all(name.endswith(".npy") for name in names)


NPY = Reader(".npy", "image", lambda file: file.starts(b"\x93NUMPY"), open_npy)
NPZ = Reader(".npz", "image", _is_npz, open_npz)
