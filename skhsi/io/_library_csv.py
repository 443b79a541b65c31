"""Spectral libraries as tables."""

import re
from pathlib import Path

import numpy as np

from skhsi.io._library_cells import (
    DELIMITERS,
    label,
    read_cells,
    says_missing,
    unify_spellings,
    write_cells,
)
from skhsi.io._library_layout import (
    BAND,
    CLASS,
    NAME,
    UNIT,
    WAVELENGTH,
    Layout,
    choose_layout,
    counts_up,
)
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import to_nanometres

# Tables cannot declare a fill value, and no spectrum takes these by chance.
FILL_VALUES = (-999, -9999, -32768)

_WIDTH = re.compile(r"(fwhm|band[\s_]?widths?|resolution)(?![a-z])", re.I)
_TOTAL = re.compile(r"((grand |sub)?totals?|sum):?", re.I)
_SPOILT_WAVELENGTH = re.compile(r"^\d|(?<!\w)\d(\d\d|[.,]\d)")
_GOOD_BANDS = re.compile(r"bbl|good[\s_]?(bands?|wavelengths?)", re.I)


def read_csv_library(
    path: Path,
    classes: str | None,
    spectra_in: str | None,
    decimal: str | None,
    encoding: str,
) -> SpectralLibrary:
    """Read a table whose spectra are its rows or its columns."""
    cells = read_cells(path, encoding, DELIMITERS + " ")
    layout = choose_layout(cells, cells.numbers(decimal), spectra_in)
    _check_values(layout)
    _check_headings(layout)
    values = layout.numbers[np.ix_(layout.data_rows, layout.band_columns)]
    class_column = find_heading(layout.headings, classes, path)
    names = _labels(layout, _name_column(layout, class_column))

    is_spectrum = np.zeros(len(names), bool)
    fwhm, good = None, True
    for position, (name, line) in enumerate(zip(names, values, strict=True)):
        if _WIDTH.match(name) and fwhm is None:
            fwhm = line
        elif _GOOD_BANDS.fullmatch(name):
            good = line != 0
        elif WAVELENGTH.match(name):
            raise ValueError(
                f"{path} has a second set of wavelengths, {name!r}. The spectra of a "
                "library share one set: keep one, or split the file."
            )
        else:
            is_count = (not name or BAND.match(name)) and counts_up(line)
            is_spectrum[position] = not (is_count or _TOTAL.fullmatch(name))
    if not is_spectrum.any():
        raise ValueError(f"{path} describes bands but holds no spectra.")

    wavelengths, fwhm = _wavelengths(layout, fwhm)
    spectra = np.where(good & ~np.isin(values, FILL_VALUES), values, np.nan)
    labels = unify_spellings(_labels(layout, class_column)[is_spectrum])
    return SpectralLibrary(
        spectra[is_spectrum],
        [name or f"spectrum {i + 1}" for i, name in enumerate(names[is_spectrum])],
        classes=labels if any(labels) else None,
        wavelengths=wavelengths,
        fwhm=fwhm,
    )


def write_csv_library(path: Path, library: SpectralLibrary) -> None:
    """Write a column for each spectrum, after those that describe the bands."""
    bands = {"band": np.arange(library.spectra.shape[1]) + 1}
    if library.wavelengths is not None:
        bands = {"wavelength (nm)": library.wavelengths}
    if library.fwhm is not None:
        bands["fwhm (nm)"] = library.fwhm
    headings = [[*bands, *library.names]]
    if library.classes is not None:
        headings.append([*["class", ""][: len(bands)], *library.classes])
    write_cells(path, [*headings, *zip(*bands.values(), *library.spectra, strict=True)])


def find_heading(
    headings: dict[int, str], classes: str | None, path: Path
) -> int | None:
    """Return the column that ``classes`` names, or else one headed "class"."""
    for column, heading in headings.items():
        if (
            heading.casefold() == classes.casefold()
            if classes
            else CLASS.match(heading)
        ):
            return column
    if classes:
        choices = [heading for heading in headings.values() if heading]
        raise ValueError(f"{path} has no heading {classes!r}; it has {choices}.")
    return None


