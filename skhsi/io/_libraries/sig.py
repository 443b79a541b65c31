"""The text files of Spectra Vista's field spectrometers."""

from pathlib import Path

from skhsi.io._libraries import common
from skhsi.io._libraries.columns import line_after, read_columns, read_lines
from skhsi.io._recognition import Probe, Reader
from skhsi.library import SpectralLibrary


def _recognises(file: Probe) -> bool:
    return b"Spectra Vista SIG Data" in file.head[:100]


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    common.refuse_classes(path, options)
    lines = read_lines(path, options)
    start = line_after(path, lines, "data=")
    wavelengths, _reference, _target, percent = read_columns(path, lines, start, 4)
    bands = common.bands_in_nm(path, options, wavelengths, "nm")
    return common.make_library(path, [percent / 100], [""], (), *bands)


SIG = Reader("Spectra Vista SIG", "library", _recognises, _read)
