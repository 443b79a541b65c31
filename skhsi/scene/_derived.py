"""Sources whose values are a function of another's, on the same grid and mask."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from skhsi.scene import _cache
from skhsi.scene._blocks import block_length, visit_pixels
from skhsi.scene._sources import Source, take_pixels
from skhsi.scene._tiling import (
    Tiling,
    Window,
    flat_indices,
    inside,
    overlap,
    window_shape,
)
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks


class DerivedSource(Source):
    """A lazy function of a parent source. ``memo`` is that of the parent's scene."""

    reach = 0

    def __init__(
        self,
        parent: Source,
        memo: _cache.Memo,
        function: Callable[..., Array],
        n_bands: int,
        dtype: DTypeLike | None = None,
    ) -> None:
        super().__init__((*parent.shape[:2], n_bands), dtype or parent.dtype)
        self.parent, self.parents, self.function = parent, (parent,), function
        self.images, self.filter_tiling = parent.images, parent.filter_tiling
        self.is_tiled = parent.is_tiled
        self.memo = self._memo_after(memo)

    def _memo_after(self, memo: _cache.Memo) -> _cache.Memo:
        return memo.derive(
            type(self), self.function, self.reach, self.shape, self.dtype.str
        )

    def __getstate__(self) -> dict[str, Any]:
        return self._content()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _known={})
        self.memo = self._memo_after(self.parent.memo)

    @property
    def mask(self) -> Array:
        return self.parent.mask

    @property
    def fingerprint(self) -> str:
        return self.parent.fingerprint

    @property
    def is_scanned(self) -> bool:
        return self.parent.is_scanned

    def valid(self, rows: slice, cols: slice) -> Array:
        return self.parent.valid(rows, cols)

    def screen(self, rows: slice, cols: slice) -> Array:
        return self.valid(rows, cols)

    @property
    def tiling(self) -> Tiling:
        return self.filter_tiling or self.parent.tiling

    def group_by_tile(self, index: Array) -> list[Array]:
        return self.parent.group_by_tile(index)

    def select_bands(self, kept: Array) -> Source:
        pick = partial(np.take, indices=kept, axis=1)
        return PixelwiseSource(self, self.memo, pick, len(kept))

    def _call(self, values: Array, *arguments: Array) -> Array:
        """Apply the function, and refuse a result that cannot be put in its place."""
        result = np.asarray(self.function(values, *arguments))
        expected = (*values.shape[:-1], self.shape[2])
        if result.shape != expected and (*result.shape, 1) != expected:
            raise ValueError(
                f"The function returned shape {result.shape} for values of shape "
                f"{values.shape}, but {expected} was expected. It must keep every "
                "pixel in its place, and n_bands must say how many bands it makes."
            )
        return result.reshape(expected).astype(self.dtype, copy=False)


class PixelwiseSource(DerivedSource):
    """Applies ``function(spectra)`` to just the pixels that are asked for."""

    def take(self, index: Array) -> Array:
        if not len(index):
            return np.empty((0, self.shape[2]), self.dtype)
        return np.ascontiguousarray(self._call(self.parent.take(index)))

    def read(self, rows: slice, cols: slice) -> Array:
        mask = self.valid(rows, cols)
        table = np.zeros((mask.size, self.shape[2]), self.dtype)
        local = np.flatnonzero(mask)

        def store(members: slice | Array, spectra: Array) -> None:
            table[local[members]] = self._call(spectra)

        if self.filter_tiling:
            # The window may cut across an earlier filter's tiles. Reading it whole
            # filters it once, where taking its pixels would filter each tile again.
            cube = self.parent.read(rows, cols)
            run_blocks(
                lambda block: store(block, take_pixels(cube, local[block])),
                len(local),
                block_length(cube.shape[2]),
            )
        else:
            index = flat_indices((rows, cols), mask, self.shape[1])
            list(visit_pixels(store, self.parent, index))
        return table.reshape(*mask.shape, -1)


