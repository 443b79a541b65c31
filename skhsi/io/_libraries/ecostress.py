"""The spectra of the ECOSTRESS library and of the ASTER library before it."""

import re
from pathlib import Path

from skhsi.io._libraries import common
from skhsi.io._libraries.columns import keyed, line_after, read_columns, read_lines
from skhsi.io._recognition import Probe, Reader
from skhsi.library import SpectralLibrary


def _recognises(file: Probe) -> bool:
    return bool(re.match(rb"(?is)\W*Name:.*\sX Units:.*\sY Units:", file.head))


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    lines = read_lines(path, options)
    start = line_after(path, lines, "y units:")
    while start < len(lines) and not re.match(
        r"\s*[-.\d]\S*\s+[-.\d]\S*", lines[start]
    ):
        start += 1
    header = keyed(lines[:start], ":")
    axis, values = read_columns(path, lines, start, 2, header.get("number of x values"))
    if re.search("(?i)percent|%", header["y units"]):
        values = values / 100
    group = header.get("class", "")
    if options.classes:
        keys = list(header)
        group = header[keys[common.find_heading(path, options.classes, keys)]]
    bands = common.bands_in_nm(path, options, axis, header.get("x units", ""))
    return common.make_library(
        path, [values], [header.get("name", "")], [group], *bands
    )


ECOSTRESS = Reader("ECOSTRESS or ASTER", "library", _recognises, _read)
