"""Which way round a table of spectra lies, and which line gives its bands."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skhsi.io._library_cells import Cells, says_missing
from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import to_nanometres

UNIT = re.compile(
    r"(?<![a-z])(nm|[uµμ]m|(?:nano|micro)met(?:er|re)s?|microns?|cm\^?-1|wavenumber)"
    r"(?![a-z])",
    re.I,
)
WAVELENGTH = re.compile(
    r"\W*(?:(?:band|cent(?:er|re|ral))[\s_]*)*(?:wave[\s_]?(?:len|num)|wellenl|longueur)"
    rf"|\W*(?:wl|wvl|wave|lambda|λ|{UNIT.pattern})[\W_]*(?:{UNIT.pattern})?\W*$",
    re.I,
)
NAME = re.compile(r"\W*(?:(?:spectr\w+?|sample|file)[\s_]*)?(?:names?|id)\W*$", re.I)
CLASS = re.compile(r"class(?:es|[\s_]?name)?$|category$", re.I)
BAND = re.compile(r"\W*(?:band|channel|index|unnamed: 0)", re.I)
# Programs turn a numeric heading into a word, as in X400, wl_400.5 and 400 nm.
_BAND_HEADING = re.compile(
    rf"(?:[xrbw]|wl|wvl?|nm|band|ref[a-z]*|wave[a-z]*)?[\s_]*(\d+(?:[.,]\d+)?)[\s_(\[]*"
    rf"(?:{UNIT.pattern})?[)\]]?",
    re.I,
)
# The wavelengths may follow a row count and a band number.
N_CANDIDATES = 3


@dataclass(frozen=True)
class Axis:
    """A row that may give the bands. ``values`` is NaN outside their columns."""

    row: int
    values: Array
    unit: str
    is_labelled: bool
    is_optical: bool

    @property
    def is_count(self) -> bool:
        """Whether the values only number the bands."""
        return not self.unit and counts_up(self.values[~np.isnan(self.values)])


@dataclass(frozen=True)
class Layout:
    """The reading of a table in which each row is a spectrum."""

    cells: Cells
    numbers: Array

    @cached_property
    def axis(self) -> Axis | None:
        """The row that most looks like the bands' wavelengths or numbers."""
        counts = np.count_nonzero(~np.isnan(self.numbers), axis=1)
        full = np.flatnonzero(2 * counts >= max(counts.max(), 1))
        rows = {*full[:N_CANDIDATES], *range(max(full[0] - 2, 0), full[0])}
        first_band = np.isnan(self.numbers[full]).all(axis=0).argmin()
        for row in full:
            before = self.cells.text[row, : first_band + 2]
            if any(cell and WAVELENGTH.match(cell) for cell in before):
                rows.add(row)
        candidates = (self._as_axis(row, counts.max()) for row in sorted(rows))
        return max(
            filter(None, candidates),
            key=lambda axis: (
                axis.is_labelled and not axis.is_count,
                not axis.is_count,
            ),
            default=None,
        )

    @cached_property
    def band_columns(self) -> Array:
        """The columns that hold the spectra's values."""
        if self.axis:
            return np.flatnonzero(~np.isnan(self.axis.values))
        return np.flatnonzero(~np.isnan(self.numbers).all(axis=0))

    @cached_property
    def data_rows(self) -> Array:
        """The rows with values, as against titles, headings and notes."""
        block = np.s_[:, self.band_columns]
        has_values = np.asarray(~np.isnan(self.numbers[block]).all(axis=1))
        for row in np.flatnonzero(~has_values):
            texts = self.cells.text[row, self.band_columns]
            is_spoilt = any(cell and re.match(r"-?\d", cell) for cell in texts)
            is_after = row > (self.axis.row if self.axis else has_values.argmax())
            has_values[row] = is_after and (is_spoilt or all(map(says_missing, texts)))
        if self.axis:
            repeats = self.numbers[block] == self.axis.values[self.band_columns]
            has_values &= ~repeats.all(axis=1)
            has_values[self.axis.row] = False
            # Above the headings, a stray number belongs to a title.
            above = np.isnan(self.numbers[block][: self.axis.row])
            has_values[: self.axis.row] &= 2 * above.sum(axis=1) < above.shape[1]
        return np.flatnonzero(has_values)

    @cached_property
    def headings(self) -> dict[int, str]:
        """The heading of each column that describes the spectra, if it has one."""
        above = self.axis.row if self.axis else self.data_rows[0] - 1
        others = np.setdiff1d(np.arange(self.numbers.shape[1]), self.band_columns)
        return {c: (above >= 0 and self.cells.text[above, c]) or "" for c in others}

    @cached_property
    def text_columns(self) -> list[int]:
        """The columns that have a word for every spectrum."""
        return [
            column
            for column in self.headings
            if np.isnan(self.numbers[self.data_rows, column]).all()
            and all(
                cell and not _BAND_HEADING.fullmatch(cell)
                for cell in self.cells.text[self.data_rows, column]
            )
        ]

    @cached_property
    def evidence(self) -> tuple[bool, ...]:
        """The signs that this reading is right, strongest first."""
        is_labelled = bool(self.axis and self.axis.is_labelled)
        is_optical = bool(self.axis and self.axis.is_optical)
        if not len(self.data_rows):  # One line of wavelengths is not a spectrum either.
            return (is_optical and len(self.numbers) == 1,)
        # A heading usually describes the column beneath it.
        hints = (BAND, WAVELENGTH) if self.cells.is_transposed else (NAME, CLASS)
        is_numbered = bool(self.axis and self.axis.is_count) and any(
            text.casefold() == "band" for text in self.headings.values()
        )
        return (
            is_labelled and is_optical,
            is_numbered and self.cells.is_transposed,
            bool(self.text_columns),
            is_optical,
            is_labelled,
            any(hint.match(text) for text in self.headings.values() for hint in hints),
            self.axis is not None,
        )

    def _as_axis(self, row: int, n_most: int) -> Axis | None:
        values, words, units = self.numbers[row].copy(), [], []
        is_numeric = 2 * np.count_nonzero(~np.isnan(values)) > n_most
        for column in np.flatnonzero(np.isnan(values)):
            cell = self.cells.text[row, column] or ""
            heading = _BAND_HEADING.fullmatch(cell)
            if is_numeric and not UNIT.search(cell):
                heading = None  # Among plain numbers, B1 is a name.
            if heading:
                values[column] = float(heading[1].replace(",", "."))
            else:
                words.append(cell)
            if heading or WAVELENGTH.match(cell):
                units += UNIT.findall(cell)
        present = ~np.isnan(values)
        if 2 * present.sum() < n_most:
            return None
        centres = values[present]
        is_labelled = any(map(WAVELENGTH.match, words))
        is_heading = is_labelled or (
            not self.cells.is_transposed
            and any(NAME.match(word) or CLASS.match(word) for word in words)
        )
        is_optical = not counts_up(centres) and to_nanometres(centres)[0] is not None
        if is_optical and not (is_heading or units):
            others = np.delete(self.numbers[:, present], row, axis=0)
            earlier = [line for line in others[:row] if not np.isnan(line).any()]
            # After a numbering, a line with a name of its own is a spectrum.
            is_first = not earlier or (all(map(counts_up, earlier)) and not any(words))
            is_optical = is_first and _stands_out(centres, others[np.isfinite(others)])
        axis = Axis(row, values, units[-1] if units else "", is_labelled, is_optical)
        return axis if is_heading or units or is_optical or axis.is_count else None


