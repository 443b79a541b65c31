"""The numbers below the header of an instrument's or a program's text file."""

from pathlib import Path

import numpy as np

from skhsi.io._libraries.common import Options, read_text
from skhsi.utils.arrays import Array


def read_lines(path: Path, options: Options) -> list[str]:
    """Return a file's lines. A stray byte in a description does no harm."""
    return read_text(path, options, "replace").splitlines()


def keyed(lines: list[str], separator: str) -> dict[str, str]:
    """Return the ``key: value`` lines of a header, under lower-case keys."""
    parts = (line.partition(separator) for line in reversed(lines))
    return {
        key.strip().lower(): " ".join(text.split()) for key, mark, text in parts if mark
    }


def line_after(path: Path, lines: list[str], marker: str) -> int:
    """Return the index of the line after the last one that begins with a marker."""
    for index in reversed(range(len(lines))):
        if lines[index].lstrip().lower().startswith(marker):
            return index + 1
    raise ValueError(f"{path} has no line {marker!r}. Is the file cut short?")


def read_columns(
    path: Path, lines: list[str], start: int, n_columns: int, n_rows: str | None = None
) -> Array:
    """Return the columns from a line on, which must all be numbers.

    Any padding separates them, so a comma can only be a decimal mark. ``n_rows`` is
    their length as the header states it.
    """
    rows = []
    for number, line in enumerate(lines[start:], start + 1):
        try:
            row = [float(cell) for cell in line.strip("\x1a").replace(",", ".").split()]
        except ValueError:
            row = None
        if row is None or len(row) not in (0, n_columns):
            raise ValueError(
                f"{path}, line {number}: expected {n_columns} numbers; got "
                f"{line.strip()[:80]!r}. Is the file cut short?"
            )
        if row:
            rows.append(row)
    if not rows or (n_rows and n_rows.isdecimal() and int(n_rows) != len(rows)):
        raise ValueError(
            f"{path} holds {len(rows)} rows of values, where "
            f"{n_rows or 'some'} are announced. Is the file cut short?"
        )
    return np.array(rows).T
