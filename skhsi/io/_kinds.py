"""Telling a library from an image."""

from pathlib import Path

from skhsi.io._images.envi_data import find_envi_files
from skhsi.io._images.header import read_header
from skhsi.io._images.matlab import matlab_shapes
from skhsi.io._library import TABLE_SUFFIXES
from skhsi.io._writing.geotiff import TIFF_SUFFIXES


def is_library(path: Path) -> bool:
    """Return whether a file holds a spectral library rather than an image."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        return "datalib" in matlab_shapes(path)
    if suffix in (*TIFF_SUFFIXES, ".nc", ".npy", *TABLE_SUFFIXES):
        return suffix in TABLE_SUFFIXES
    return "library" in read_header(find_envi_files(path)[0]).text("file type").lower()
