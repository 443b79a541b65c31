"""The text files of Spectral Evolution's field spectrometers."""

import re
from pathlib import Path

import numpy as np

from skhsi.io._libraries import common
from skhsi.io._libraries.columns import keyed, line_after, read_columns, read_lines
from skhsi.io._problems import warn
from skhsi.io._recognition import Probe, Reader
from skhsi.library import SpectralLibrary


def _recognises(file: Probe) -> bool:
    has_header = re.search(rb"(?s)\sInstrument:.*\sDetectors:", file.head)
    return bool(has_header or re.search(rb"Data:\s+(Chan\S*\s+)?Wvl", file.head))


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    common.refuse_classes(path, options)
    lines = read_lines(path, options)
    start = line_after(path, lines, "data:")
    headings = re.split(r"\s*\t\s*|\s{2,}", "".join(lines[start : start + 1]).strip())
    n_rows = keyed(lines[:start], ":").get("channels")
    columns = read_columns(path, lines, start + 1, max(len(headings), 2), n_rows)

    def find(pattern: str) -> int | None:
        return next((i for i, h in enumerate(headings) if re.search(pattern, h)), None)

    reflectance, target, reference = map(
        find, (r"^Reflect|^Tgt\./Ref", r"Target|^Tgt\. ", r"\(Ref|^Ref\. ")
    )
    if reflectance is not None:  # It includes corrections that the ratio lacks.
        values = columns[reflectance] / (100 if "%" in headings[reflectance] else 1)
    elif target is not None and reference is not None:
        warn(f"{path} holds no reflectance, so target / reference is used.")
        with np.errstate(all="ignore"):
            values = columns[target] / columns[reference]
    else:
        values = columns[-1]
        warn(f"{path} holds no reflectance, so {headings[-1]!r} is used.")
    bands = common.bands_in_nm(path, options, columns[find("^Wvl") or 0], "nm")
    return common.make_library(path, [values], [""], (), *bands)


SED = Reader("Spectral Evolution SED", "library", _recognises, _read)
