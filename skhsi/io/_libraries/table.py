"""Spectral libraries as tables, with a spectrum in each row or in each column."""

from pathlib import Path

import numpy as np

from skhsi.io._libraries import common
from skhsi.io._libraries.table_cells import role, split_cells, to_numbers
from skhsi.io._libraries.table_layout import Axis, Layout
from skhsi.io._problems import warn
from skhsi.io._recognition import Reader
from skhsi.io._spelling import unguarded
from skhsi.library import SpectralLibrary
from skhsi.utils.labels import NODATA_MARKS


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    table = _best_layout(path, options)
    class_column = int(next(iter(np.flatnonzero(table.heading_roles == "class")), -1))
    if options.classes:
        class_column = common.find_heading(path, options.classes, table.headings)
    name_column = table.name_column(class_column)
    table.check_cells(path, name_column, class_column)
    if table.axis == Axis.LIKELY and table.heading_roles[name_column] == "word":
        heading = table.headings[name_column]
        warn(f"{path}: {heading!r} is taken for the wavelengths.")

    rows = table.is_spectrum
    values, kinds = table.values[rows][:, table.is_band], table.roles[rows, name_column]
    centres = table.values[table.axis_row, table.is_band] if table.axis else None
    if centres is None and 2 * table.is_band.sum() <= (table.heading_roles != "").sum():
        raise ValueError(f"{path} holds notes, with no wavelengths. Pass its library.")
    if "axis" in kinds or (centres is not None and 2 * len({*centres}) <= len(centres)):
        raise ValueError(f"{path} repeats its wavelengths. Pivot it, or split it.")

    # Rows of band widths and of bad bands lie among the spectra.
    is_fwhm = (kinds == "fwhm") & ((kinds == "fwhm").cumsum() == 1)
    is_bbl = (kinds == "bbl") & np.isin(values, (0, 1)).all(axis=1)
    kept, fwhm = ~is_fwhm & ~is_bbl, next(iter(values[is_fwhm]), None)
    values[np.isin(values, NODATA_MARKS) | ~values[is_bbl].all(axis=0)] = np.nan

    notes = np.where(table.roles == "", "", table.cells)
    spectra = common.as_fractions(path, values[kept], notes[rows][kept], notes)
    title = " ".join(table.headings)
    bands = common.bands_in_nm(path, options, centres, title, fwhm, values)
    labels = table.cells[:, [name_column, class_column]]
    names, classes = np.vectorize(unguarded, [object])(labels)[rows][kept].T
    return common.make_library(path, spectra, names, classes, *bands)


def _best_layout(path: Path, options: common.Options) -> Layout:
    """Read the spectra as rows and as columns, and return the likelier way."""
    cells, sep = split_cells(path, common.read_text(path, options))
    numbers = to_numbers(path, cells, sep, options.decimal)
    is_text = ~np.isfinite(numbers)
    if is_text.all():
        raise ValueError(f"{path} is empty, or holds no numbers.")
    numbers[is_text] = np.nan
    roles = np.full(cells.shape, "", "U5")
    roles[is_text] = [role(cell) for cell in cells[is_text]]
    ways = [options.spectra_in] if options.spectra_in else ["rows", "columns"]
    layouts = [Layout(cells, numbers, roles, way == "columns") for way in ways]
    if len({layout.evidence for layout in layouts}) < len(layouts):
        raise ValueError(f"{path} reads two ways. Pass spectra_in='rows' or 'columns'.")
    return max(layouts, key=lambda layout: layout.evidence)


TABLE = Reader("a table of text", "library", common.is_text, _read)
