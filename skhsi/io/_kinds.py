"""Telling a library from an image."""

from os import PathLike
from pathlib import Path

from skhsi.io._libraries.table import TABLE
from skhsi.io._readers import recognise


def is_library(path: str | PathLike[str]) -> bool:
    """Return whether a file or folder is for ``read_library``, not ``read_scene``."""
    path = Path(path).expanduser()
    reader = recognise(path, "library")
    if path.is_dir() or reader is TABLE:
        return recognise(path, "image") is None
    return reader is not None
