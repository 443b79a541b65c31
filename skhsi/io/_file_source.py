"""A scene's values, decoded from a file as they are needed."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from math import isqrt
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from skhsi.io._raster import Raster
from skhsi.scene import Source, Window
from skhsi.scene._cache import Token
from skhsi.scene._rows import BLOCK_VALUES
from skhsi.scene._sources import overlap
from skhsi.utils.arrays import Array
from skhsi.utils.nodata import Fill, valid_pixels
from skhsi.utils.threads import run_blocks

TILE_BYTES = 2**25


class FileSource(Source):
    """Keeps some bands of a raster, masks on their raw values, and scales once."""

    def __init__(self, raster: Raster, nodata: Fill, dtype: DTypeLike) -> None:
        self.storage = raster.storage
        self.nodata = nodata
        self.dtype = np.dtype(dtype)
        self.gains = _unless_all(raster.gains, 1, self.dtype)
        self.offsets = _unless_all(raster.offsets, 0, self.dtype)
        self._files = tuple(path.absolute() for path in raster.files)
        self._token = Token()
        self._keep(np.arange(self.storage.shape[2]))

    def _keep(self, bands: Array) -> None:
        self.bands = bands
        self.shape = (*self.storage.shape[:2], len(bands))
        # Slices of consecutive bands are read in place, where an index would copy.
        runs = np.split(bands, np.flatnonzero(np.diff(bands) != 1) + 1)
        self._runs = [slice(int(run[0]), int(run[-1]) + 1) for run in runs]

    def select_bands(self, kept: Array) -> "FileSource":
        source = copy(self)
        source._keep(self.bands[kept])
        return source

    @property
    def nbytes(self) -> int:
        return self.storage.nbytes

    @property
    def files(self) -> tuple[Path, ...]:
        return self._files

    @property
    def is_tiled(self) -> bool:
        return self.storage.chunk_shape is not None

    @property
    def tile_shape(self) -> tuple[int, int]:
        _, n_cols, n_bands = self.storage.shape
        height, width = self.storage.chunk_shape or (1, n_cols)
        chunk_bytes = height * width * n_bands * self.storage.dtype.itemsize
        n_chunks = max(1, TILE_BYTES // chunk_bytes)
        n_across = min(isqrt(n_chunks), -(-n_cols // width))
        return n_chunks // n_across * height, n_across * width

    def prepare(self, index: int) -> None:
        self._raw_tile(*self.tile_around(index))

    def read(self, rows: slice, cols: slice) -> Array:
        shape = (rows.stop - rows.start, cols.stop - cols.start, self.shape[2])
        values = np.empty(shape, self.dtype)
        for here, raw in self.raw_pieces(rows, cols):
            _in_strips(self._decode, raw, values[here])
        return values

    def valid(self, rows: slice, cols: slice) -> Array:
        valid = np.empty((rows.stop - rows.start, cols.stop - cols.start), bool)
        for here, raw in self.raw_pieces(rows, cols):
            _in_strips(self._find_valid, raw, valid[here])
        return valid & self.storage.load_mask(rows, cols)

    def take(self, index: Array) -> Array:
        if not self.is_tiled:
            return self._take_from(self.storage.load(*self.whole_window), index)
        spectra = np.empty((len(index), self.shape[2]), self.dtype)
        for members in self.group_by_tile(index):
            rows, cols = self.tile_around(int(index[members[0]]))
            raw = self._raw_tile(rows, cols)
            down, across = np.divmod(index[members], self.shape[1])
            local = (down - rows.start) * raw.shape[1] + across - cols.start
            spectra[members] = self._take_from(raw, local)
        return spectra

    def raw_pieces(self, rows: slice, cols: slice) -> Iterator[tuple[Window, Array]]:
        """Yield a window's raw values, in all the file's bands, with their places."""
        for tile in self.windows((rows, cols)):
            raw = self._raw_tile(*tile)
            here, there = overlap((rows, cols), [t.start for t in tile], raw.shape)
            yield here, raw[there]

    def _raw_tile(self, rows: slice, cols: slice) -> Array:
        load = partial(self.storage.load, rows, cols)
        if not self.is_tiled:
            return load()
        return self._token.remember_file_tile(f"{rows} {cols}", load)

    def _take_from(self, raw: Array, index: Array) -> Array:
        width = raw.shape[1]
        first, last = (int(index.min()), int(index.max())) if len(index) else (0, 0)
        length = last + 1 - first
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

    def _decode(self, raw: Array, out: Array) -> None:
        with np.errstate(over="ignore", invalid="ignore"):  # Fill values may overflow.
            start = 0
            for run in self._runs:
                part = raw[..., run]
                if raw.strides[-1] != raw.itemsize:
                    # Transposing is faster from a compact copy than across the file.
                    part = part.astype(self.dtype, order="K")
                out[..., start : start + part.shape[-1]] = part
                start += part.shape[-1]
            for apply, values in ((np.multiply, self.gains), (np.add, self.offsets)):
                if values is not None:
                    apply(out, values[self.bands] if values.ndim else values, out=out)

    def _find_valid(self, raw: Array, out: Array) -> None:
        out[...] = valid_pixels([raw[..., run] for run in self._runs], self.nodata)


def _in_strips(
    function: Callable[[Array, Array], None], raw: Array, out: Array
) -> None:
    height = max(1, 4 * BLOCK_VALUES // raw[0].size)
    run_blocks(lambda rows: function(raw[rows], out[rows]), len(raw), height)


def _unless_all(values: Array | None, neutral: float, dtype: DTypeLike) -> Array | None:
    if values is None or (values == neutral).all():
        return None
    is_uniform = (values == values[0]).all()
    return np.array(values[0] if is_uniform else values, dtype)
