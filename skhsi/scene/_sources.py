"""Where a scene's values come from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from skhsi._numerics.arrays import Array, float_type, read_only
from skhsi._numerics.threads import run_blocks

Window = tuple[slice, slice]

STRIP_BYTES = 2**24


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

    def valid(self, rows: slice, cols: slice) -> Array:
        """Return which of a window's pixels hold a measurement."""
        return np.asarray(np.isfinite(self.read(rows, cols)).all(axis=2))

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
    def nbytes(self) -> int:
        """The size of the values that a pickle of this source carries."""
        return 0

    def prepare(self, index: int) -> None:  # noqa: B027
        """Do, on all cores, the work that reads near a flat index will share."""

    def take(self, index: Array) -> Array:
        """Return the spectra at some flat indices, as rows."""
        spectra = np.empty((len(index), self.shape[2]), self.dtype)
        for members in self.group_by_tile(index):
            rows, cols = np.divmod(index[members], self.shape[1])
            top, left = int(rows.min()), int(cols.min())
            window = self.read(slice(top, rows.max() + 1), slice(left, cols.max() + 1))
            spectra[members] = window[rows - top, cols - left]
        return spectra

    def group_by_tile(self, index: Array) -> list[Array]:
        """Return, for each tile that some flat indices touch, their positions."""
        height, width = self.tile_shape
        rows, cols = np.divmod(index, self.shape[1])
        tiles = rows // height * self.shape[1] + cols // width
        order = np.argsort(tiles, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(tiles[order])) + 1)
        return groups if len(index) else []

    def windows(self) -> Iterator[Window]:
        """Yield the tiles, row by row."""
        n_rows, n_cols, _ = self.shape
        height, width = self.tile_shape
        for top in range(0, n_rows, height):
            rows = slice(top, min(top + height, n_rows))
            for left in range(0, n_cols, width):
                yield rows, slice(left, min(left + width, n_cols))


class ArraySource(Source):
    """Values in memory, kept in their own type until they are read."""

    def __init__(self, cube: Array, nodata: float | None = None) -> None:
        self.cube = read_only(cube)
        self.nodata = nodata
        self.shape = (cube.shape[0], cube.shape[1], cube.shape[2])
        self.dtype = float_type(cube.dtype)

    @property
    def nbytes(self) -> int:
        return self.cube.nbytes

    def read(self, rows: slice, cols: slice) -> Array:
        return np.ascontiguousarray(self.cube[rows, cols], self.dtype)

    def valid(self, rows: slice, cols: slice) -> Array:
        return valid_pixels(self.cube[rows, cols], self.nodata)

    def take(self, index: Array) -> Array:
        return np.ascontiguousarray(take_pixels(self.cube, index), self.dtype)


def take_pixels(cube: Array, index: Array) -> Array:
    """Return a cube's spectra at flat indices, as a view if they are consecutive."""
    if not cube.flags.c_contiguous:
        return cube[np.divmod(index, cube.shape[1])]
    table = cube.reshape(-1, cube.shape[2])
    if len(index) and (np.diff(index) == 1).all():
        return table[index[0] : index[-1] + 1]
    return table.take(index, axis=0)


def is_measured(raw: Array, nodata: float | None) -> Array:
    """Return which raw values are finite and differ from the fill value."""
    measured = np.isfinite(raw)
    if nodata is not None:
        # A fill value is often printed with fewer digits than float64 would need.
        with np.errstate(over="ignore"):
            fill = raw.dtype.type(nodata) if raw.dtype.kind == "f" else nodata
        measured &= raw != fill
    return measured


def valid_pixels(raw: Array, nodata: float | None) -> Array:
    """Return which pixels of a raw cube have a measurement in every band.

    Dark pixels really measure 0 in some bands, so a fill value of 0 masks a pixel
    only if all its bands hold it.
    """
    if nodata == 0:
        return valid_pixels(raw, None) & raw.any(axis=-1)
    if nodata is None and raw.dtype.kind != "f":
        return np.ones(raw.shape[:-1], bool)
    return np.asarray(is_measured(raw, nodata).all(axis=-1))


def live_bands(cube: Array, nodata: float | None) -> Array:
    """Return which bands of a raw cube hold at least one measurement."""
    alive = np.zeros(cube.shape[2], bool)
    for row in cube:
        alive[~alive] = is_measured(row[:, ~alive], nodata).any(axis=0)
        if alive.all():
            break
    return alive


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
