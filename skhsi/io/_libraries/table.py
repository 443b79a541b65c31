"""Spectral libraries as tables, with a spectrum in each row or in each column."""

import io
import re
from pathlib import Path

import numpy as np

from skhsi.io._libraries import common
from skhsi.io._libraries.common import MAX_CELLS, UNIT, bands_in_nm, counts_up, warn
from skhsi.io._recognition import Reader
from skhsi.io._spelling import unguarded
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra
from skhsi.utils.wavelengths import to_nanometres

# pandas pads short lines with empty cells, so each line gets a mark at its end.
_END, _ABSENT = "\x03", np.array(None)
_VERBATIM = {"dtype": object, "na_filter": False, "skipinitialspace": True}
_SWAP_MARKS = str.maketrans(".,", ",.")
# Programs dress numbers up, as in X400, wl_400.5, 400 nm, 1,650 and 29%.
_PREFIX = r"# ?|(?:[xrbw]|wv?l?|nm|band|ref[a-z]*|wave[a-z]*)[ _]?(?=\d\d\d|\d+\.)"
_DIGITS = r"[-−]?(?:[1-9]\d{0,2}(?:[,'’\xa0\u202f]\d{3})+|\d+)(?:\.\d*)?(?:e[-+]?\d+)?"
_DRESSED = re.compile(rf"(?i)(?:{_PREFIX})?({_DIGITS})[\s_(\[]*(?:{UNIT}|(%))?[)\]]?")
# What a cell of text may announce. The role of any other is "word".
_ROLES = {
    "axis": r"(band.?)?(cent(er|re|ral).?)?(wave.?(len|num)\w*|wellenl\w+|longueur.*"
    rf"|wv?l|wave|lambda|λ|raman.?shift|(shift )?\W?({UNIT}))( ?[(\[].*)?|band.cent..",
    "none": r"nan|inf(inity)?|n\.?/?[av]|null|none|[-–—?.]|#[\w/]+[!?]",
    "fwhm": rf"fwhm|band.?widths?|resolution(?=\W+({UNIT}))",
    "bbl": r"bbl|good.?(band|wavelength)s?",
    "band": r"band|channel",
    "name": r"((spectr\w+?|sample|file).?)?(names?|id)|sample|material|index",
    "class": r"class(es|.?name)?|category",
}
_ANY_ROLE = "|".join(f"(?P<{name}>{words})" for name, words in _ROLES.items())
_HEADING = re.compile(rf"(?i)\W*(?:{_ANY_ROLE})(?:[\W_]*(?:in.)?(?:{UNIT}))?[\W_]*")
_WORD = r'"[^"]*"|(?:^# )?\S+(?:\b [(\[]\S*| in [nuµμ]m\b|(?<=[a-z.]{4}) %\B)?'
_SPOILT = re.compile(r"(?i)^(|nan|inf|n.?a)$|^[\d#]|\b\d{3}|\d\.\d")


