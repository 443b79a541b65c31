"""Telling whether two sets of spectra are in the same unit."""

import numpy as np

from skhsi.utils.arrays import Array

# Snow is about 30 times as bright as clear water, and units differ by 100 or more.
EVIDENT_RATIO = 40
# No mixture is this much brighter than its brightest materials.
MIXTURE_RATIO = 10
# Rows with no scene may be any one corner of it, such as its shadows.
BATCH_RATIO = 1000
MAX_REFLECTANCE = 2


class UnitsError(ValueError):
    """Spectra are evidently in other units than a model or its endmembers.

    Attributes
    ----------
    factor : float
        What the model's units must be multiplied by to give those of the spectra.
    """

    def __init__(self, message: str, factor: float = np.nan) -> None:
        super().__init__(message)
        self.factor = factor


def levels(spectra: Array) -> Array:
    """Return each spectrum's high values, whatever a few wild bands hold."""
    rank = (spectra.shape[1] - 1) * 9 // 10
    return np.partition(np.abs(spectra), rank, axis=1)[:, rank]


def brightness(spectra: Array) -> float:
    """Return the level of the brighter spectra, or 0 if there are none."""
    ranked = np.sort(levels(spectra))
    return float(ranked[len(ranked) * 19 // 20]) if len(ranked) else 0.0


def full_reflectance(level: float) -> float:
    """Return the power of 100 that stands for a reflectance of one, at this level."""
    return 100 ** np.ceil(np.log10(level / MAX_REFLECTANCE) / 2) if level > 0 else 1.0


def unit_factor(found: float, known: float, *, is_scene: bool, mixes: bool) -> float:
    """Return the factor between two levels if their units evidently differ, else 1.

    ``is_scene`` says that ``found`` describes a whole scene, and ``mixes`` that it
    describes mixtures of the spectra behind ``known``.
    """
    if min(found, known) <= 0:
        return 1.0
    ratio, steps = found / known, full_reflectance(found) / full_reflectance(known)
    is_too_bright = steps > 1 and ratio > MIXTURE_RATIO
    is_too_dark = (
        1 / 100 < found <= MAX_REFLECTANCE < known and ratio < 1 / MIXTURE_RATIO
    )
    if mixes and (is_too_bright or (is_scene and is_too_dark)):
        return float(steps)
    if is_scene:
        differs = not 1 / EVIDENT_RATIO < ratio < EVIDENT_RATIO
    else:
        looks_fractional = 1 / 100 < found <= MAX_REFLECTANCE
        differs = ratio > BATCH_RATIO or (looks_fractional and ratio < 1 / BATCH_RATIO)
    digits = np.log10(ratio)
    # Powers of 100 are far commoner than the powers of ten between them.
    step = 1 if abs(digits - np.round(digits)) < 0.1 else 2
    return float(10 ** (step * np.round(digits / step))) if differs else 1.0
