"""Values that stay where they are stored, and are decoded as they are needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from math import isqrt, prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from skhsi.scene._blocks import BLOCK_VALUES
from skhsi.scene._cache import MAX_FILE_TILE_BYTES, Token
from skhsi.scene._sources import Source, preset_states, with_preset
from skhsi.scene._tiling import Tiling, Window, overlap, shifted, window_shape
from skhsi.utils.arrays import Array, copy_by_pixel
from skhsi.utils.fill import DECLARED, VALID, Fill, consecutive_runs, is_measured
from skhsi.utils.threads import run_blocks

TILE_BYTES = 2**25
# Opening a file looks first at a window of this size, which usually settles its fill.
GLANCE_BYTES = 2**21


class Storage(ABC):
    """A picklable ``(rows, cols, bands)`` cube of any numeric type."""

    shape: tuple[int, int, int]
    dtype: np.dtype[Any]
    #: The rows and columns that are decoded together, if reading needs decoding.
    chunk_shape: tuple[int, int] | None = None
    #: Whether small chunks are best loaded several at a time.
    joins_chunks = True
    #: The size of the values that a pickle carries.
    nbytes = 0

    @abstractmethod
    def load(self, rows: slice, cols: slice) -> Array:
        """Return a window, in any memory order."""

    def load_mask(self, rows: slice, cols: slice) -> Array | bool:
        """Return which pixels of a window the file does not mask in itself."""
        return True

    def mapped(self) -> "Storage | None":
        """Return the same values as a memory map, if the file proves to allow one."""
        return None


class WindowStorage(Storage):
    """A window of another storage, which is loaded in one piece."""

    def __init__(self, whole: Storage, window: Window) -> None:
        self.whole, self.corner = whole, (window[0].start, window[1].start)
        self.chunk_shape = window_shape(window)
        self.shape = (*self.chunk_shape, whole.shape[2])
        self.dtype, self.nbytes = whole.dtype, whole.nbytes

    def load(self, rows: slice, cols: slice) -> Array:
        return self.whole.load(*shifted((rows, cols), *self.corner))

    def load_mask(self, rows: slice, cols: slice) -> Array | bool:
        return self.whole.load_mask(*shifted((rows, cols), *self.corner))


class StoredSource(Source):
    """Keeps a storage's live bands, masks on their raw values, and scales once.

    A value is ``raw * gain + offset``. ``bands`` gives the stored band behind each of
    this source's, which are those of ``good`` that hold a measurement.
    """

    def __init__(
        self,
        storage: Storage,
        dtype: DTypeLike,
        *,
        nodata: Iterable[float] = (),
        masks: Iterable[Any] = (),
        good: Array | None = None,
        gains: Array | None = None,
        offsets: Array | None = None,
        files: Iterable[Path] = (),
    ) -> None:
        super().__init__(storage.shape, dtype)
        self.storage, self.is_tiled = storage, storage.chunk_shape is not None
        states = (preset_states(mask, self.shape) for mask in masks)
        presets = [preset for preset in states if preset is not None]
        self.preset = np.max(presets, axis=0) if presets else None
        self.gains = _unless_all(gains, 1, self.dtype)
        self.offsets = _unless_all(offsets, 0, self.dtype)
        self._files = tuple(path.absolute() for path in files)
        self._token = Token()
        self._tiling = Tiling(self.images, _tile_shape(storage, TILE_BYTES))
        self._glance = self._first_look()
        good = np.ones(self.shape[2], bool) if good is None else good
        self.fill, alive = Fill.decide(self._glance_then_all, nodata, good)
        self.bands = self._live = np.flatnonzero(alive)
        self.shape = (*self.shape[:2], len(self.bands))
        self._check_some_pixel(self._files[0] if self._files else "The cube")
        self._runs = consecutive_runs(self.bands)

    def _first_look(self) -> Window:
        """Return a few chunks; if there is a choice, away from a border of fill."""
        n_rows, n_cols, _ = self.shape
        if not self.storage.joins_chunks:  # Part of a chunk costs as much as all of it.
            return self.tiling.around(0)
        if n_rows * n_cols <= _pixels_in(TILE_BYTES, self.storage):
            return self.whole_window
        height, width = _tile_shape(self.storage, GLANCE_BYTES)
        top, left = n_rows // 2 // height * height, n_cols // 2 // width * width
        width = min(width, n_cols - left)
        height = min(
            height,
            n_rows - top,
            max(1, _pixels_in(GLANCE_BYTES, self.storage) // width),
        )
        return slice(top, top + height), slice(left, left + width)

    def _check_some_pixel(self, subject: object) -> None:
        reason = "it is all NaN or no-data."
        if len(self.bands):
            first = self.fill.screen(
                self._raw_tile(*self._glance), self.bands, self._live
            )
            rest = (self.screen(*window) for window in self.tiling.windows())
            if any(
                (s == VALID).any()
                for s in chain([self._overruled(first, self._glance)], rest)
            ):
                return
            counts = np.sum(
                [
                    is_measured(raw, self.fill.values).sum((0, 1))
                    for raw in self._all_raw()
                ],
                axis=0,
            )[self.bands]
            reason = (
                f"each lacks some band. Band {self.bands[counts.argmin()]} holds only "
                f"{counts.min()} measurements; leave such bands out with drop_bands=."
            )
            if counts.min() == self.shape[0] * self.shape[1]:
                reason = "they are all 0, which nodata=nan keeps, or a mask hides them."
        raise ValueError(f"{subject} has no valid pixel: {reason}")

    def select_bands(self, kept: Array) -> "StoredSource":
        bands = self.bands[kept]
        return self._changed(len(bands), bands=bands, _runs=consecutive_runs(bands))

    def narrowed(self, window: Window) -> "StoredSource | None":
        """Return a small window of a large file, which then decodes no whole tile."""
        most = _pixels_in(TILE_BYTES, self.storage)
        if (
            not self.is_tiled
            or self._fits_tile_cache
            or prod(window_shape(window)) > most
        ):
            return None
        part = self._changed(self.shape[2], storage=WindowStorage(self.storage, window))
        Source.__init__(part, (*window_shape(window), self.shape[2]), self.dtype)
        part.preset = None if self.preset is None else self.preset[window].copy()
        part._token, part._tiling = Token(), Tiling(part.images, window_shape(window))
        part._glance = part.whole_window
        return part

    @property
    def nbytes(self) -> int:
        return self.storage.nbytes

    @property
    def files(self) -> tuple[Path, ...]:
        return self._files

    @property
    def tiling(self) -> Tiling:
        return self._tiling

    def prepare(self, index: int) -> None:
        self._raw_tile(*self.tiling.around(index))

    def read(self, rows: slice, cols: slice) -> Array:
        values = np.empty((*window_shape((rows, cols)), self.shape[2]), self.dtype)
        for here, raw in self._raw_pieces(rows, cols):
            _in_strips(self._decode, raw, values[here])
        return values

    def read_masked(self) -> Array:
        """Decode and screen each tile in turn, so that it is loaded only once."""
        cube = np.empty(self.shape, self.dtype)
        states = np.empty(self.shape[:2], np.uint8)
        windows = list(self.tiling.windows())

        def read_strip(raw: Array, values: Array, found: Array) -> None:
            if raw.strides[-1] * raw.shape[-1] > 2 * TILE_BYTES:
                raw = raw.copy(order="K")  # Gathers bands that lie all over a file.
            screened = self.fill.screen(raw, self.bands, self._live)
            np.copyto(found, screened, where=found == VALID)
            self._decode(raw, values, is_compact=True)
            values[found != VALID] = np.nan

        def read_tile(block: slice) -> None:
            window = windows[block.start]
            raw = self._raw_tile(*window, keep=len(windows) == 1)
            states[window] = self._overruled(np.full(raw.shape[:2], VALID), window)
            _in_strips(read_strip, raw, cube[window], states[window])

        run_blocks(read_tile, len(windows), 1)
        self._known["mask"] = self._admitted(states, is_whole=True)
        return cube

    def screen(self, rows: slice, cols: slice) -> Array:
        states = np.empty(window_shape((rows, cols)), np.uint8)
        for here, raw in self._raw_pieces(rows, cols):
            _in_strips(self._screen, raw, states[here])
        return self._overruled(states, (rows, cols))

    def _scan(self) -> Array:
        self._decode_once()
        return super()._scan()

    def _decode_once(self) -> None:
        """Map a large file, or else a decoded copy, since other passes will follow."""
        if not self.is_tiled or self._fits_tile_cache or "mapped" in self._known:
            return
        storage = self.storage
        self._known["mapped"] = storage.mapped()
        if not (self._known["mapped"] or self._token.decoded()):
            like, windows = self._raw_tile(*self._glance), list(self.tiling.windows())
            self._token.keep_decoded(storage.shape, like, windows, self._load)

    @property
    def _fits_tile_cache(self) -> bool:
        return prod(self.shape[:2]) <= _pixels_in(MAX_FILE_TILE_BYTES, self.storage)

    def _overruled(self, states: Array, window: Window) -> Array:
        states = np.where(self.storage.load_mask(*window), states, DECLARED)
        return with_preset(states, self.preset, window)

    def take(self, index: Array) -> Array:
        if not self.is_tiled or self._known.get("mapped"):
            return self._take_from(self._raw_tile(*self.whole_window), index)
        spectra = np.empty((len(index), self.shape[2]), self.dtype)
        for members in self.group_by_tile(index):
            rows, cols = self.tiling.around(int(index[members[0]]))
            raw = self._raw_tile(rows, cols)
            down, across = np.divmod(index[members], self.shape[1])
            local = (down - rows.start) * raw.shape[1] + across - cols.start
            spectra[members] = self._take_from(raw, local)
        return spectra

    def _glance_then_all(self) -> Iterator[Array]:
        yield self._raw_tile(*self._glance)
        if window_shape(self._glance) != self.shape[:2]:
            yield from self._all_raw()

    def _all_raw(self) -> Iterator[Array]:
        self._decode_once()
        return (self._raw_tile(*tile, keep=False) for tile in self.tiling.windows())

    def _raw_pieces(self, rows: slice, cols: slice) -> Iterator[tuple[Window, Array]]:
        """Yield a window's raw values, in all the stored bands, with their places."""
        for tile in self.tiling.windows((rows, cols)):
            raw = self._raw_tile(*tile)
            here, there = overlap((rows, cols), [t.start for t in tile], raw.shape)
            yield here, raw[there]

    def _raw_tile(self, rows: slice, cols: slice, *, keep: bool = True) -> Array:
        load = partial(self._load, rows, cols)
        if not self.is_tiled:
            return load()
        if mapped := self._known.get("mapped"):
            return np.asarray(mapped.load(rows, cols))
        if (decoded := self._token.decoded()) is not None:
            return decoded.read((rows, cols))
        if not keep:
            return load()
        return self._token.remember_file_tile(f"{rows} {cols}", load)

    def _load(self, rows: slice, cols: slice) -> Array:
        raw = self.storage.load(rows, cols)
        # Every later read goes by rows, which is slow in MATLAB's order.
        is_by_column = self.is_tiled and raw.strides[0] < min(raw.strides[1:])
        return copy_by_pixel(raw) if is_by_column else raw

    def _take_from(self, raw: Array, index: Array) -> Array:
        width = raw.shape[1]
        first, last = (int(index.min()), int(index.max())) if len(index) else (0, 0)
        length = last + 1 - first
        if length > len(index) > 0:
            down, across = np.divmod(index, width)
            left, right = int(across.min()), int(across.max()) + 1
            if right - left < width:  # Within their columns, they may be a run.
                narrow = down * (right - left) + across - left
                return self._take_from(raw[:, left:right], narrow)
        if length > 3 * len(index):
            spectra = np.empty((len(index), self.shape[2]), self.dtype)
            self._decode(raw[np.divmod(index, width)], spectra)
            return spectra
        # Close pixels are read as one run: part of a row, whole rows, part of a row.
        run = np.empty((length, self.shape[2]), self.dtype)
        done = 0
        while done < length:
            row, col = divmod(first + done, width)
            height = max(1, (length - done) // width) if col == 0 else 1
            piece = raw[row : row + height, col : col + length - done]
            part = run[done : done + piece.shape[0] * piece.shape[1]]
            self._decode(piece, part.reshape(*piece.shape[:2], -1))
            done += len(part)
        return run if (np.diff(index) == 1).all() else run.take(index - first, axis=0)

    def _decode(self, raw: Array, out: Array, is_compact: bool = False) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # Fill values may overflow.
            start = 0
            for run in self._runs:
                part = raw[..., run]
                if raw.strides[-1] != raw.itemsize and not is_compact:
                    # Transposing is faster from a compact copy than across the file.
                    part = part.astype(self.dtype, order="K")
                out[..., start : start + part.shape[-1]] = part
                start += part.shape[-1]
            for apply, values in ((np.multiply, self.gains), (np.add, self.offsets)):
                if values is not None:
                    apply(out, values[self.bands] if values.ndim else values, out=out)

    def _screen(self, raw: Array, out: Array) -> None:
        out[...] = self.fill.screen(raw, self.bands, self._live)


def _pixels_in(n_bytes: int, storage: Storage) -> int:
    return n_bytes // (storage.shape[2] * storage.dtype.itemsize)


def _tile_shape(storage: Storage, n_bytes: int) -> tuple[int, int]:
    n_rows, n_cols, _ = storage.shape
    height, width = storage.chunk_shape or (1, n_cols)
    n_chunks = max(
        1, storage.joins_chunks * _pixels_in(n_bytes, storage) // (height * width)
    )
    n_across = min(isqrt(n_chunks), -(-n_cols // width))
    n_down = -(-n_rows // height)
    if n_chunks // n_across > n_down:  # The chunks are tall, so join more across.
        return n_down * height, n_chunks // n_down * width
    return n_chunks // n_across * height, n_across * width


def _in_strips(function: Callable[..., None], raw: Array, *outs: Array) -> None:
    def run(rows: slice) -> None:
        function(raw[rows], *(out[rows] for out in outs))

    run_blocks(run, len(raw), max(1, 4 * BLOCK_VALUES // raw[0].size))


def _unless_all(values: Array | None, neutral: float, dtype: DTypeLike) -> Array | None:
    if values is None or (values == neutral).all():
        return None
    is_uniform = (values == values[0]).all()
    return np.array(values[0] if is_uniform else values, dtype)
