"""Checking and mapping the binary half of an ENVI file."""

import gzip
import tempfile
import warnings
import zlib
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np

from skhsi.io._images.header import Header
from skhsi.utils.arrays import Array

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8"} | {
    12: "u2",
    13: "u4",
    14: "i8",
    15: "u8",
}
# The order in which each interleave stores the (rows, cols, bands) axes.
_AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
_GZIP_MAX_RATIO = 1032


@dataclass(frozen=True)
class RawLayout:
    """Where a ``(rows, cols, bands)`` cube's values lie in a binary file."""

    path: Path
    shape: tuple[int, int, int]
    dtype: str
    axes: tuple[int, ...]
    offset: int = 0
    is_compressed: bool = False

    @classmethod
    def from_header(cls, header: Header, path: Path) -> "RawLayout":
        """Return the layout that a header declares, if the data file can hold it."""
        rows, cols = (header.integer(key, minimum=1) for key in ("lines", "samples"))
        bands = header.integer("bands", minimum=1)
        code = header.integer("data type")
        if code not in DATA_TYPES:
            raise ValueError(
                f"{header.origin}: 'data type' {code} is not one of the real types "
                f"{list(DATA_TYPES)}."
            )
        interleave = header.text("interleave", "bsq" if bands == 1 else "").lower()
        if interleave not in _AXES:
            raise ValueError(
                f"{header.origin}: 'interleave' must be bsq, bil or bip; got "
                f"{interleave!r}."
            )
        order = header.integer("byte order", 0)
        if order > 1:
            raise ValueError(f"{header.origin}: 'byte order' must be 0 or 1.")
        for key in ("major frame offsets", "minor frame offsets"):
            if key in header and np.any(header.numbers(key) != 0):
                raise ValueError(f"{header.origin}: '{key}' are not supported.")
        with path.open("rb") as file:
            is_gzip = file.read(2) == b"\x1f\x8b"
        says_gzip = header.integer("file compression", 0) or path.suffix == ".gz"
        layout = cls(
            path.absolute(),
            (rows, cols, bands),
            "<>"[order] + DATA_TYPES[code],
            _AXES[interleave],
            header.integer("header offset", 0),
            is_gzip and bool(says_gzip),
        )
        layout.check_size()
        layout._warn_if_long()
        return layout

    @property
    def end(self) -> int:
        """The number of bytes that the uncompressed file must have."""
        return self.offset + prod(self.shape) * np.dtype(self.dtype).itemsize

    def check_size(self) -> None:
        """Refuse a file that is too short for the layout."""
        size = self.path.stat().st_size
        if size * (_GZIP_MAX_RATIO if self.is_compressed else 1) < self.end:
            raise self._too_short(size)

    def map(self) -> Array:
        """Return the values as a read-only ``(rows, cols, bands)`` memory map."""
        shape = tuple(self.shape[axis] for axis in self.axes)
        with self._unpacked() if self.is_compressed else self.path.open("rb") as file:
            stored = np.memmap(file, self.dtype, "r", self.offset, shape)
        return np.asarray(stored).transpose(np.argsort(self.axes))

    def _unpacked(self) -> BinaryIO:
        scratch = tempfile.TemporaryFile()  # noqa: SIM115  (the caller closes it)
        try:
            with gzip.open(self.path) as file:
                # Reading a byte too many makes gzip reach, and verify, its checksum.
                while chunk := file.read(min(2**24, self.end + 1 - scratch.tell())):
                    scratch.write(chunk)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            scratch.close()
            raise ValueError(f"{self.path} is truncated or damaged: {error}") from None
        if (size := scratch.tell()) < self.end:
            scratch.close()
            raise self._too_short(size)
        scratch.flush()
        return scratch

    def _warn_if_long(self) -> None:
        """A trailer is legal, but one more row, column or band is a wrong header."""
        size = self.path.stat().st_size
        thinnest_slice = (self.end - self.offset) // max(self.shape)
        if not self.is_compressed and size >= self.end + max(thinnest_slice, 256):
            warnings.warn(
                f"{self._both_sizes(size)} Check the header's data type, sizes and "
                "offset: if one is wrong, so are the values.",
                stacklevel=2,
            )

    def _too_short(self, size: int) -> ValueError:
        return ValueError(
            f"{self._both_sizes(size)} The file is truncated, or the header is wrong."
        )

    def _both_sizes(self, size: int) -> str:
        shape, kind = " x ".join(map(str, self.shape)), np.dtype(self.dtype).name
        return (
            f"{self.path} holds {size:,} bytes, but its header describes {self.end:,} "
            f"({shape} values of {kind})."
        )