def split_cells(path: Path, text: str, seps: str = ";\t|, ") -> tuple[Array, str]:
    """Return the cells, which are None past a line's end, and their delimiter."""
    lines = re.split("\r\n?|\n", text)
    sample = [s for line in lines[:: len(lines) // 30 + 1] if (s := line[:200].strip())]
    scores = np.array([sum(_score(line, sep) for line in sample) for sep in seps])
    # Commas and spaces also split decimals and names, so they need a clear lead.
    if (sep := seps[np.argmax(2 * scores > scores.max())]) == " ":
        widths = {len(line.split()) for line in sample} - {1}
        sep, lines = "\t", ["\t".join(_words(line, widths)) for line in lines]
    columns = range(max(line.count(sep) for line in lines) + 2)
    if len(lines) * len(columns) > MAX_CELLS:
        raise ValueError(f"{path} is over the {MAX_CELLS:,} cell limit for a table.")
    pandas, end = import_extra("pandas", "io"), sep + _END
    marked = io.StringIO(f"{end}\n".join([*lines, "", ""]))
    try:
        cells = pandas.read_csv(marked, sep=sep, names=columns, **_VERBATIM).to_numpy()
    except pandas.errors.ParserError:
        cells = None
    quoted = [] if cells is None or '"' not in text else cells.ravel("K")
    if cells is None or any(_END in cell and cell.count(sep) > 3 for cell in quoted):
        raise ValueError(f"{path} is not a valid table: a quote is left open.")
    strip = (lambda cell: cell.replace(end, "").strip()) if len(quoted) else str.strip
    is_past_end = np.logical_or.accumulate(cells == _END, axis=1)
    return np.where(is_past_end, _ABSENT, np.frompyfunc(strip, 1, 1)(cells)), sep


def _to_numbers(path: Path, cells: Array, sep: str, decimal: str | None) -> Array:
    """Return each cell's value, or NaN, under the decimal mark that most cells need."""
    texts = [cell for cell in cells.ravel("K") if cell and not cell.isdigit()]
    sample, read = texts[:: len(texts) // 5000 + 1], np.vectorize(_number, [float])
    marks = ".," if sep == ";" or decimal == "," or "," in "".join(sample) else ".."
    point, comma = (read(sample, mark) for mark in marks)
    lead = np.isnan(comma).sum() - np.isnan(point).sum()
    if (differs := (point < comma) | (point > comma)).any() and not (decimal or lead):
        both = f"{point[differs][0]:g} or {comma[differs][0]:g}"
        raise ValueError(f"{path}: a number could be {both}. Pass decimal='.' or ','.")
    marks = ",." if (decimal == "," if decimal else lead < 0) else marks
    is_left = np.isnan(values := read(cells, marks[0]))
    values[is_left] = read(cells[is_left], marks[1])
    return np.asarray(values)


def _number(cell: str | None, decimal: str = ".") -> float:
    text = (cell or "").translate(_SWAP_MARKS) if decimal == "," else cell or ""
    try:
        return float(text.replace("_", " "))
    except ValueError:
        match = _DRESSED.fullmatch(text.replace("．", ".")) or ("", "nan", "")
        digits = re.sub(r"[,'’\s]", "", match[1]).replace("−", "-")
        return float(digits) / (100 if match[2] else 1)


def _score(line: str, sep: str) -> float:
    cells = [cell.strip('" ') for cell in line.split(sep.strip(" ") or None)]
    is_number = np.isfinite([(_number(cell), _number(cell, ",")) for cell in cells])
    n_glued = sum(bool(re.search(r"\d +\d", cell)) for cell in cells)
    return (len(cells) > 1) * (0.01 + is_number.any(axis=1).sum() - 2 * n_glued)


def _words(line: str, widths: set[int]) -> list[str]:
    """Split at any padding, or else so that names keep their single spaces."""
    names = re.split(r"\s{2,}|\t", line.strip())
    is_padded = len(names) in widths and not re.search(r"\d [-.]?\d", line)
    return names if is_padded else re.findall(_WORD, line)


class _Layout:
    """One reading of a table, turned so that each spectrum is a row."""

    def __init__(self, cells: Array, numbers: Array, roles: Array, is_turned: bool):
        # The table starts at its first full line. A number above is in a title.
        counts, n_words = np.isfinite(numbers).sum(1), (roles == "word").sum(axis=1)
        least = np.where(n_words, np.maximum(n_words, counts.max() / 2), 0)
        top = int(np.argmax(counts > np.where((roles == "name").any(1), 1, least)))
        values, roles, widths = numbers.copy(), roles.copy(), cells.astype(bool).sum(1)
        values[:top], is_short = np.nan, (widths < widths[top] - 1)[:, None]
        roles[:, 1:][is_short & (roles[:, 1:] == "axis")] = "note"
        roles[(widths < min(widths[top], 2))[:, None] & (roles != "")] = "note"
        self.is_turned, self.n_titles = is_turned, top * is_turned
        arrays = [a.T if is_turned else a for a in (cells, values, roles, numbers)]
        self.cells, self.values, self.roles, self.numbers = arrays
        rows = np.flatnonzero(~np.isnan(self.values).all(axis=1))
        self.first = next((r for r in rows if not counts_up(self.values[r])), rows[0])
        rows = rows[(rows <= self.first) | (self.roles[rows] == "axis").any(axis=1)]
        self.rank = self._rate(best := max(rows, key=self._rate))
        self.axis = best if self.rank else rows[0] - 1
        # The last row and column are empty, so -1 stands for one that is not there.
        self.headings = self.roles[self.axis]
        self.texts = [cell or "" for cell in self.cells[self.axis]]
        self.bands = ~np.isnan(self.values[[best] if self.rank else ...]).all(axis=0)
        self.bands &= ~np.isin(self.headings, ("name", "class"))
        # A heading describes the column beneath it.
        hints = ("axis", "band") if is_turned else ("name", "class")
        is_named = (self.roles[self.axis + 1 :] == "word").any()
        self.evidence = self.rank, np.isin(self.headings, hints).any(), is_named
        self.axes, self.lines = self._sort_rows()

    def _rate(self, row: int) -> int:
        """Rate a row as the axis: headed 3 to 5, likely 2, a count 1, a spectrum 0."""
        values, roles = self.values[row:], set(self.roles[row]) - {"", "note"}
        centres, below = values[0, is_band := ~np.isnan(values[0])], values[1:, is_band]
        if counts_up(centres):
            heads = self.is_turned and roles & {"axis", "band", "name"}
            return 3 * ("name" not in roles) if heads else roles != {"word"}
        steps = np.diff(centres) * np.sign(centres[-1] - centres[0])
        is_headed = roles - {"word"} if roles else "word" in self.roles[row:]
        is_steady = (steps > 0).sum() >= 0.8 * max(len(steps), 1)
        is_optical, is_nm = to_nanometres(centres)[0] is not None, centres.min() > 150
        is_likely = is_optical and (is_steady or (is_headed and is_nm))
        if "axis" in roles:
            return 5 if is_likely else 4 * (row == self.first)
        low, high = np.quantile(steps, [0.25, 0.75]) if len(steps) > 1 else (0, 0)
        stands_out = high < 1.15 * low or max(centres) > np.nanmax(below, initial=1) * 2
        is_bare = not roles and len(steps) > 1 and max(centres) > 1.5
        return 2 * bool(is_likely and (is_headed or is_bare or stands_out))

    def _sort_rows(self) -> tuple[Array, Array]:
        """Return which rows give or number the bands, and which hold values."""
        values, place = self.values[:, self.bands], range(len(self.values)) - self.axis
        is_like_axis = (self.roles == self.headings).all(axis=1)
        axes = (place == 0) | (is_like_axis & (values == values[self.axis]).all(axis=1))
        axes |= (place < 0) & [*map(counts_up, values)]
        # A spectrum may have every value missing, or mistyped.
        is_hollow = np.char.isdigit(self.cells.astype("U1")) | (self.roles == "none")
        is_line = is_hollow[:, self.bands].all(axis=1) & (place > 0)
        return axes, (is_line | ~np.isnan(values).all(axis=1)) & ~axes

    def rate_as_names(self, column: int) -> tuple[int, ...]:
        """Rate a column as the spectra's names. A title fills few of its cells."""
        texts, heading = self.cells[self.lines, column], self.headings[column]
        is_full = texts.astype(bool).sum() > len(texts) / 2 or heading == "axis"
        is_early = bool(column < self.bands.argmax())
        if not is_full or (self.is_turned and not is_early):
            return (column < 0,)
        is_text = "word" in self.roles[self.lines, column]
        return 2, heading in ("name", "axis", "band"), is_early, is_text, len({*texts})

    def account(self, path: Path, name: int, group: int) -> None:
        """Refuse what is spoilt or misplaced, and name each number that is left out."""
        lines, bands, roles = self.lines[:, None], self.bands, self.roles
        unused = ~np.isnan(self.numbers) & ~((lines | self.axes[:, None]) & bands)
        unused[:, [name, group]] &= ~lines
        unused &= bands | ~np.array([*map(counts_up, self.numbers[self.lines].T)])
        is_spoilt = np.array([*map(_SPOILT.search, self.texts)], bool)
        is_spoilt[: self.n_titles] = False
        is_absent, is_word = self.cells == _ABSENT, ~np.isin(roles, ("", "none"))
        is_headed = self.is_turned and self.headings[name] == "axis"
        is_named = self.cells[:, [name]].astype(bool) & is_headed
        comma = "Is one mistyped, or is a decimal comma also the delimiter?"
        for problem, where in {
            "is not a number. Leave a missing value empty.": lines & bands & is_word,
            f"has no wavelength. {comma}": lines & unused & is_spoilt,
            f"has no name. {comma}": lines & bands & is_absent[:, [name]] & is_headed,
            "is missing: the line ends early.": (lines | is_named) & bands & is_absent,
        }.items():
            if where.any():
                raise ValueError(f"{path}, {self._locate(where)[0]} {problem}")
        if unused.any():
            warn(f"{path}: left out {unused.sum()}: {'; '.join(self._locate(unused))}.")

    def _locate(self, chosen: Array) -> list[str]:
        cells, chosen = (a.T if self.is_turned else a for a in (self.cells, chosen))
        places = ((i, j, cells[i, j] or "") for i, j in np.argwhere(chosen)[:20])
        return [f"line {i + 1}, column {j + 1}: {c[:40]!r}" for i, j, c in places]


def role(cell: str | None) -> str:
    """Return what a cell announces: a key of the roles, "word", or "" if blank."""
    match = _HEADING.fullmatch(cell) if cell and len(cell) < 50 else None
    return (match and match.lastgroup) or ("word" if cell else "")


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    cells, sep = split_cells(path, common.read_text(path, options))
    if not np.isfinite(numbers := _to_numbers(path, cells, sep, options.decimal)).any():
        raise ValueError(f"{path} is empty, or holds no numbers.")
    roles, numbers[np.isinf(numbers)] = np.full(cells.shape, "", "U5"), np.nan
    roles[np.isnan(numbers)] = [*map(role, cells[np.isnan(numbers)])]
    ways = [options.spectra_in] if options.spectra_in else ["rows", "columns"]
    layouts = [_Layout(cells, numbers, roles, way == "columns") for way in ways]
    if len({layout.evidence for layout in layouts}) < len(layouts):
        raise ValueError(f"{path} reads two ways. Pass spectra_in='rows' or 'columns'.")
    table = max(layouts, key=lambda layout: layout.evidence)
    lines, group = table.lines, [*np.flatnonzero(table.headings == "class"), -1][0]
    if options.classes:
        group = common.find_heading(path, options.classes, table.texts)
    others = np.setdiff1d(np.flatnonzero(~table.bands), group)[::-1]
    table.account(path, name := max([*others, -1], key=table.rate_as_names), group)
    if table.rank == 2 and table.headings[name] == "word":
        warn(f"{path}: {table.texts[name]!r} is taken for the wavelengths.")
    labels = np.vectorize(unguarded, [object])(table.cells[:, [name, group]])[lines]
    values, kinds = table.values[lines][:, table.bands], table.roles[lines, name]
    centres = table.values[table.axis, table.bands] if table.rank else None
    if centres is None and 2 * table.bands.sum() <= (table.headings != "").sum():
        raise ValueError(f"{path} holds notes, with no wavelengths. Pass its library.")
    if "axis" in kinds or (centres is not None and 2 * len({*centres}) <= len(centres)):
        raise ValueError(f"{path} repeats its wavelengths. Pivot it, or split it.")
    is_fwhm = (kinds == "fwhm") & ((kinds == "fwhm").cumsum() == 1)
    is_bbl = (kinds == "bbl") & np.isin(values, (0, 1)).all(axis=1)
    kept, fwhm = ~is_fwhm & ~is_bbl, next(iter(values[is_fwhm]), None)
    values[np.isin(values, common.FILL_VALUES) | ~values[is_bbl].all(axis=0)] = np.nan
    notes = np.where(table.roles == "", "", table.cells)
    spectra = common.as_fractions(path, values[kept], notes[lines][kept], notes)
    bands = bands_in_nm(path, options, centres, " ".join(table.texts), fwhm, values)
    return common.make_library(path, spectra, labels[kept, 0], labels[kept, 1], *bands)


TABLE = Reader("a table of text", "library", common.is_text, _read)
