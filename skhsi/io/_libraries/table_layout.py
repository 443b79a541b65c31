"""Where a table has its wavelengths, its spectra and their names."""

import re
from enum import IntEnum
from pathlib import Path

import numpy as np

from skhsi.io._libraries.common import counts_up
from skhsi.io._libraries.table_cells import ABSENT
from skhsi.io._problems import warn
from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import to_nanometres

# A heading that is blank, missing or nearly a number stands where a wavelength should.
_BROKEN_WAVELENGTH = re.compile(r"(?i)^(|nan|inf|n.?a)$|^[\d#]|\b\d{3}|\d\.\d")


class Axis(IntEnum):
    """How surely a row gives the bands. A higher value is surer."""

    NO = 0
    #: It counts 1, 2, 3, with or without a heading such as "band".
    COUNT, HEADED_COUNT = 1, 3
    #: Its values look like wavelengths, or a heading says that they are, or both.
    LIKELY, HEADED, HEADED_AND_LIKELY = 2, 4, 5


class Layout:
    """One reading of a table, transposed if need be so that each spectrum is a row.

    The last row and column are empty, so -1 stands for one that the table lacks.

    Attributes
    ----------
    cells, roles, numbers : ndarray of shape (n_rows, n_columns)
        Each cell's text, its role, and its number or NaN.
    values : ndarray of shape (n_rows, n_columns)
        The numbers, without those in titles above the table.
    axis_row : int
        The row of wavelengths or, if ``axis`` is ``NO``, of headings.
    is_band, is_spectrum : ndarray of bool
        For each column, and for each row.
    evidence : tuple
        Of two readings, that with the greater evidence is taken.
    """

    def __init__(self, cells: Array, numbers: Array, roles: Array, is_transposed: bool):
        n_titles = _count_title_lines(numbers, roles)
        values = numbers.copy()
        values[:n_titles] = np.nan
        arrays = cells, _with_notes_marked(cells, roles, n_titles), numbers, values
        self.cells, self.roles, self.numbers, self.values = (
            array.T if is_transposed else array for array in arrays
        )
        self.is_transposed = is_transposed
        self.n_title_columns = n_titles if is_transposed else 0

        # The axis is among the first rows of numbers, or else a heading marks it.
        rows = np.flatnonzero(~np.isnan(self.values).all(axis=1))
        first = next((row for row in rows if not counts_up(self.values[row])), rows[0])
        rows = rows[(rows <= first) | (self.roles[rows] == "axis").any(axis=1)]
        ratings = [self._rate_as_axis(row, row == first) for row in rows]
        self.axis = max(ratings)
        self.axis_row = rows[ratings.index(self.axis)] if self.axis else rows[0] - 1
        self.heading_roles = self.roles[self.axis_row]
        self.headings = [cell or "" for cell in self.cells[self.axis_row]]

        telling = self.values[[self.axis_row]] if self.axis else self.values
        self.is_band = ~np.isnan(telling).all(axis=0)
        self.is_band &= ~np.isin(self.heading_roles, ("name", "class"))
        self.is_axis, self.is_spectrum = self._classify_rows()

        # A heading describes the file's column beneath it.
        usual = ("axis", "band") if is_transposed else ("name", "class")
        has_names = (self.roles[self.axis_row + 1 :] == "word").any()
        self.evidence = self.axis, np.isin(self.heading_roles, usual).any(), has_names

    def _rate_as_axis(self, row: int, is_first: bool) -> Axis:
        roles = set(self.roles[row]) - {"", "note"}
        has_value = ~np.isnan(self.values[row])
        centres, below = self.values[row, has_value], self.values[row + 1 :, has_value]
        if counts_up(centres):
            if self.is_transposed and roles & {"axis", "band", "name"}:
                return Axis.NO if "name" in roles else Axis.HEADED_COUNT
            return Axis.NO if roles == {"word"} else Axis.COUNT

        steps = np.diff(centres) * np.sign(centres[-1] - centres[0])
        is_monotonic = (steps > 0).sum() >= 0.8 * max(len(steps), 1)
        # It has a heading of a known role, or it alone has no name.
        is_headed = roles - {"word"} if roles else "word" in self.roles[row:]
        is_optical = to_nanometres(centres)[0] is not None
        is_likely = is_optical and (is_monotonic or (is_headed and centres.min() > 150))
        if "axis" in roles:
            if is_likely:
                return Axis.HEADED_AND_LIKELY
            return Axis.HEADED if is_first else Axis.NO

        # A spectrum that only rises could pass for µm, so it takes one more sign.
        low, high = np.quantile(steps, [0.25, 0.75]) if len(steps) > 1 else (0, 0)
        is_evenly_spaced = high < 1.15 * low
        exceeds_the_rest = max(centres) > 2 * np.nanmax(below, initial=1)
        is_unnamed = not roles and len(steps) > 1 and max(centres) > 1.5
        has_sign = is_headed or is_unnamed or is_evenly_spaced or exceeds_the_rest
        return Axis.LIKELY if is_likely and has_sign else Axis.NO

    def _classify_rows(self) -> tuple[Array, Array]:
        """Return which rows give or number the bands, and which are spectra."""
        values = self.values[:, self.is_band]
        offsets = np.arange(len(values)) - self.axis_row
        repeats_axis = (self.roles == self.heading_roles).all(axis=1)
        repeats_axis &= (values == values[self.axis_row]).all(axis=1)
        is_count = np.array([counts_up(row) for row in values])
        is_axis = (offsets == 0) | repeats_axis | ((offsets < 0) & is_count)
        # A spectrum may have no number, if every value is missing or mistyped.
        is_attempt = np.char.isdigit(self.cells.astype("U1")) | (self.roles == "none")
        is_spectrum = is_attempt[:, self.is_band].all(axis=1) & (offsets > 0)
        is_spectrum |= ~np.isnan(values).all(axis=1)
        return is_axis, is_spectrum & ~is_axis

    def name_column(self, class_column: int) -> int:
        """Return the column that names the spectra, or -1."""
        others = np.setdiff1d(np.flatnonzero(~self.is_band), class_column)
        return int(max([*others[::-1], -1], key=self._rate_as_names))

    def _rate_as_names(self, column: int) -> tuple[int, ...]:
        texts, heading = (
            self.cells[self.is_spectrum, column],
            self.heading_roles[column],
        )
        # A title fills only a few of its cells.
        is_full = texts.astype(bool).sum() > len(texts) / 2 or heading == "axis"
        is_before_bands = bool(column < self.is_band.argmax())
        if not is_full or (self.is_transposed and not is_before_bands):
            return (column < 0,)  # Worse than having no names.
        is_headed = heading in ("name", "axis", "band")
        is_text = "word" in self.roles[self.is_spectrum, column]
        return 2, is_headed, is_before_bands, is_text, len(set(texts))

    def check_cells(self, path: Path, name_column: int, class_column: int) -> None:
        """Refuse a broken or misplaced value, and warn of each number left out."""
        in_spectrum, in_band = self.is_spectrum[:, None], self.is_band
        is_used = (in_spectrum | self.is_axis[:, None]) & in_band
        is_unused = ~np.isnan(self.numbers) & ~is_used
        is_unused[:, [name_column, class_column]] &= ~in_spectrum
        # A column that only numbers the spectra is no loss.
        is_count = np.array([counts_up(c) for c in self.numbers[self.is_spectrum].T])
        is_unused &= in_band | ~is_count

        is_broken = np.array([*map(_BROKEN_WAVELENGTH.search, self.headings)], bool)
        is_broken[: self.n_title_columns] = False
        is_absent, is_word = self.cells == ABSENT, ~np.isin(self.roles, ("", "none"))
        # If the file's first line heads the wavelengths, it must name each spectrum.
        needs_names = self.is_transposed and self.heading_roles[name_column] == "axis"
        has_name = self.cells[:, [name_column]].astype(bool) & needs_names
        lacks_name = is_absent[:, [name_column]] & needs_names
        in_value = in_spectrum & in_band
        comma = "Is one mistyped, or is a decimal comma also the delimiter?"
        problems = {
            "is not a number. Leave a missing value empty.": in_value & is_word,
            f"has no wavelength. {comma}": in_spectrum & is_unused & is_broken,
            f"has no name. {comma}": in_value & lacks_name,
            "is missing: the line ends early.": (
                (in_spectrum | has_name) & in_band & is_absent
            ),
        }
        for problem, where in problems.items():
            if where.any():
                raise ValueError(f"{path}, {self._locate(where)[0]} {problem}")
        if is_unused.any():
            places = "; ".join(self._locate(is_unused))
            warn(f"{path}: left out {is_unused.sum()}: {places}.")

    def _locate(self, chosen: Array) -> list[str]:
        """Describe up to 20 cells by their places in the file."""
        cells = self.cells
        if self.is_transposed:
            cells, chosen = cells.T, chosen.T
        places = ((i, j, cells[i, j] or "") for i, j in np.argwhere(chosen)[:20])
        return [f"line {i + 1}, column {j + 1}: {c[:40]!r}" for i, j, c in places]


def _count_title_lines(numbers: Array, roles: Array) -> int:
    """Count the lines before the first that has too many numbers to be a title."""
    n_numbers, n_words = np.isfinite(numbers).sum(axis=1), (roles == "word").sum(axis=1)
    most_in_title = np.where(n_words, np.maximum(n_words, n_numbers.max() / 2), 0)
    most_in_title[(roles == "name").any(axis=1)] = 1
    return int(np.argmax(n_numbers > most_in_title))


def _with_notes_marked(cells: Array, roles: Array, first_line: int) -> Array:
    """Give the role "note" to text in lines that are too short to be the table's."""
    roles, widths = roles.copy(), cells.astype(bool).sum(axis=1)[:, None]
    # In a line such as "Unit, nm", the second cell heads no wavelengths.
    roles[:, 1:][(widths < widths[first_line] - 1) & (roles[:, 1:] == "axis")] = "note"
    roles[(widths < np.minimum(widths[first_line], 2)) & (roles != "")] = "note"
    return roles