def _name_column(layout: Layout, class_column: int | None) -> int | None:
    """Return the column that most looks like the spectra's names."""
    is_transposed = layout.cells.is_transposed
    ranks = {}
    for column, heading in layout.headings.items():
        n_filled = sum(map(bool, layout.cells.text[layout.data_rows, column]))
        # A title fills few cells, and a footer comes after the values.
        is_footer = is_transposed and column > layout.band_columns[0]
        if 2 * n_filled <= len(layout.data_rows) or is_footer:
            continue
        ranks[column] = (
            bool(NAME.match(heading))
            and "name" in heading.lower()
            and not is_transposed,
            (
                any(pattern.match(heading) for pattern in (NAME, WAVELENGTH))
                and not UNIT.fullmatch(heading.strip("()[]"))
            )
            or (is_transposed and heading.lower() == "band"),
            column in layout.text_columns,
            column != class_column,
            column if is_transposed else -column,
        )
    return max(ranks, key=ranks.__getitem__, default=None)


def _labels(layout: Layout, column: int | None) -> Array:
    if column is None:
        return np.full(len(layout.data_rows), "")
    return np.array(
        [label(c) for c in layout.cells.text[layout.data_rows, column]], object
    )


def _wavelengths(
    layout: Layout, fwhm: Array | None
) -> tuple[Array | None, Array | None]:
    if layout.axis is None:
        return None, None
    centres = layout.axis.values[layout.band_columns]
    if np.isinf(centres).any():
        column = layout.band_columns[np.isinf(centres).argmax()]
        raise layout.cells.error(layout.axis.row, column, "a wavelength is infinite.")
    if 2 * len(np.unique(centres)) <= len(centres):
        raise ValueError(
            f"{layout.cells.path} repeats its wavelengths, as a table with one value "
            "to a line does. Pivot it, to give each spectrum its own row or column."
        )
    return to_nanometres(centres, fwhm, layout.axis.unit)


def _check_values(layout: Layout) -> None:
    """Refuse a table whose spectra are not all numbers and missing values."""
    cells, rows, bands = layout.cells, layout.data_rows, layout.band_columns
    if layout.axis is None and len(layout.text_columns) >= len(bands):
        raise ValueError(
            f"{cells.path} holds notes, with no wavelengths. If it describes an ENVI "
            "library, read that file, and pass classes= to take a column from this one."
        )
    for row, column in np.argwhere(np.isnan(layout.numbers[np.ix_(rows, bands)])):
        row, column = rows[row], bands[column]
        cell = cells.text[row, column]
        if cell is None:
            raise cells.error(
                row,
                column,
                "the line ends early. Is the file cut short, or is a "
                "delimiter missing here or one too many on another line?",
            )
        if cell and not says_missing(cell):
            raise cells.error(
                row, column, f"{cell!r} is not a number. Leave a missing value empty."
            )


def _check_headings(layout: Layout) -> None:
    """Refuse values that would be lost, or that might sit under the wrong heading."""
    cells, rows, bands = layout.cells, layout.data_rows, layout.band_columns
    if layout.axis is None:
        return
    for column, heading in layout.headings.items():
        is_numeric = ~np.isnan(layout.numbers[rows, column])
        if column == 0 or not is_numeric.any():
            continue
        if column < bands[0] and counts_up(layout.numbers[rows, column]):
            continue
        is_spoilt = says_missing(heading) or _SPOILT_WAVELENGTH.search(heading)
        if bands[0] < column < bands[-1] or is_spoilt or not heading:
            raise cells.error(
                rows[is_numeric.argmax()],
                column,
                f"this value stands under {heading!r}, which is not a wavelength. Is "
                "one mistyped or missing, or is a decimal comma also the delimiter?",
            )
    if cells.is_transposed and (above := [c for c in layout.headings if c < bands[0]]):
        names = max(
            above, key=lambda c: sum(cell is not None for cell in cells.text[:, c])
        )
        unnamed = np.array([cell is None for cell in cells.text[rows, names]])
        if unnamed.any() and WAVELENGTH.match(layout.headings[names]):
            raise cells.error(
                rows[unnamed.argmax()],
                names,
                "the lines below have more cells than these headings. Is a name "
                "missing, or is a decimal comma also the delimiter?",
            )
