"""A folder with one picture for each band."""

from collections.abc import Sequence
from pathlib import Path

from skhsi.io._images.band_facts import band_facts
from skhsi.io._images.header import Header
from skhsi.io._images.rasters import open_with_header
from skhsi.io._images.stack import are_on_one_grid, in_natural_order, stacked
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader

_SUFFIXES = (".tif", ".tiff", ".jp2", ".png")


def are_bands(parts: Sequence[Raster]) -> bool:
    """Tell images that are bands of one scene, or its detectors, from tiles."""
    if not all(are_on_one_grid(parts[0], part) for part in parts):
        return False
    lists = [part.wavelengths for part in parts]
    if all(centres is not None for centres in lists):
        return len(
            {round(centres[0]) for centres in lists if centres is not None}
        ) == len(parts)
    return all(part.storage.shape[2] == 1 for part in parts)


def stacked_files(parts: Sequence[Raster]) -> Raster:
    """Stack images. Single bands that have no names take their files'."""
    raster = stacked(parts)
    if raster.storage.shape[2] > len(parts):
        return raster
    if len(set(raster.band_names or ())) < len(parts):
        raster.band_names = [part.files[0].stem for part in parts]
    if raster.wavelengths is None:
        listed = band_facts(
            Header({}, parts[0].files[0]), len(parts), raster.band_names
        )
        raster.wavelengths = listed["wavelengths"]
    return raster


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
