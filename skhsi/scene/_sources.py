"""Where a scene's values come from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from skhsi.utils.arrays import Array, float_type, read_only, split_by
from skhsi.utils.nodata import valid_pixels
from skhsi.utils.threads import run_blocks

Window = tuple[slice, slice]

STRIP_BYTES = 2**24
MAX_PIXELS = 2**31 - 1
MAX_BANDS = 2**16


class Source(ABC):
    """An immutable ``(rows, cols, bands)`` grid of floats, read on demand.

    Sources are picklable and safe to read from several threads. Windows are
    slices with explicit bounds and no step. Invalid pixels hold any value.
    """

    shape: tuple[int, int, int]
    dtype: np.dtype[Any]

    @abstractmethod
    def read(self, rows: slice, cols: slice) -> Array:
        """Return a window's values, which the caller must not write to."""

    @abstractmethod
    def valid(self, rows: slice, cols: slice) -> Array:
        """Return which of a window's pixels hold a measurement."""

    @abstractmethod
    def take(self, index: Array) -> Array:
        """Return the spectra at some flat indices, as rows."""

    def select_bands(self, kept: Array) -> "Source":
        """Return a source of some bands, whose pixels are judged by those alone."""
        raise NotImplementedError

    @property
    def whole_window(self) -> Window:
        """The window that covers the image."""
        return slice(0, self.shape[0]), slice(0, self.shape[1])

    @property
    def tile_shape(self) -> tuple[int, int]:
        """The size of the windows that are best read at once."""
        _, n_cols, n_bands = self.shape
        return max(1, STRIP_BYTES // (n_cols * n_bands * self.dtype.itemsize)), n_cols

    @property
    def is_tiled(self) -> bool:
        """Whether reading is slow unless it goes tile by tile."""
        return False

    @property
    def is_held_whole(self) -> bool:
        """Whether ``take`` only indexes one array, and so may give a view of it."""
        return False

    @property
    def filter_side(self) -> int | None:
        """The side of the smallest tiles that a filter makes these values in."""
        return None

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that the values come from."""
        return ()

    @property
    def nbytes(self) -> int:
        """The size of the values that a pickle of this source carries."""
        return 0

    def prepare(self, index: int) -> None:  # noqa: B027
        """Do, on all cores, the work that reads near a flat index will share."""

    def group_by_tile(self, index: Array) -> list[Array]:
        """Return, for each tile that some flat indices touch, their positions."""
        height, width = self.tile_shape
        rows, cols = np.divmod(index, self.shape[1])
        return split_by(rows // height * self.shape[1] + cols // width)

    def tile_around(self, index: int) -> Window:
        """Return the tile that holds a flat index."""
        n_rows, n_cols, _ = self.shape
        height, width = self.tile_shape
        top, left = index // n_cols // height * height, index % n_cols // width * width
        rows = slice(top, min(top + height, n_rows))
        return rows, slice(left, min(left + width, n_cols))

    def windows(self, within: Window | None = None) -> Iterator[Window]:
        """Yield the tiles, or those that touch a window, row by row."""
        rows, cols = within or self.whole_window
        height, width = self.tile_shape
        for top in range(rows.start // height * height, rows.stop, height):
            for left in range(cols.start // width * width, cols.stop, width):
                yield self.tile_around(top * self.shape[1] + left)


class ArraySource(Source):
    """Values in memory, kept in their own type until they are read."""

    def __init__(
        self,
        cube: Array,
        nodata: float | None = None,
        dtype: DTypeLike | None = None,
        files: tuple[Path, ...] = (),
    ) -> None:
        self.cube = read_only(cube)
        self.nodata = nodata
        self.shape = (cube.shape[0], cube.shape[1], cube.shape[2])
        self.dtype = float_type(cube.dtype if dtype is None else dtype)
        self._files = files

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, since unpickling can make an array writable.
        return ArraySource, (self.cube, self.nodata, self.dtype.str, self._files)

    @property
    def files(self) -> tuple[Path, ...]:
        return self._files

    @property
    def nbytes(self) -> int:
        return self.cube.nbytes

    @property
    def is_held_whole(self) -> bool:
        return True

    def read(self, rows: slice, cols: slice) -> Array:
        return np.ascontiguousarray(self.cube[rows, cols], self.dtype)

    def valid(self, rows: slice, cols: slice) -> Array:
        return valid_pixels([self.cube[rows, cols]], self.nodata)

    def take(self, index: Array) -> Array:
        return np.ascontiguousarray(take_pixels(self.cube, index), self.dtype)

    def select_bands(self, kept: Array) -> Source:
        cube = self.cube.take(kept, axis=2)
        return ArraySource(cube, self.nodata, self.dtype, self._files)


def check_size(shape: Sequence[int], subject: object) -> None:
    """Refuse an image beyond the stated limits, before anything is allocated."""
    if not 0 < shape[0] * shape[1] <= MAX_PIXELS or not 0 < shape[2] <= MAX_BANDS:
        raise ValueError(
            f"{subject} is {' x '.join(map(str, shape))}. A scene has 1 to "
            f"{MAX_PIXELS:,} pixels and 1 to {MAX_BANDS:,} bands."
        )


def shift(span: slice, step: int) -> slice:
    """Move a slice along its axis."""
    return slice(span.start + step, span.stop + step)


def overlap(
    window: Window, start: Sequence[int], shape: Sequence[int]
) -> tuple[Window, Window]:
    """Return what a window shares with an image at ``start``, in each one's frame."""
    here, there = [], []
    for span, first, size in zip(window, start, shape, strict=False):
        low = max(span.start, first)
        shared = slice(low, max(low, min(span.stop, first + size)))
        here.append(shift(shared, -span.start))
        there.append(shift(shared, -first))
    return (here[0], here[1]), (there[0], there[1])


def take_pixels(cube: Array, index: Array) -> Array:
    """Return a cube's spectra at flat indices, as a view if they are consecutive."""
    if not cube.flags.c_contiguous:
        return cube[np.divmod(index, cube.shape[1])]
    table = cube.reshape(-1, cube.shape[2])
    if len(index) and (np.diff(index) == 1).all():
        return table[index[0] : index[-1] + 1]
    return table.take(index, axis=0)


def private_copy(cube: Array) -> Array:
    """Return the array itself if nobody can write to it, or else a copy."""
    owner: Any = cube
    while isinstance(owner, np.ndarray) and not owner.flags.writeable:
        if owner.base is None or getattr(owner, "mode", None) == "r":
            return cube
        owner = owner.base
    copy = np.empty(cube.shape, cube.dtype.newbyteorder("="))
    height = max(1, STRIP_BYTES // cube[0].nbytes)
    run_blocks(lambda rows: np.copyto(copy[rows], cube[rows]), len(cube), height)
    return copy
