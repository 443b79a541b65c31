"""The cells of a delimited text file, as text and as numbers."""

from __future__ import annotations

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from skhsi.utils.arrays import Array

MAX_BYTES = 2**28
MAX_CELLS = 2**25
# In order of preference, since a comma may also be a decimal mark.
DELIMITERS = ";\t,|"

_NUMBER = re.compile(r"[+−-]?[.,]?\d(?:[\d.,]|[\s'’]\d{3})*(?:[eE][+−-]?\d+)?\s*%?")
_ORNAMENTS = re.compile(r"[\s'’%]")
_GROUPED_BY = {
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_MISSING = re.compile(r"nan|n\.?/?a\.?|null|none|[-–—?.]+|#[\w/]+[!?]|#n/[av]", re.I)
# Spreadsheets run such a cell as a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


@dataclass(frozen=True)
class Cells:
    """A table without its blank rows. Cells past a short row's end are None."""

    path: Path
    text: Array
    line_numbers: Array
    delimiter: str
    is_transposed: bool = False

    def transposed(self) -> Cells:
        """Return the table with rows and columns exchanged."""
        return replace(self, text=self.text.T, is_transposed=not self.is_transposed)

    def error(self, row: int, column: int, problem: str) -> ValueError:
        """Return an error that points to a cell's place in the file."""
        row, column = (column, row) if self.is_transposed else (row, column)
        place = f"line {self.line_numbers[row]}, column {column + 1}"
        return ValueError(f"{self.path}, {place}: {problem}")

    def numbers(self, decimal: str | None) -> Array:
        """Return each cell's value, or NaN if it is not a number."""
        cells = [cell or "" for cell in self.text.flat]
        values = np.array([_plain_number(cell) for cell in cells])
        others = np.flatnonzero(np.isnan(values)).tolist()
        spelled = [index for index in others if is_number(cells[index])]
        if not spelled and self.delimiter != ";" and decimal != ",":
            return values.reshape(self.text.shape)
        numeric = sorted(np.flatnonzero(~np.isnan(values)).tolist() + spelled)
        readings = [_readings(cells[index]) for index in numeric]
        marks = {decimal} if decimal else {min(r) for r in readings if len(r) == 1}
        for index, options in zip(numeric, readings, strict=True):
            if len(set(options.values())) > 1:
                # Where both marks serve as decimals, neither groups thousands.
                own = "," if "," in cells[index] else "."
                if not marks:
                    row, column = divmod(index, self.text.shape[1])
                    raise self.error(
                        row,
                        column,
                        f"{cells[index]!r} could be {options['.']:g} or "
                        f"{options[',']:g}. Pass decimal='.' or decimal=','.",
                    )
                values[index] = options[own if own in marks else min(marks)]
            else:
                values[index] = next(iter(options.values()), np.nan)
        return values.reshape(self.text.shape)


def read_cells(path: Path, encoding: str, delimiters: str = DELIMITERS) -> Cells:
    """Split a file at whichever delimiter gives the most numbers, or columns."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the {MAX_BYTES >> 20} MB limit for a table.")
    try:
        content = path.read_text(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding} text ({error}). Save it as CSV UTF-8, or pass "
            "its encoding, such as encoding='cp1252' or encoding='utf-16'."
        ) from None
    delimiter = max(delimiters, key=lambda choice: _fitness(content[: 2**16], choice))
    reader = _split(content, delimiter)
    try:
        rows = {number: row for number, row in reader if any(row)}
    except csv.Error as error:
        raise ValueError(f"{path} is not a valid table: {error}.") from None
    if not rows:
        raise ValueError(f"{path} is empty.")
    width = max(map(len, rows.values()))
    if len(rows) * width > MAX_CELLS:
        raise ValueError(f"{path} is over the {MAX_CELLS:,} cell limit for a table.")
    text = np.full((len(rows), width), None)
    for position, row in enumerate(rows.values()):
        text[position, : len(row)] = row
    return Cells(path, text, np.array(list(rows)), delimiter)


def write_cells(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file in which no text is taken for a formula."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row]
            for row in rows
        )


def label(cell: str | None) -> str:
    """Return a cell as a name, without the guard that ``write_cells`` adds."""
    return cell.removeprefix("'") if cell and _FORMULA.match(cell) else cell or ""


def unify_spellings(labels: Collection[str]) -> list[str]:
    """Give classes that differ only by a slip, such as letter case, one spelling."""
    keys = {
        text: " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(
            "."
        )
        for text in labels
    }
    counts = Counter(labels)
    # The commonest spelling comes last and wins, or of equals the plainest.
    ranked = sorted(keys, key=lambda t: (counts[t], t.isascii(), -len(t), t))
    usual = {keys[text]: text for text in ranked}
    return [usual[keys[text]] for text in labels]


def is_number(cell: str) -> bool:
    """Return whether a cell looks like a number in some locale."""
    return bool(_NUMBER.fullmatch(cell))


def says_missing(cell: str | None) -> bool:
    """Return whether a cell is one of the usual words for no value."""
    return bool(cell and _MISSING.fullmatch(cell))


def _split(content: str, delimiter: str) -> Iterable[tuple[int, list[str]]]:
    lines = io.StringIO(content)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if any(cell.count("\n") > 1 and cell.count(delimiter) > 2 for cell in row):
            raise csv.Error(f"a quote before line {reader.line_num} is left open")
        yield reader.line_num, [cell.strip() for cell in row]


def _fitness(sample: str, delimiter: str) -> tuple[int, int]:
    lines = islice(sample.split("\n"), 500)
    options = {"delimiter": delimiter, "skipinitialspace": True}
    rows = [next(csv.reader([line], **options), []) for line in lines]  # type: ignore[arg-type]
    rows = [row for row in rows if len(row) > 1]
    n_numbers = sum(is_number(cell.strip()) for row in rows for cell in row)
    return n_numbers, max(Counter(map(len, rows)).values(), default=0)


def _plain_number(cell: str) -> float:
    try:
        return np.nan if "_" in cell or "," in cell else float(cell)
    except ValueError:
        return np.nan


def _readings(cell: str) -> dict[str, float]:
    """Return a cell's value under each decimal mark that it allows."""
    digits = _ORNAMENTS.sub("", cell).replace("−", "-")
    readings = {}
    for mark, separator in (".,", ",."):
        if separator not in digits or _GROUPED_BY[separator].fullmatch(digits):
            value = _plain_number(digits.replace(separator, "").replace(mark, "."))
            if not math.isnan(value):
                readings[mark] = value / 100 if cell.endswith("%") else value
    return readings
