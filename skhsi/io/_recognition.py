"""What a reader is, and what it may look at to recognise its format."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from skhsi.io._images.envi_data import header_of
from skhsi.io._images.header import Header, read_header

Kind = Literal["image", "library", "labels"]

HEAD_BYTES = 2**13


class Probe:
    """A file or a folder to be recognised. Each fact about it is read once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def head(self) -> bytes:
        """The first 8 kB, or nothing for a folder."""
        if not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            return file.read(HEAD_BYTES)

    def starts(self, *signatures: bytes) -> bool:
        """Return whether the file begins with one of some byte strings."""
        return self.head.startswith(signatures)

    @property
    def is_tiff(self) -> bool:
        """Whether it is a TIFF or a BigTIFF, in either byte order."""
        return self.starts(b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

    @property
    def is_hdf5(self) -> bool:
        """Whether it is HDF5, as NetCDF-4 is."""
        return self.starts(b"\x89HDF\r\n\x1a\n")

    @cached_property
    def envi_header(self) -> Header | None:
        """The header that this file is, or that lies beside it."""
        path = header_of(self.path)
        return read_header(path) if path else None


@dataclass(frozen=True)
class Reader:
    """One format, as a row of the table of readers."""

    #: What users call the format. Errors list it.
    name: str
    kind: Kind
    #: Whether a file is in this format, judged quickly and by content.
    recognises: Callable[[Probe], bool]
    #: Takes the path and what all readers of its kind take. An image's reader takes
    #: a ``Request`` and returns a ``Raster``.
    read: Callable[..., Any]
