"""Dask and xarray arrays as storage, which computes only the chunks that are read."""

from typing import Any

import numpy as np

from skhsi.scene._stored import Storage
from skhsi.utils.arrays import Array


def is_lazy(array: Any) -> bool:
    """Return whether an array is Dask's, or xarray's and not yet in memory."""
    library = type(array).__module__.partition(".")[0]
    # xarray has no public test for values that it has left in their file.
    return library == "dask" or (library == "xarray" and not array.variable._in_memory)


class LazyStorage(Storage):
    """A ``(rows, cols, bands)`` array whose slices turn into NumPy arrays on demand."""

    def __init__(self, array: Any) -> None:
        self.array = array.copy()  # Both kinds can be assigned to in place.
        self.shape, self.dtype = array.shape, array.dtype
        self.joins_chunks = not array.chunks
        self.chunk_shape = (1, self.shape[1])
        if array.chunks:
            self.chunk_shape = max(array.chunks[0]), max(array.chunks[1])

    def load(self, rows: slice, cols: slice) -> Array:
        return np.asarray(self.array[rows, cols])
