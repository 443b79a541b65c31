"""Storages that apply a file's own marks of missing values."""

from collections.abc import Sequence

import numpy as np

from skhsi.scene import Storage
from skhsi.utils.arrays import Array
from skhsi.utils.fill import is_measured


class BandFillStorage(Storage):
    """Turns a fill value that differs from band to band into NaN."""

    def __init__(self, inner: Storage, fills: Sequence[float | None]) -> None:
        self.inner, self.fills = inner, list(fills)
        self.shape, self.nbytes = inner.shape, inner.nbytes
        self.dtype = np.result_type(inner.dtype, np.float32)
        self.chunk_shape = inner.chunk_shape or (1, self.shape[1])

    def load(self, rows: slice, cols: slice) -> Array:
        raw = self.inner.load(rows, cols)
        values = raw.astype(self.dtype)
        for band, fill in enumerate(self.fills):
            values[..., band][~is_measured(raw[..., band], fill)] = np.nan
        return values

    def load_mask(self, rows: slice, cols: slice) -> Array | bool:
        return self.inner.load_mask(rows, cols)


class AlphaStorage(Storage):
    """Masks the pixels of a memory map where one of some bands is 0."""

    def __init__(self, inner: Storage, alphas: Array) -> None:
        self.inner, self.alphas = inner, alphas
        self.shape, self.dtype = inner.shape, inner.dtype

    def load(self, rows: slice, cols: slice) -> Array:
        return self.inner.load(rows, cols)

    def load_mask(self, rows: slice, cols: slice) -> Array:
        return np.asarray((self.load(rows, cols)[..., self.alphas] > 0).all(axis=2))


def with_band_fills(
    storage: Storage, fills: Sequence[float | None]
) -> tuple[Storage, float | None]:
    """Return the values and their one fill, given the fill of each band."""
    if len(set(map(repr, fills))) == 1:  # As text, NaN equals itself.
        return storage, fills[0]
    return BandFillStorage(storage, fills), None
