"""The USGS libraries: splib07's text files, and the MATLAB file of 1995."""

import re
from pathlib import Path

import numpy as np

from skhsi.io._images.matlab import load_matlab, matlab_shapes
from skhsi.io._libraries import common
from skhsi.io._libraries.columns import read_columns, read_lines
from skhsi.io._problems import warn
from skhsi.io._recognition import Probe, Reader
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import to_nanometres

#: The titles of the records that USGS stores among the spectra.
NOT_A_SPECTRUM = re.compile(
    r"(?i)\s*(error ?bars (to|for)\b|bandpass \(fwhm\)"
    r"|(wavelengths|wavenumbers?|resolution) .*(microns|cm\^?-1|\d ?ch\b))"
)
_TITLE = re.compile(r"\W*(?:splib|s)0\d\w* +Record=\s*\d+:(.*)")
_INSTRUMENT = re.compile(r"ASD(?:FR|HR|NG)|AVIRIS|BECK|NIC4")
# The MATLAB matrix starts with each band's wavelength, width and channel number.
N_LEADING_COLUMNS = 3


def record_title(file: Probe) -> str | None:
    """Return the title of a splib07 text file, or None for any other file."""
    match = _TITLE.match(file.head[:200].decode("latin-1").removeprefix("ï»¿"))
    return match and " ".join(match[1].split())


def _read_record(path: Path, options: common.Options) -> SpectralLibrary:
    common.refuse_classes(path, options)
    title, values = record_title(Probe(path)) or "", _values(path, options)
    if NOT_A_SPECTRUM.match(title):
        raise ValueError(f"{path} holds {title!r}, which is not a spectrum.")
    axes = _companions(path, options, "wavelengths")
    centres = next((axis for _, axis in axes if len(axis) == len(values)), None)
    model = own[0] if (own := _INSTRUMENT.search(title)) else None
    if centres is None and any(model and model[:3] in name for name, _ in axes):
        raise ValueError(
            f"{path} has {len(values)} values, but its instrument has another number "
            "of wavelengths. Is the file cut short?"
        )
    if centres is None:
        warn(
            f"{path} gives no wavelengths: keep splib07's file of {len(values)} "
            "wavelengths in its folder, or in the one above."
        )
    # ASD's three models share their wavelengths, but not their widths.
    fitting = (
        widths
        for name, widths in _companions(path, options, "bandpass")
        if len(widths) == len(values) and _INSTRUMENT.findall(name) in ([], [model])
    )
    widths = next(fitting, None)
    bands = to_nanometres(centres, widths, "um")
    return common.make_library(path, [values], [title], (), *bands)


def _values(path: Path, options: common.Options) -> Array:
    return np.asarray(read_columns(path, read_lines(path, options), 1, 1)[0])


def _companions(
    path: Path, options: common.Options, kind: str
) -> list[tuple[str, Array]]:
    """Return the titles and values of the nearby files of wavelengths, or of widths."""
    folders = (*path.absolute().parents[:2], *options.shared.get("folders", ()))
    for folder in folders:
        if (folder, kind) not in options.shared:
            files = sorted(f for f in folder.glob("*.txt") if kind in f.name.lower())
            titles = {file: record_title(Probe(file)) or "" for file in files}
            options.shared[folder, kind] = [
                (title, _values(file, options))
                for file, title in titles.items()
                if title.lower().startswith(kind)
            ]
    return [each for folder in folders for each in options.shared[folder, kind]]


def _is_matlab_library(file: Probe) -> bool:
    return file.starts(b"MATLAB") and "datalib" in matlab_shapes(file.path)


def _read_matlab(path: Path, options: common.Options) -> SpectralLibrary:
    common.refuse_classes(path, options)
    variables = load_matlab(path, ["datalib", "names"])
    columns, names = variables["datalib"].T, variables.get("names", np.array([], str))
    if names.dtype.kind in "iu":
        names = np.array(["".join(map(chr, codes)) for codes in names])
    names = np.array([" ".join(np.ravel(name)).strip() for name in names.ravel()])
    if not N_LEADING_COLUMNS < len(columns) == len(names):
        raise ValueError(
            f"{path} has {len(names)} names for the {len(columns)} columns of "
            "'datalib', which are wavelength, width, channel and then the spectra."
        )
    spectra, bands = np.s_[N_LEADING_COLUMNS:], to_nanometres(columns[0], columns[1])
    return common.make_library(path, columns[spectra], names[spectra], (), *bands)


SPLIB07 = Reader(
    "USGS splib07 text",
    "library",
    lambda file: record_title(file) is not None,
    _read_record,
)
MATLAB_LIBRARY = Reader("USGS MATLAB", "library", _is_matlab_library, _read_matlab)
