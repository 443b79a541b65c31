"""An opened image file, in the same terms whatever its format."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._images.header import Header
from skhsi.scene import Georeference, Storage
from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import to_nanometres

Color = tuple[int, int, int]

# Beyond this, or its inverse, scaled values would leave the range of float32.
MAX_SCALE = 1e20
PER_BAND_KEYS = ("wavelength", "fwhm", "bbl", "data gain values", "data offset values")


@dataclass(frozen=True)
class Request:
    """What the caller says of the image to open."""

    variable: str | None = None
    #: 3 for a cube, and 2 for a label map.
    ndim: int = 3


@dataclass
class Raster:
    """Raw values and what the file says of them. A value is ``raw * gain + offset``."""

    storage: Storage
    files: tuple[Path, ...]
    georeference: Georeference | None = None
    nodata: float | None = None
    gains: Array | None = None
    offsets: Array | None = None
    good_bands: Array | None = None
    wavelengths: Array | None = None
    fwhm: Array | None = None
    band_names: list[str] | None = None
    class_names: dict[int, str] = field(default_factory=dict)
    colors: dict[int, Color] = field(default_factory=dict)


def band_facts(header: Header, n_bands: int) -> dict[str, Any]:
    """Return the fields of a ``Raster`` that ENVI's keys give."""
    if n_bands == 1:  # Maps often keep the lists of the image that they came from.
        header = header.without_other_lengths(PER_BAND_KEYS, 1)
    wavelengths, fwhm, good, gains, offsets = (
        header.numbers(key, n_bands) for key in PER_BAND_KEYS
    )
    if "data reflectance gain values" in header:
        gains = header.numbers("data reflectance gain values", n_bands)
        offsets = header.numbers("data reflectance offset values", n_bands)
    gains = np.ones(n_bands) if gains is None else gains
    offsets = np.zeros(n_bands) if offsets is None else offsets
    factor = header.number("reflectance scale factor")
    with np.errstate(all="ignore"):
        # Some writers state one scale in both ways.
        if factor and not np.allclose(gains * factor, 1):
            gains, offsets = gains / factor, offsets / factor
    largest = np.abs([gains, offsets]).max(axis=1)
    if not (largest < MAX_SCALE).all() or largest[0] < 1 / MAX_SCALE:
        raise ValueError(
            f"{header.origin}: a gain of {largest[0]:g} with an offset of "
            f"{largest[1]:g} is not a usable scale."
        )
    wavelengths, fwhm = to_nanometres(
        wavelengths, fwhm, header.text("wavelength units")
    )
    return {
        "nodata": header.number("data ignore value"),
        "gains": gains,
        "offsets": offsets,
        "good_bands": None if good is None else good != 0,
        "wavelengths": wavelengths,
        "fwhm": fwhm,
        "band_names": header.names("band names", n_bands),
    }


def choose_variable(
    path: Path, variable: str | None, fitting: Collection[str], found: dict[str, Any]
) -> str:
    """Return the variable asked for or the only one that fits, or else list them."""
    if variable in fitting or (variable is None and len(fitting) == 1):
        return variable or next(iter(fitting))
    listing = ", ".join(f"{name} {found[name]}" for name in fitting or found)
    if not fitting:
        raise ValueError(f"{path} holds no such image. It has: {listing or 'nothing'}.")
    problem = f"has no image {variable!r}" if variable else "holds several images"
    raise ValueError(f"{path} {problem}. Choose with variable= among: {listing}.")
