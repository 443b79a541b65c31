"""Sources whose values are a function of another scene's."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np
from numpy.typing import DTypeLike

from skhsi.scene import _cache
from skhsi.scene._pixels import Pixels
from skhsi.scene._rows import block_length, visit_blocks
from skhsi.scene._sources import Source, Window, take_pixels
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

if TYPE_CHECKING:
    from skhsi.scene._scene import Scene

# A filter whose input and output exceed this runs on overlapping tiles. A scene
# that is read from disk is allowed an eighth of it.
MAX_IMAGE_BYTES = 2**32
TILE_BYTES = 2**28
# Sides are this times a power of two, so the tiles of different filters nest.
MIN_TILE_SIDE = 256

_tile_sides: ContextVar[list[int]] = ContextVar("tile_sides")


@contextmanager
def recording_tile_sides() -> Iterator[list[int]]:
    """Yield a list that collects the tile side of each tiled filter set up inside."""
    sides: list[int] = []
    previous = _tile_sides.set(sides)
    try:
        yield sides
    finally:
        _tile_sides.reset(previous)


class DerivedSource(Source):
    """A lazy function of a parent scene, on the same grid and mask."""

    def __init__(
        self,
        parent: Scene,
        function: Callable[..., Array],
        n_bands: int,
        dtype: DTypeLike | None,
    ) -> None:
        self.parent = parent
        self.function = function
        self.shape = (parent.shape[0], parent.shape[1], n_bands)
        self.dtype = parent.dtype if dtype is None else np.dtype(dtype)

    @property
    def nbytes(self) -> int:
        return self.parent.source.nbytes

    @property
    def files(self) -> tuple[Path, ...]:
        return self.parent.files

    def valid(self, rows: slice, cols: slice) -> Array:
        return self.parent.valid(rows, cols)


class PixelwiseSource(DerivedSource):
    """Applies ``function(spectra)`` to just the pixels that are asked for."""

    @property
    def is_tiled(self) -> bool:
        return self.parent.source.is_tiled

    @property
    def filter_side(self) -> int | None:
        return self.parent.source.filter_side

    @property
    def tile_shape(self) -> tuple[int, int]:
        return self.parent.source.tile_shape

    def group_by_tile(self, index: Array) -> list[Array]:
        return self.parent.source.group_by_tile(index)

    def prepare(self, index: int) -> None:
        self.parent.source.prepare(index)

    def take(self, index: Array) -> Array:
        if not len(index):
            return np.empty((0, self.shape[2]), self.dtype)
        spectra = self.parent.source.take(index)
        return np.ascontiguousarray(self.function(spectra), self.dtype)

    def read(self, rows: slice, cols: slice) -> Array:
        mask = self.valid(rows, cols)
        table = np.zeros((mask.size, self.shape[2]), self.dtype)
        local = np.flatnonzero(mask)

        def fill(members: slice | Array, spectra: Array) -> None:
            table[local[members]] = self.function(spectra)

        if self.filter_side:
            # A padded window cuts across the filter's tiles, so it is filtered anew.
            cube = self.parent.source.read(rows, cols)
            run_blocks(
                lambda block: fill(block, take_pixels(cube, local[block])),
                len(local),
                block_length(cube.shape[2]),
            )
        elif len(local):
            down, across = np.divmod(local, mask.shape[1])
            index = (down + rows.start) * self.shape[1] + across + cols.start
            for _ in visit_blocks(fill, Pixels(self.parent, index), None):
                pass
        return table.reshape(*mask.shape, -1)


class FilteredSource(DerivedSource):
    """Applies ``function(cube, mask)`` to the image, or to overlapping tiles of it."""

    def __init__(
        self,
        parent: Scene,
        function: Callable[[Array, Array], Array],
        n_bands: int,
        dtype: DTypeLike | None,
        reach: int,
    ) -> None:
        super().__init__(parent, function, n_bands, dtype)
        self.reach = reach
        self._side = self._choose_side()
        if self._side:
            _tile_sides.get([]).append(self._side)
        # Held here too, since the cache may be too small to keep it.
        self._latest: tuple[Window, Array] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_latest": None}

    def _choose_side(self) -> int | None:
        """Return the side of the tiles, or None to filter the image whole."""
        n_rows, n_cols, n_bands = self.shape
        pixel_bytes = (self.parent.shape[2] + n_bands) * self.dtype.itemsize
        upstream = self.parent.source.filter_side
        limit = MAX_IMAGE_BYTES if self.nbytes else MAX_IMAGE_BYTES // 8
        if not upstream and n_rows * n_cols * pixel_bytes <= limit:
            return None

        def padded_bytes(side: int) -> int:
            padded = side + 2 * self.reach
            return min(padded, n_rows) * min(padded, n_cols) * pixel_bytes

        side, largest = MIN_TILE_SIDE, upstream or max(n_rows, n_cols)
        # A tile narrower than its margin would be mostly wasted work.
        while side < largest and (
            side < self.reach or padded_bytes(2 * side) <= TILE_BYTES
        ):
            side *= 2
        is_whole = padded_bytes(side) == n_rows * n_cols * pixel_bytes
        return None if is_whole and not upstream else side

    @property
    def filter_side(self) -> int | None:
        return self._side

    @property
    def is_tiled(self) -> bool:
        return self._side is not None

    @property
    def is_held_whole(self) -> bool:
        return self._side is None

    @property
    def tile_shape(self) -> tuple[int, int]:
        return (self._side, self._side) if self._side else self.shape[:2]

    def prepare(self, index: int) -> None:
        self._filtered_tile(index)

    def read(self, rows: slice, cols: slice) -> Array:
        if self.is_tiled:
            return _filter_window(self.parent, self.function, self.reach, rows, cols)
        return np.ascontiguousarray(self._filtered_tile(0)[1][rows, cols])

    def take(self, index: Array) -> Array:
        if not self.is_tiled:
            return take_pixels(self._filtered_tile(0)[1], index)
        spectra = np.empty((len(index), self.shape[2]), self.dtype)
        for members in self.group_by_tile(index):
            (rows, cols), tile = self._filtered_tile(int(index[members[0]]))
            down, across = np.divmod(index[members], self.shape[1])
            spectra[members] = tile[down - rows.start, across - cols.start]
        return spectra

    def _filtered_tile(self, index: int) -> tuple[Window, Array]:
        window = self.tile_around(index)
        latest = self._latest
        if latest is None or latest[0] != window:
            latest = self._latest = None  # Frees the last tile before the next is made.
            # Unless all the tiles fit, only each reader's latest one is of use.
            all_fit = prod(self.shape) * self.dtype.itemsize <= _cache.MAX_BYTES // 4
            slot = threading.get_ident() if self.is_tiled and not all_fit else window
            name = joblib.hash((self.function, self.reach, slot))
            compute = partial(_filter_window, self.parent, self.function, self.reach)
            tile = self.parent.remember(name, partial(compute, *window), window)
            latest = self._latest = window, tile
        return latest


def _filter_window(
    scene: Scene,
    function: Callable[[Array, Array], Array],
    reach: int,
    rows: slice,
    cols: slice,
) -> Array:
    """Filter a window together with a margin around it, and cut the margin off."""
    top, left = max(rows.start - reach, 0), max(cols.start - reach, 0)
    padded = (
        slice(top, min(rows.stop + reach, scene.shape[0])),
        slice(left, min(cols.stop + reach, scene.shape[1])),
    )
    mask = np.ascontiguousarray(scene.valid(*padded))
    image = function(scene.source.read(*padded), mask)
    inner = image[rows.start - top : rows.stop - top]
    return np.ascontiguousarray(inner[:, cols.start - left : cols.stop - left])
