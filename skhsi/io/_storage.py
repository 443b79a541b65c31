"""Raw values as a file holds them."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._images.envi_data import RawLayout
from skhsi.scene import Storage
from skhsi.utils.arrays import Array, read_only

# A compressed file that claims to be this large, and this many times its own size,
# is refused: no image shrinks so far.
ABSURD_BYTES = 2**34
ABSURD_RATIO = 5000
# The same for an array that is read whole.
ABSURD_BYTES_IN_MEMORY = 2**28
SMALL_FILE_BYTES = 2**24


class MemoryStorage(Storage):
    """Values of a format that cannot be read in parts."""

    def __init__(self, cube: Array) -> None:
        self.cube = read_only(np.ascontiguousarray(cube))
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
        check_claim(self.path, self.stamp[0], prod(self.shape) * self.dtype.itemsize)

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
        self._cube: Array | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cube": None}

    def load(self, rows: slice, cols: slice) -> Array:
        # Touching a page that a file has lost would kill the process.
        self.check_unchanged()
        cube = self.layout.map() if self._cube is None else self._cube
        # A map holds its file open, and a mosaic may have thousands of small ones.
        if self.layout.is_compressed or self.layout.end > SMALL_FILE_BYTES:
            self._cube = cube
        return cube[rows, cols]


def check_claim(path: Path, size: int, claimed: int, least: int = ABSURD_BYTES) -> None:
    """Refuse more than ``least`` bytes of values, if the file cannot hold them."""
    if claimed > max(least, ABSURD_RATIO * size):
        raise ValueError(
            f"{path} holds {size:,} bytes, but describes {claimed:,}. The file is "
            "truncated or damaged."
        )
