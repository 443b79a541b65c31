"""What a reader is, and what it may look at to recognise its format."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from skhsi.io._images.envi_files import data_files_of, header_of
from skhsi.io._images.hdf5_file import dataset_names
from skhsi.io._images.header import Header, header_text, is_envi_text, parse_header
from skhsi.io._problems import reporting_damage

Kind = Literal["image", "library", "labels"]

HEAD_BYTES = 2**13
_HDF5 = b"\x89HDF\r\n\x1a\n"
_HDF5_STARTS = (0, 512, 1024, 2048, 4096)
_PICTURES = (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51", b"\x89PNG\r\n", b"EHFA_HEADER")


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
        return any(self.head.startswith(_HDF5, start) for start in _HDF5_STARTS)

    @property
    def is_picture(self) -> bool:
        """Whether it is JPEG 2000, PNG, JPEG or ERDAS Imagine."""
        is_jpeg = self.starts(b"\xff\xd8\xff") and self.head[6:10] in (b"JFIF", b"Exif")
        return is_jpeg or self.starts(*_PICTURES)

    @property
    def has_signature(self) -> bool:
        """Whether it is an image that describes itself, and so is not raw values."""
        return self.is_tiff or self.is_picture or self.is_hdf5

    @cached_property
    def data(self) -> "Probe":
        """The one file that this header describes, or else this file itself."""
        is_header = self.path.suffix.lower() == ".hdr" and self.path.is_file()
        found = data_files_of(self.path) if is_header else []
        return Probe(found[0]) if len(found) == 1 else self

    @cached_property
    def members(self) -> list[str]:
        """The names in a zip archive, or in a folder and its subfolders."""
        if self.path.is_dir():
            found = (*self.path.glob("*"), *self.path.glob("*/*"))
            return [path.relative_to(self.path).as_posix() for path in found]
        if not self.starts(b"PK\3\4"):
            return []
        with (
            reporting_damage(self.path, zipfile.BadZipFile),
            zipfile.ZipFile(self.path) as archive,
        ):
            return archive.namelist()

    @cached_property
    def hdf5_names(self) -> set[str]:
        """The full names of the arrays in an HDF5 file, or none in any other."""
        return dataset_names(self.path) if self.is_hdf5 else set()

    @cached_property
    def envi_header(self) -> Header | None:
        """The header that this file is, or that lies beside it."""
        path = header_of(self.path)
        text = header_text(path) if path else ""
        return parse_header(text, path) if is_envi_text(text) else None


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