def choose_layout(cells: Cells, numbers: Array, spectra_in: str | None) -> Layout:
    """Return the reading that is asked for, or else the one that the table shows."""
    if np.isnan(numbers).all():
        raise ValueError(f"{cells.path} holds no numbers, so it is not a library.")
    layouts = {
        "rows": Layout(cells, numbers),
        "columns": Layout(cells.transposed(), numbers.T),
    }
    if spectra_in is None:
        if layouts["rows"].evidence == layouts["columns"].evidence:
            raise ValueError(
                f"{cells.path} does not show whether its spectra are rows or columns. "
                "Head the wavelengths 'wavelength', or pass spectra_in='rows' or "
                "spectra_in='columns'."
            )
        spectra_in = max(layouts, key=lambda way: layouts[way].evidence)
    if not len(layouts[spectra_in].data_rows):
        raise ValueError(f"{cells.path} holds wavelengths but no spectra.")
    return layouts[spectra_in]


def counts_up(values: Array) -> bool:
    """Return whether values run 0, 1, 2 or 1, 2, 3 and so on."""
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _stands_out(centres: Array, values: Array) -> bool:
    """Tell unlabelled wavelengths from a spectrum that happens to rise steadily."""
    steps = np.diff(centres) * np.sign(centres[-1] - centres[0])
    if not len(steps) or np.mean(steps > 0) < 0.8:
        return False
    low, high = np.quantile(steps, [0.25, 0.75])
    is_even = len(steps) > 1 and high < 1.15 * low
    return bool(is_even or centres.max() > 1.5 * values.max(initial=1))