class FilteredSource(DerivedSource):
    """Applies ``function(cube, mask)`` to each image, or to overlapping tiles of it."""

    def __init__(self, parent: Source, *arguments: Any, reach: int) -> None:
        self.reach = reach
        super().__init__(parent, *arguments)
        self._tiles, self._kept_in = self._plan()
        self.is_held_whole = self._tiles.is_whole
        self.is_tiled = not self.is_held_whole
        self.filter_tiling = self._tiles if self.is_tiled else None

    def _plan(self) -> tuple[Tiling, Literal["memory", "disk"] | None]:
        """Return the tiles, and where they can all be kept once filtered, if at all."""
        n_pixels = int(self.images[:, 1:].prod(axis=1).sum())
        output_bytes = n_pixels * self.shape[2] * self.dtype.itemsize
        pixel_bytes = (self.parent.shape[2] + self.shape[2]) * self.dtype.itemsize
        in_memory = self.nbytes > 0
        if output_bytes <= _cache.max_disk_bytes():
            tiles = Tiling.for_kept_filter(
                self.images, self.reach, pixel_bytes, in_memory
            )
            # An image that needs tiles may take only a quarter of the cache.
            if output_bytes <= _cache.MAX_BYTES // (1 if tiles.is_whole else 4):
                return tiles, "memory"
            if len(tiles.starts()) <= _cache.MAX_FILES:
                return tiles, "disk"
        upstream = self.parent.filter_tiling or Tiling(self.images, self.shape[:2])
        return Tiling.for_filter(upstream, self.reach, pixel_bytes, in_memory), None

    def prepare(self, index: int) -> None:
        self._tile(index)

    def group_by_tile(self, index: Array) -> list[Array]:
        return self._tiles.group(index)

    def read(self, rows: slice, cols: slice) -> Array:
        first = rows.start * self.shape[1] + cols.start
        down, across = self._tiles.around(first)
        if rows.stop <= down.stop and cols.stop <= across.stop:
            tile, values = self._tile(first)
            return np.ascontiguousarray(values[inside((rows, cols), tile)])
        if not self._kept_in:
            return np.ascontiguousarray(self._filter((rows, cols)))
        image = np.zeros((*window_shape((rows, cols)), self.shape[2]), self.dtype)
        for start in self._tiles.starts((rows, cols)).tolist():
            tile, values = self._tile(start)
            here, there = overlap((rows, cols), [t.start for t in tile], values.shape)
            image[here] = values[there]
        return image

    def take(self, index: Array) -> Array:
        if self.is_held_whole:
            return take_pixels(self._tile(0)[1], index)
        spectra = np.empty((len(index), self.shape[2]), self.dtype)
        for members in self.group_by_tile(index):
            (rows, cols), tile = self._tile(int(index[members[0]]))
            down, across = np.divmod(index[members], self.shape[1])
            spectra[members] = tile[down - rows.start, across - cols.start]
        return spectra

    def _tile(self, index: int) -> tuple[Window, Array]:
        """Return the window and the filtered values of the tile around a flat index."""
        window = self._tiles.around(index) if self.is_tiled else self.whole_window
        # Held here too, since the cache may be too small to keep it.
        latest = self._known.get("tile")
        if latest is None or latest[0] != window:
            latest = self._known["tile"] = None  # Frees it before the next is made.
            latest = self._known["tile"] = window, self._cached_tile(window)
        return latest

    def _cached_tile(self, window: Window) -> Array:
        if self._kept_in == "disk":
            return self.memo.remember_on_disk(
                str(window), partial(self._filter, window)
            )
        # If the tiles cannot all be kept, each thread has one entry, for its latest.
        name = threading.get_ident() if self.is_tiled and not self._kept_in else window
        return self.memo.remember(
            str(name), lambda: np.ascontiguousarray(self._filter(window)), window
        )

    def _filter(self, window: Window) -> Array:
        """Filter a window together with a margin around it, and cut the margin off."""
        padded = self._tiles.padded(window, self.reach)
        mask = np.ascontiguousarray(self.valid(*padded))
        image = self._call(self.parent.read(*padded), mask)
        return image[inside(window, padded)]


class JoinedSource(DerivedSource):
    """The bands of several sources that derive from one, in order."""

    def __init__(self, parts: list[Source], memos: list[_cache.Memo]) -> None:
        # It is read in the largest tiles of any part, in which the others' tiles nest.
        lead = max(
            parts, key=lambda p: p.filter_tiling.sizes.max() if p.filter_tiling else 0
        )
        n_bands, dtypes = sum(part.shape[2] for part in parts), [p.dtype for p in parts]
        self._parts = tuple(parts)
        super().__init__(
            lead, lead.memo, np.concatenate, n_bands, np.result_type(*dtypes)
        )
        self.parents, self.memo = self._parts, _cache.joined(memos)

    def _memo_after(self, memo: _cache.Memo) -> _cache.Memo:
        return _cache.joined([part.memo for part in self._parts])

    @property
    def nbytes(self) -> int:
        return self.parent.nbytes

    def take(self, index: Array) -> Array:
        return np.hstack([part.take(index) for part in self._parts])

    def read(self, rows: slice, cols: slice) -> Array:
        return np.dstack([part.read(rows, cols) for part in self._parts])
