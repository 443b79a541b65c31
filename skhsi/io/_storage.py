"""Raw values as a file holds them."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._images.envi_data import RawLayout
from skhsi.scene import Storage
from skhsi.utils.arrays import Array, read_only
from skhsi.utils.extras import import_extra

# A compressed file that claims to be this large, and this many times its own size,
# is refused: no image shrinks so far.
ABSURD_BYTES = 2**34
ABSURD_RATIO = 5000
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
        claimed, size = prod(self.shape) * self.dtype.itemsize, self.stamp[0]
        if claimed > max(ABSURD_BYTES, ABSURD_RATIO * size):
            raise ValueError(
                f"{self.path} holds {size:,} bytes, but describes {claimed:,}. The "
                "file is truncated or damaged."
            )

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


class Hdf5Storage(FileStorage):
    """An HDF5 dataset, whose axes MATLAB stores in reverse."""

    def __init__(self, path: Path, name: str, *, is_reversed: bool = False) -> None:
        super().__init__(path)
        self.name = name
        self.order = slice(None, None, -1 if is_reversed else 1)
        with open_hdf5(self.path) as file:
            dataset = file[name]
            if dataset.external or dataset.is_virtual:
                raise ValueError(f"{path} keeps '{name}' in other files.")
            self.shape = cube_shape(dataset.shape[self.order])
            self.dtype = dataset.dtype
            chunks = dataset.chunks and dataset.chunks[self.order]
        self.chunk_shape = chunks[:2] if chunks else (1, self.shape[1])
        self.check_plausible()

    def load(self, rows: slice, cols: slice) -> Array:
        self.check_unchanged()
        with open_hdf5(self.path) as file:
            values = file[self.name][(rows, cols, ...)[self.order]]
        return np.atleast_3d(values.T if self.order.step < 0 else values)


def cube_shape(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """Give a two-dimensional image its one band."""
    return shape[0], shape[1], shape[2] if len(shape) > 2 else 1


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Open an HDF5 file for reading, and name it if it proves damaged."""
    h5py = import_extra("h5py", "io")
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, RuntimeError) as error:
        raise ValueError(
            f"{path} is truncated, damaged or not HDF5: {error}"
        ) from error
