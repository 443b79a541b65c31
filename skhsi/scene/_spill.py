"""Keeping a computed image in a temporary file, where it takes no memory."""

import mmap
import shutil
import sys
import tempfile
import weakref

import numpy as np

from skhsi.utils.arrays import Array, read_only

# The disk must have room for this many such images, so that the results still fit.
SPARE_ROOM = 8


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
        # Unbuffered, so that closing it cannot fail, in a forked process either.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for run in [image] if image.flags.c_contiguous else image:
            unwritten = np.ascontiguousarray(run).data.cast("B")
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]

    def load(self) -> Array:
        """Map the image anew, so that its pages leave memory with the reader."""
        if self._unwritten is not None:
            return read_only(self._unwritten)
        memory = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(memory, self._dtype).reshape(self._shape)
