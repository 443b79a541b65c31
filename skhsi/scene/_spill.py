"""Keeping an image in a temporary file, where it takes no memory."""

import mmap
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from skhsi.scene._tiling import Window
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

# An image is written only if the disk has room for this many of its size, so that the
# cache does not crowd out the job's own output.
SPARE_ROOM = 8
BLOCK_BYTES = 2**24


class SpilledImage:
    """An entry of the cache, in an unnamed file that is deleted along with it.

    It has the type and the interleave of ``like``. Making one reserves the file's
    space, or raises ``OSError``.
    """

    version = None
    _latest: tuple[Window, Array] | None = None

    def __init__(self, shape: Sequence[int], like: Array, least_size: int) -> None:
        self._shape, self._dtype = tuple(shape), like.dtype
        # Transposing would take longer than all the rest of the writing.
        self._is_bands_first = like.strides[-1] > like.strides[0]
        n_bytes = prod(shape) * self._dtype.itemsize
        self.size = max(n_bytes, least_size)
        if shutil.disk_usage(tempfile.gettempdir()).free < SPARE_ROOM * n_bytes:
            raise OSError("The temporary folder is nearly full.")
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        os.ftruncate(self._file.fileno(), n_bytes)
        # Reserve the space now: writing to a memory map on a full disk would crash.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(self._file.fileno(), 0, n_bytes)

    def fill(self, windows: Sequence[Window], read: Callable[..., Array]) -> None:
        """Store ``read(rows, cols)`` for each window."""

        # Writes to one file are serialised, but threads can fill maps of it at once.
        def copy(one: slice) -> None:
            window = windows[one.start]
            self._map(mmap.ACCESS_WRITE)[window] = read(*window)

        run_blocks(copy, len(windows), 1)

    def store(self, image: Array) -> None:
        """Store the whole image."""
        height = max(1, BLOCK_BYTES // image[0].nbytes)
        tops = range(0, len(image), height)
        strips = [(slice(top, top + height), slice(None)) for top in tops]
        self.fill(strips, lambda rows, _: image[rows])

    def load(self) -> Array:
        """Return the image, read-only."""
        return self._map(mmap.ACCESS_READ)

    def read(self, window: Window) -> Array:
        """Return a window. The latest stays mapped, since it is read block by block."""
        latest = self._latest
        if latest is None or latest[0] != window:
            latest = self._latest = window, self.load()[window]
        return latest[1]

    def _map(self, access: int) -> Array:
        """Map the file anew, so that its pages leave memory with the array."""
        memory = mmap.mmap(self._file.fileno(), 0, access=access)
        values = np.frombuffer(memory, self._dtype)
        if self._is_bands_first:
            return np.moveaxis(values.reshape(-1, *self._shape[:-1]), 0, -1)
        return values.reshape(self._shape)
