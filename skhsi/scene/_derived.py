"""Sources whose values are a function of another scene's."""

from __future__ import annotations

from collections.abc import Callable
from math import isqrt
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from skhsi._numerics.arrays import Array
from skhsi._numerics.threads import run_blocks
from skhsi.scene._rows import block_length
from skhsi.scene._sources import Source, Window, take_pixels

if TYPE_CHECKING:
    from skhsi.scene._scene import Scene

# A filter whose input and output exceed this runs on overlapping tiles.
MAX_IMAGE_BYTES = 2**32
TILE_BYTES = 2**29
MIN_TILE_SIDE = 256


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
    def is_tiled(self) -> bool:
        return self.parent.source.is_tiled

    @property
    def tile_shape(self) -> tuple[int, int]:
        return self.parent.source.tile_shape

    def valid(self, rows: slice, cols: slice) -> Array:
        return self.parent.mask[rows, cols]


class PixelwiseSource(DerivedSource):
    """Applies ``function(spectra)`` to just the pixels that are asked for."""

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
        source = self.parent.source
        if self.is_tiled:
            cube, index = source.read(rows, cols), local
        else:
            down, across = np.divmod(local, mask.shape[1])
            index = (down + rows.start) * self.shape[1] + across + cols.start
            source.prepare(0)

        def fill(block: slice) -> None:
            part = index[block]
            spectra = take_pixels(cube, part) if self.is_tiled else source.take(part)
            table[local[block]] = self.function(spectra)

        run_blocks(fill, len(local), block_length(source.shape[2]))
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
        # Held here too, since the cache may be too small to keep it.
        self._latest: tuple[Window, Array] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_latest": None}

    @property
    def _pixel_bytes(self) -> int:
        return (self.parent.shape[2] + self.shape[2]) * self.dtype.itemsize

    @property
    def is_tiled(self) -> bool:
        image_bytes = self.shape[0] * self.shape[1] * self._pixel_bytes
        return super().is_tiled or image_bytes > MAX_IMAGE_BYTES

    @property
    def tile_shape(self) -> tuple[int, int]:
        if not self.is_tiled:
            return super().tile_shape
        side = isqrt(TILE_BYTES // self._pixel_bytes) - 2 * self.reach
        side = max(side, 2 * self.reach, MIN_TILE_SIDE)
        return side, side

    def prepare(self, index: int) -> None:
        self._tile_around(index)

    def read(self, rows: slice, cols: slice) -> Array:
        if self.is_tiled:
            return _filter_window(self.parent, self.function, self.reach, rows, cols)
        return np.ascontiguousarray(self._tile_around(0)[1][rows, cols])

    def take(self, index: Array) -> Array:
        if not self.is_tiled:
            return take_pixels(self._tile_around(0)[1], index)
        spectra = np.empty((len(index), self.shape[2]), self.dtype)
        for members in self.group_by_tile(index):
            (rows, cols), tile = self._tile_around(int(index[members[0]]))
            down, across = np.divmod(index[members], self.shape[1])
            spectra[members] = tile[down - rows.start, across - cols.start]
        return spectra

    def _tile_around(self, index: int) -> tuple[Window, Array]:
        n_rows, n_cols, _ = self.shape
        height, width = self.tile_shape if self.is_tiled else (n_rows, n_cols)
        top, left = index // n_cols // height * height, index % n_cols // width * width
        window = (
            slice(top, min(top + height, n_rows)),
            slice(left, min(left + width, n_cols)),
        )
        latest = self._latest
        if latest is None or latest[0] != window:
            arguments = (self.function, self.reach, *window)
            latest = window, self.parent.cached(_filter_window, *arguments)
            self._latest = latest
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
    mask = np.ascontiguousarray(scene.mask[padded])
    image = function(scene.source.read(*padded), mask)
    inner = image[rows.start - top : rows.stop - top]
    return np.ascontiguousarray(inner[:, cols.start - left : cols.stop - left])
