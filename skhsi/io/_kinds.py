"""Telling a library from an image."""

from pathlib import Path

from skhsi.io._images.matlab import matlab_shapes
from skhsi.io._library import TABLE_SUFFIXES
from skhsi.io._recognition import Probe
from skhsi.io._writing.geotiff import TIFF_SUFFIXES


def is_library(path: Path) -> bool:
    """Return whether a file holds a spectral library rather than an image."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        return "datalib" in matlab_shapes(path)
    if suffix in (*TIFF_SUFFIXES, ".nc", ".npy", *TABLE_SUFFIXES):
        return suffix in TABLE_SUFFIXES
    header = Probe(path).envi_header
    return header is not None and "library" in header.text("file type").lower()
