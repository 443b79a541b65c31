"""The text of a table as cells, and what each holds: a number, a heading or a word."""

import io
import re
from pathlib import Path

import numpy as np

from skhsi.io._libraries.common import UNIT
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

MAX_CELLS = 2**25
#: Stands for a cell past the end of its line, which differs from an empty one.
ABSENT = np.array(None)
# pandas pads short lines with empty cells, so each line gets this mark as a last cell.
_END_MARK = "\x03"
_AS_TEXT = {"dtype": object, "na_filter": False, "skipinitialspace": True}
# A cell of a table that spaces separate: a quoted text, or a word with any unit.
_WORD = r'"[^"]*"|(?:^# )?\S+(?:\b [(\[]\S*| in [nuµμ]m\b|(?<=[a-z.]{4}) %\B)?'

# Programs decorate numbers, as in X400, wl_400.5, 400 nm, 1,650 and 29%.
_PREFIX = r"# ?|(?:[xrbw]|wv?l?|nm|band|ref[a-z]*|wave[a-z]*)[ _]?(?=\d\d\d|\d+\.)"
_DIGITS = r"[-−]?(?:[1-9]\d{0,2}(?:[,'’\xa0\u202f]\d{3})+|\d+)(?:\.\d*)?(?:e[-+]?\d+)?"
_DECORATED = re.compile(rf"(?i)(?:{_PREFIX})?({_DIGITS})[\s_(\[]*(?:{UNIT}|(%))?[)\]]?")
_SWAP_MARKS = str.maketrans(".,", ",.")

# The words for each role that a cell can have. "none" is a missing value.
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


def role(cell: str | None) -> str:
    """Return a key of ``_ROLES``, "word" for any other text, or "" for a blank."""
    match = _HEADING.fullmatch(cell) if cell and len(cell) < 50 else None
    return (match and match.lastgroup) or ("word" if cell else "")


def split_cells(path: Path, text: str, choices: str = ";\t|, ") -> tuple[Array, str]:
    """Return the cells, and which of some delimiters separates them.

    The last row and the last column hold nothing.
    """
    lines = re.split("\r\n?|\n", text)
    starts = (line[:200].strip() for line in lines[:: len(lines) // 30 + 1])
    sample = list(filter(None, starts))
    scores = np.array([sum(_score(line, sep) for line in sample) for sep in choices])
    # The first with over half the best score wins. Commas and spaces come last, since
    # they also occur within numbers and names.
    sep = choices[np.argmax(2 * scores > scores.max())]
    if sep == " ":
        widths = {len(line.split()) for line in sample} - {1}
        sep, lines = "\t", ["\t".join(_words(line, widths)) for line in lines]

    columns = range(max(line.count(sep) for line in lines) + 2)
    if len(lines) * len(columns) > MAX_CELLS:
        raise ValueError(f"{path} is over the {MAX_CELLS:,} cell limit for a table.")
    pandas, end = import_extra("pandas", "io"), sep + _END_MARK
    marked = io.StringIO(f"{end}\n".join([*lines, "", ""]))
    open_quote = ValueError(f"{path} is not a valid table: a quote is left open.")
    try:
        cells = pandas.read_csv(marked, sep=sep, names=columns, **_AS_TEXT).to_numpy()
    except pandas.errors.ParserError:
        raise open_quote from None
    # A quoted cell may span lines, but one that swallows many cells was never closed.
    has_quotes = '"' in text
    if has_quotes and any(_END_MARK in c and c.count(sep) > 3 for c in cells.flat):
        raise open_quote
    strip = (lambda cell: cell.replace(end, "").strip()) if has_quotes else str.strip
    is_past_end = np.logical_or.accumulate(cells == _END_MARK, axis=1)
    return np.where(is_past_end, ABSENT, np.frompyfunc(strip, 1, 1)(cells)), sep


def _score(line: str, sep: str) -> float:
    """Count the numbers that a delimiter frees, less those that it leaves joined."""
    cells = [cell.strip('" ') for cell in line.split(sep.strip(" ") or None)]
    is_number = np.isfinite([(_number(cell), _number(cell, ",")) for cell in cells])
    n_joined = sum(bool(re.search(r"\d +\d", cell)) for cell in cells)
    return (len(cells) > 1) * (0.01 + is_number.any(axis=1).sum() - 2 * n_joined)


def _words(line: str, widths: set[int]) -> list[str]:
    """Split a line at spaces. Names keep single ones if that gives a usual width."""
    cells = re.split(r"\s{2,}|\t", line.strip())
    is_padded = len(cells) in widths and not re.search(r"\d [-.]?\d", line)
    return cells if is_padded else re.findall(_WORD, line)


def to_numbers(path: Path, cells: Array, sep: str, decimal: str | None) -> Array:
    """Return each cell's value, or NaN, under the decimal mark that most cells need."""
    read = np.vectorize(_number, [float])
    texts = [cell for cell in cells.ravel("K") if cell and not cell.isdigit()]
    sample = texts[:: len(texts) // 5000 + 1]
    may_use_commas = sep == ";" or decimal == "," or "," in "".join(sample)
    marks = (".", "," if may_use_commas else ".")
    by_point, by_comma = (read(sample, mark) for mark in marks)
    # How many more cells a decimal point explains than a comma does.
    lead = np.isnan(by_comma).sum() - np.isnan(by_point).sum()
    differs = (by_point < by_comma) | (by_point > by_comma)
    if differs.any() and not (decimal or lead):
        both = f"{by_point[differs][0]:g} or {by_comma[differs][0]:g}"
        raise ValueError(f"{path}: a number could be {both}. Pass decimal='.' or ','.")
    prefers_comma = decimal == "," if decimal else lead < 0
    usual, other = (",", ".") if prefers_comma else marks
    values = read(cells, usual)
    is_left = np.isnan(values)
    values[is_left] = read(cells[is_left], other)
    return np.asarray(values)


def _number(cell: str | None, decimal: str = ".") -> float:
    text = (cell or "").translate(_SWAP_MARKS) if decimal == "," else cell or ""
    try:
        return float(text.replace("_", " "))  # Python would read 1_2 as 12.
    except ValueError:
        match = _DECORATED.fullmatch(text.replace("．", "."))
        if not match:
            return np.nan
        digits = re.sub(r"[,'’\s]", "", match[1]).replace("−", "-")
        return float(digits) / (100 if match[2] else 1)
