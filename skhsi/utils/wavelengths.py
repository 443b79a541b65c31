"""Wavelengths in nanometres, whatever a file gives them in."""

import re

import numpy as np
from numpy.typing import ArrayLike

from skhsi.utils.arrays import Array

# Headers round their band centres; two sensors differ by far more.
WAVELENGTH_TOLERANCE_NM = 0.1
# An axis that passes this number, 3,162, could be in nm or in cm⁻¹.
AMBIGUOUS_FROM = 1e7**0.5

_NANOMETRES_PER_UNIT = {
    r"nm|nanomet(er|re)s?": 1.0,
    r"[uμ\ufffd]m|micromet(er|re)s?|microns?": 1e3,
    r"mm|millimet(er|re)s?": 1e6,
    r"cm|centimet(er|re)s?": 1e7,
    r"m|met(er|re)s?": 1e9,
    r"å|angstroms?": 0.1,
}
# Wavelength in nm is these constants divided by the wavenumber or frequency.
_RECIPROCAL_UNITS = {
    r".*(wave ?numbers?|cm ?(\^|\*\*)?[{(]?[-−⁻][1¹]|/ ?cm|inverse c).*": 1e7,
    r"ghz": 299_792_458.0,
    r"mhz": 299_792_458e3,
}
# A Raman shift is in cm⁻¹ too, but is measured from a laser line that no file gives.
_NOT_WAVELENGTHS = r".*(raman|shift).*|index|k?ev|m/z"
# From the ultraviolet to the thermal infrared. The same in µm cannot overlap it.
_OPTICAL_RANGE_NM = (150, 25_000)


def to_nanometres(
    wavelengths: ArrayLike | None, fwhm: ArrayLike | None = None, unit: str = ""
) -> tuple[Array | None, Array | None]:
    """Return band centres and widths in nm, or None for what stays unknown.

    Without a known unit, the range decides between nm and µm. So it does where
    the unit is one of those two but the values are plainly in the other.
    """
    if wavelengths is None:
        return None, None
    centres = np.asarray(wavelengths, float)
    widths = np.asarray(np.nan if fwhm is None else fwhm, float)
    unit = unit.strip().casefold()
    if not _is_positive(centres) or re.fullmatch(_NOT_WAVELENGTHS, unit):
        return None, None
    with np.errstate(over="ignore", invalid="ignore"):
        if constant := _look_up(unit, _RECIPROCAL_UNITS):
            centres, widths = constant / centres, constant * widths / centres / centres
        elif factor := _length_factor(centres, unit):
            centres, widths = np.round(centres * factor, 9), widths * factor
            if factor == 1e3 and _is_positive(widths) and (widths > centres).all():
                widths = widths / factor  # Centres in µm often come with widths in nm.
        else:
            return None, None
    if not _is_positive(centres):
        return None, None
    return centres, widths if _is_positive(widths) else None


def states_unit(unit: str) -> bool:
    """Return whether a text names a unit, rather than nothing or "Unknown"."""
    names = (*_NANOMETRES_PER_UNIT, *_RECIPROCAL_UNITS, _NOT_WAVELENGTHS)
    return any(re.fullmatch(name, unit.strip().casefold()) for name in names)


def _length_factor(centres: Array, unit: str) -> float | None:
    declared = _look_up(unit, _NANOMETRES_PER_UNIT)
    are_band_numbers = np.array_equal(centres, np.arange(len(centres)) + 1)
    if declared not in (None, 1.0, 1e3) or are_band_numbers:
        return declared
    low, high = _OPTICAL_RANGE_NM
    for factor in (1.0, 1e3):
        if low <= centres.min() * factor and centres.max() * factor <= high:
            return factor
    return declared


def _look_up(unit: str, table: dict[str, float]) -> float | None:
    return next((table[name] for name in table if re.fullmatch(name, unit)), None)


def _is_positive(values: Array) -> bool:
    return bool(values.size and np.isfinite(values).all() and (values > 0).all())


def same_wavelengths(first: Array, second: Array) -> bool:
    """Return whether two lists of band centres describe the same bands."""
    return first.shape == second.shape and np.allclose(
        first, second, rtol=0, atol=WAVELENGTH_TOLERANCE_NM
    )


def given_in_nanometres(
    wavelengths: Array, fwhm: Array | None = None
) -> tuple[Array, Array | None]:
    """Convert band centres and widths that a caller gave, if they are plainly in µm."""
    if not wavelengths.size or wavelengths.max() * 1e3 > _OPTICAL_RANGE_NM[1]:
        return wavelengths, fwhm
    centres, widths = to_nanometres(wavelengths, fwhm)
    return (wavelengths, fwhm) if centres is None else (centres, widths)


def limits_in_nanometres(limits: ArrayLike, centres: Array) -> Array:
    """Convert wavelengths that pick among bands, if they can only be meant in µm."""
    values = np.asarray(limits, float)
    largest = values[np.isfinite(values)].max(initial=0)
    in_micrometres = (
        largest * 1e3 <= _OPTICAL_RANGE_NM[1] and largest < centres.min() / 10
    )
    # Rounded, so that a limit on a band's very centre still takes it in.
    return np.round(values * 1e3, 9) if in_micrometres else values
