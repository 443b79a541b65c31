"""Raw values as a file holds them."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._images.envi_data import RawLayout
from skhsi.io._problems import check_claimed_size
from skhsi.scene import Storage
from skhsi.utils.arrays import Array, copy_by_pixel, read_only

SMALL_FILE_BYTES = 2**24


class MemoryStorage(Storage):
    """Values of a format that cannot be read in parts."""

    def __init__(self, cube: Array) -> None:
        self.cube = read_only(cube if cube.flags.c_contiguous else copy_by_pixel(cube))
        self.shape = (cube.shape[0], cube.shape[1], cube.shape[2])
        self.dtype = cube.dtype
        self.nbytes = cube.nbytes

    def load(self, rows: slice, cols: slice) -> Array:
        return read_only(self.cube[rows, cols])


class FileStorage(Storage):
    """Values that stay in a file, which must not change while they are in use."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.stamp = self._stamp()

    def check_unchanged(self) -> None:
        """Refuse to mix values of two versions of the file."""
        if self._stamp() != self.stamp:
            raise OSError(
                f"{self.path} has changed since it was opened: read it again."
            )

    def check_plausible(self) -> None:
        """Refuse a compressed file whose dimensions cannot be true."""
        claimed = prod(self.shape) * self.dtype.itemsize
        check_claimed_size(self.path, self.stamp[0], claimed)

    def _stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns


class MappedStorage(FileStorage):
    """A plain binary file, mapped into memory by each process that reads it."""

    def __init__(self, layout: RawLayout) -> None:
        super().__init__(layout.path)
        self.layout = layout
        self.shape = layout.shape
        self.dtype = np.dtype(layout.dtype)
        if layout.axes == (2, 1, 0):  # Stored column by column, as by Fortran.
            self.chunk_shape = (self.shape[0], 1)
        self._cube: Array | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cube": None}

    def load(self, rows: slice, cols: slice) -> Array:
        # Reading a memory map past the end of a truncated file would crash the process.
        self.check_unchanged()
        cube = self.layout.map() if self._cube is None else self._cube
        # A map holds its file open. A mosaic may have thousands of small files, so
        # those are mapped anew for each read.
        if self.layout.is_compressed or self.layout.end > SMALL_FILE_BYTES:
            self._cube = cube
        return cube[rows, cols]
