"""Keeping a computed image in a temporary file, where it takes no memory."""

import mmap
import os
import shutil
import sys
import tempfile
import weakref

import numpy as np

from skhsi.utils.arrays import Array, read_only
from skhsi.utils.threads import run_blocks

# The disk must have room for this many such images, so that the results still fit.
SPARE_ROOM = 8
BLOCK_BYTES = 2**24


class SpilledImage:
    """An entry of the cache. The file has no name, and goes when the entry does.

    If it cannot be written, the entry holds the image itself, and claims a size that
    no cache will keep.
    """

    version = None

    def __init__(self, image: Array, least_size: int) -> None:
        self._shape, self._dtype = image.shape, image.dtype
        self._unwritten: Array | None = None
        self.size = max(image.nbytes, least_size)
        try:
            self._write(image)
        except OSError:
            self._unwritten, self.size = np.ascontiguousarray(image), sys.maxsize

    def _write(self, image: Array) -> None:
        if shutil.disk_usage(tempfile.gettempdir()).free < SPARE_ROOM * image.nbytes:
            raise OSError("The temporary folder is nearly full.")
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        number, row_bytes = self._file.fileno(), image[0].nbytes
        os.ftruncate(number, image.nbytes)
        if hasattr(os, "posix_fallocate"):  # A map would crash on a disk that fills.
            os.posix_fallocate(number, 0, image.nbytes)

        # Threads take turns to write to a file, but can fill maps of it together.
        def copy(rows: slice) -> None:
            part, start = image[rows], rows.start * row_bytes
            skip = start % mmap.ALLOCATIONGRANULARITY
            memory = mmap.mmap(number, skip + part.nbytes, offset=start - skip)
            np.ndarray(part.shape, part.dtype, memory, skip)[...] = part

        run_blocks(copy, len(image), max(1, BLOCK_BYTES // row_bytes))

    def load(self) -> Array:
        """Map the image anew, so that its pages leave memory with the reader."""
        if self._unwritten is not None:
            return read_only(self._unwritten)
        memory = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(memory, self._dtype).reshape(self._shape)
