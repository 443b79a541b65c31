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

# An image is written only if the disk has room for this many of its size, so that the
# cache does not crowd out the job's own output.
SPARE_ROOM = 8
BLOCK_BYTES = 2**24


class SpilledImage:
    """An entry of the cache, in an unnamed file that is deleted along with it.

    If the file cannot be written, the entry holds the image itself, and reports a size
    so large that the cache will not keep it.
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
        # Reserve the space now: writing to a memory map on a full disk would crash.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(number, 0, image.nbytes)

        # Writes to one file are serialised, but threads can fill maps of it at once.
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
