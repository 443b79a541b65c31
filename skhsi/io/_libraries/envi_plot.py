"""The text files that ENVI saves from a plot window."""

import re
from pathlib import Path

from skhsi.io._libraries import common
from skhsi.io._libraries.columns import read_columns, read_lines
from skhsi.io._recognition import Probe, Reader
from skhsi.library import SpectralLibrary

# After a name, "~~" and "##" give the line's colour.
_COLUMN = re.compile(r"\s*Column \d+:(.*?)(~~.*|##.*)?")


def _recognises(file: Probe) -> bool:
    return b"ENVI ASCII Plot File" in file.head[:30] and b"Column 1:" in file.head


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    common.refuse_classes(path, options)
    lines = read_lines(path, options)
    titles = {i: m[1] for i, line in enumerate(lines) if (m := _COLUMN.fullmatch(line))}
    columns = read_columns(path, lines, max(titles, default=0) + 1, len(titles))
    title, *names = map(str.strip, titles.values())
    bands = common.bands_in_nm(path, options, columns[0], title)
    return common.make_library(path, columns[1:], names, (), *bands)


ENVI_PLOT = Reader("ENVI ASCII plot", "library", _recognises, _read)
