"""The CSV layout that write_library makes, which is read back with no guessing."""

import csv
import io
from pathlib import Path

import numpy as np

from skhsi.io._libraries import common
from skhsi.io._libraries.table import TABLE
from skhsi.io._libraries.table_cells import role
from skhsi.io._recognition import Probe, Reader
from skhsi.io._spelling import guarded, unguarded
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array
from skhsi.utils.labels import NODATA_MARKS

WAVELENGTH, BAND, FWHM, CLASS = "wavelength (nm)", "band", "fwhm (nm)", "class"


def write_own_csv(path: Path, library: SpectralLibrary) -> None:
    """Write a column for each spectrum, after those that describe the bands."""
    bands = {BAND: np.arange(library.spectra.shape[1]) + 1}
    if library.wavelengths is not None:
        bands = {WAVELENGTH: library.wavelengths}
    if library.fwhm is not None:
        bands[FWHM] = library.fwhm
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*bands, *map(guarded, library.names)])
        if library.classes is not None:
            writer.writerow(
                [*[CLASS, ""][: len(bands)], *map(guarded, library.classes)]
            )
        writer.writerows(zip(*bands.values(), *library.spectra, strict=True))


def _recognises(file: Probe) -> bool:
    return file.starts(f"{WAVELENGTH},".encode(), f"{BAND},".encode())


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    """Read the file as it was written, or as any table if it has been edited."""
    text, library = common.read_text(path, options), None
    has_options = (
        options.classes or options.spectra_in or options.decimal or options.unit
    )
    if text.endswith("\r\n") and not has_options:
        library = _as_written(path, text)
    return TABLE.read(path, options) if library is None else library


def _as_written(path: Path, text: str) -> SpectralLibrary | None:
    try:
        headings, *rows = csv.reader(io.StringIO(text, newline=""))
        classes = rows.pop(0) if rows[0][0] == CLASS else [""] * len(headings)
        values = np.array(rows, float).T
    except (IndexError, ValueError, csv.Error):
        return None
    has_wavelengths, n_leading = headings[0] == WAVELENGTH, 1 + (headings[1] == FWHM)
    # Python writes 400.0 where a spreadsheet writes 400.
    is_ours = (
        not rows[0][0].isdigit() if has_wavelengths else common.counts_up(values[0])
    )
    names, classes = (
        [unguarded(cell.strip()) for cell in row[n_leading:]]
        for row in (headings, classes)
    )
    if not is_ours or not (values[:n_leading] > 0).all():
        return None
    if not len(values) - n_leading == len(names) == len(classes):
        return None
    if any(map(_describes_bands, names, values[n_leading:])):
        return None
    spectra = values[n_leading:]
    spectra[np.isin(spectra, NODATA_MARKS)] = np.nan
    fwhm = values[1] if n_leading == 2 else None
    bands = common.bands_in_nm(path, common.Options(), values[0], headings[0], fwhm)
    return common.make_library(path, spectra, names, classes, *bands)


def _describes_bands(name: str, column: Array) -> bool:
    """Tell a column that somebody added from a spectrum that only has such a name."""
    kind = role(name)
    if kind == "axis":
        rises = bool((np.diff(column) > 0).all() and column[0] >= 150)
        return rises or name.casefold() in (WAVELENGTH, "wavelength")
    if kind == "bbl":
        return bool(np.isin(column, (0, 1)).all())
    return kind == "fwhm" and name.casefold().startswith("fwhm")


OWN_CSV = Reader("skhsi's CSV", "library", _recognises, _read)
