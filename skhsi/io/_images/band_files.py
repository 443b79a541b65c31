"""An image whose bands are in several files, such as a folder of pictures."""

import re
from collections.abc import Sequence
from pathlib import Path

from skhsi.io._images.rasters import open_with_header
from skhsi.io._images.stack import are_on_one_grid, stacked
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.utils.band_lists import centres_in_names, stated_bands

_SUFFIXES = (".tif", ".tiff", ".jp2", ".png")
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


def are_bands(parts: Sequence[Raster]) -> bool:
    """Return whether images hold different bands of one scene, and are not tiles."""
    if not all(are_on_one_grid(parts[0], part) for part in parts):
        return False
    firsts = [round(p.wavelengths[0]) for p in parts if p.wavelengths is not None]
    if len(firsts) == len(parts):
        return len(set(firsts)) == len(parts)
    return all(part.storage.shape[2] == 1 for part in parts)


def stacked_files(parts: Sequence[Raster]) -> Raster:
    """Stack images. Single bands that have no names take their files'."""
    raster = stacked(parts)
    if raster.storage.shape[2] > len(parts):
        return raster
    if len(set(raster.band_names or ())) < len(parts):
        raster.band_names = [part.files[0].stem for part in parts]
    if raster.wavelengths is None:
        centres, unit = centres_in_names(raster.band_names or ())
        origin = parts[0].files[0]
        raster.wavelengths = stated_bands(centres, None, unit, origin).wavelengths
    return raster


def differ_in_numbers(paths: Sequence[Path]) -> bool:
    """Return whether files are numbered, so that their names give an order."""
    return len({tuple(_NUMBER.findall(str(path))) for path in paths}) > 1


def in_natural_order(paths: Sequence[Path]) -> list[Path]:
    """Sort files so that band 2 comes before band 10, and 450.25 before 450.5."""
    split = [_NUMBER.split(str(path.with_suffix("")).lower()) for path in paths]
    keys = [[float(p) if i % 2 else p for i, p in enumerate(ps)] for ps in split]
    return [paths[i] for i in sorted(range(len(paths)), key=keys.__getitem__)]


def open_folder(path: Path, request: Request) -> Raster:
    """Stack the pictures in a folder, in natural order."""
    parts = [open_with_header(file, request) for file in _pictures(path)]
    for part in parts:
        if part.storage.shape[2] > 1:
            raise ValueError(
                f"{path} does not hold one file for each band: {part.files[0].name} "
                f"has {part.storage.shape[2]}. Name the files to read."
            )
    return stacked_files(parts)


def _pictures(folder: Path) -> list[Path]:
    files = [path for path in folder.iterdir() if path.name[0] != "."]
    return in_natural_order([p for p in files if p.suffix.lower() in _SUFFIXES])


def _holds_pictures(file: Probe) -> bool:
    return file.path.is_dir() and len(_pictures(file.path)) > 1


FOLDER = Reader("a folder of bands", "image", _holds_pictures, open_folder)
