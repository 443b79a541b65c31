"""The binary files of ASD's field spectrometers."""

import struct
from pathlib import Path

import numpy as np

from skhsi.io._libraries.common import Options, make_library, refuse_classes
from skhsi.io._problems import warn
from skhsi.io._recognition import Probe, Reader
from skhsi.library import SpectralLibrary

SIGNATURES = (b"ASD", *(b"as%d" % version for version in range(2, 10)))
# The kind of spectrum, its first wavelength and step, its number type and its length.
HEADER = struct.Struct("<186xB4xffB4xH278x")
# Whether a white reference was taken, two times, and the length of a description.
REFERENCE_HEADER = struct.Struct("<H16xH")
NUMBER_TYPES = ("<f4", "<i4", "<f8")
REFLECTANCE = 1
# Two spectra of 65,535 doubles and a description fit. The rest is calibration.
MAX_BYTES = 2**21


def _recognises(file: Probe) -> bool:
    return file.starts(*SIGNATURES) and b"\0" in file.head[: HEADER.size]


def _read(path: Path, options: Options) -> SpectralLibrary:
    refuse_classes(path, options)
    with path.open("rb") as file:
        data = file.read(MAX_BYTES)
    try:
        kind, first, step, type_code, n_bands = HEADER.unpack_from(data)
        target = np.frombuffer(data, NUMBER_TYPES[type_code], n_bands, HEADER.size)
        reference, is_first_version = None, data[:3] == b"ASD"
        if not is_first_version:
            start = HEADER.size + target.nbytes
            has_reference, length = REFERENCE_HEADER.unpack_from(data, start)
            start += REFERENCE_HEADER.size + length
            if has_reference:
                reference = np.frombuffer(data, target.dtype, n_bands, start)
    except (IndexError, ValueError, struct.error):
        raise ValueError(f"{path} is a truncated or damaged ASD file.") from None
    if not (n_bands and 0 < first < 1e5 and 0 < step < 1e3):
        raise ValueError(
            f"{path} is damaged: it claims {n_bands} bands, from {first:g} nm in steps "
            f"of {step:g}."
        )
    with np.errstate(all="ignore"):
        values = target.astype(float)
        if reference is not None:  # Even a "reflectance" file stores counts.
            values /= reference
    if reference is None and not (is_first_version and kind == REFLECTANCE):
        warn(f"{path} has no white reference, so its values are not reflectance.")
    wavelengths = first + step * np.arange(n_bands)
    return make_library(path, [values], [""], (), wavelengths)


ASD = Reader("ASD", "library", _recognises, _read)
