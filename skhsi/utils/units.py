"""Telling whether two sets of spectra are in the same unit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.sampling import subsample

# Units are judged on a sample of this many spectra, in this many of their bands.
N_SPECTRA, N_BANDS = 128, 32
# With fewer bands, rows are more likely features than spectra, and have no one unit.
MIN_BANDS = 4
# Snow is about 30 times as bright as clear water, and units differ by 100 or more.
EVIDENT_RATIO = 40
# No mixture is this much brighter than its brightest materials.
MIXTURE_RATIO = 10
# Rows with no scene may be any one corner of it, such as its shadows.
BATCH_RATIO = 1000
MAX_REFLECTANCE = 2
# A smaller ratio than EVIDENT_RATIO may be a darker landscape. It is taken for a unit
# if a factor of ten brings the spectra this near to known ones, and this much nearer.
NEAR, NEARER = 0.2, 3


class UnitsError(ValueError):
    """Spectra are evidently in other units than a model or its endmembers.

    Attributes
    ----------
    factor : float
        What the model's units must be multiplied by to give those of the spectra.

    See Also
    --------
    skhsi.library.SpectralLibrary.scaled : Converts a library.
    """

    def __init__(self, message: str, factor: float = np.nan) -> None:
        super().__init__(message)
        self.factor = factor


@dataclass(frozen=True)
class Units:
    """A small sample of the spectra whose units a model works in.

    ``name`` is what they are called if the user supplied them, and is empty if they
    are training data. ``mixes`` says that the model's data are mixtures of them.
    """

    sample: Array
    bands: Array
    name: str
    mixes: bool

    @classmethod
    def of(
        cls, spectra: Array, used: Array | None = None, name: str = "", *, mixes: bool
    ) -> "Units":
        """Sample some spectra, in the bands that ``used`` marks."""
        bands = np.arange(spectra.shape[1]) if used is None else np.flatnonzero(used)
        bands = bands[:: math.ceil(len(bands) / N_BANDS)]
        rows = subsample(len(spectra), N_SPECTRA)
        return cls(np.nan_to_num(spectra[:, bands][rows]), bands, name, mixes)

    @property
    def are_fractions(self) -> bool:
        """Whether the sample could be reflectance from 0 to 1."""
        return brightness(self.sample) <= MAX_REFLECTANCE

    def check(self, spectra: Array, user: str, *, is_whole: bool) -> None:
        """Refuse spectra that are evidently in other units.

        ``is_whole`` says that they stand for a whole scene, rather than any one batch.
        """
        spectra = np.nan_to_num(spectra[:, self.bands])
        found, known = brightness(spectra), brightness(self.sample)
        if min(found, known) <= 0:
            return
        factor = _evident_factor(found, known, is_whole, self.mixes)
        # Targets need not resemble their scene, as training data and endmembers do.
        if is_whole and (self.mixes or not self.name):
            factor *= self._tenfold(spectra / factor, found / known / factor)
        if factor == 1:
            return
        problem = f"{user} was fitted on values of about {known:.3g}"
        remedy = f"multiply the data by {1 / factor:g}, or fit again"
        if self.name:
            problem = f"the {self.name} about {known:.3g}"
            remedy = (
                f"multiply the {self.name} by {factor:g}, as "
                f"library.scaled({factor:g}) does"
            )
        raise UnitsError(
            f"The data reach about {found:.3g}, but {problem}. Their units evidently "
            f"differ: {remedy}.",
            factor,
        )

    def _tenfold(self, spectra: Array, ratio: float) -> float:
        """Return 10 or 0.1 if the spectra are the sample's times that, or else 1."""
        step = 10.0 ** np.round(np.log10(ratio))
        if step not in (10, 0.1) or len(self.bands) < MIN_BANDS:
            return 1.0
        as_given, converted = (_distance(spectra / f, self.sample) for f in (1, step))
        return float(step) if converted < min(NEAR, as_given / NEARER) else 1.0


def check_one_unit(samples: Sequence[Array]) -> None:
    """Refuse images that are evidently in different units, given a sample of each."""
    levels = np.array([brightness(sample) or np.nan for sample in samples])
    if np.isnan(levels).all():
        return
    high, low = int(np.nanargmax(levels)), int(np.nanargmin(levels))
    ratio, bright = levels[high] / levels[low], Units.of(samples[high], mixes=False)
    differs = ratio > BATCH_RATIO
    if EVIDENT_RATIO < ratio <= BATCH_RATIO:
        # A white panel and a black sample may differ this much, but both are flat.
        flat = np.broadcast_to(bright.sample.mean(axis=1)[:, None], bright.sample.shape)
        converted = samples[low][:, bright.bands] * 10 ** np.round(np.log10(ratio))
        to_dark, to_flat = (_distance(s, bright.sample) for s in (converted, flat))
        differs = to_dark < NEAR / 2 < to_flat
    if differs:
        raise UnitsError(
            f"Image {high} reaches about {levels[high]:.3g}, but image {low} about "
            f"{levels[low]:.3g}. Their units evidently differ: rescale one of them."
        )


def brightness(spectra: Array) -> float:
    """Return the level of the brighter spectra, or 0 if there are none."""
    # Quantiles, so that a few wild bands or pixels have no say.
    band = (spectra.shape[1] - 1) * 9 // 10
    levels = np.sort(np.partition(np.abs(spectra), band, axis=1)[:, band])
    return float(levels[len(levels) * 19 // 20]) if len(levels) else 0.0


def _distance(spectra: Array, sample: Array) -> float:
    """Return the spectra's median relative distance from their nearest in a sample."""
    gaps = np.abs(spectra[:, None] - sample).sum(axis=2)
    sizes = np.maximum(np.abs(spectra)[:, None], np.abs(sample)).sum(axis=2)
    return float(np.median((gaps / np.where(sizes > 0, sizes, 1)).min(axis=1)))


def _evident_factor(found: float, known: float, is_whole: bool, mixes: bool) -> float:
    """Return the factor between two levels that no landscape explains, or else 1."""
    ratio = found / known
    # Dark rows this size are more likely reflectance from 0 to 1 than a deep shadow.
    looks_fractional = 1 / 100 < found <= MAX_REFLECTANCE
    if mixes:
        steps = _full_reflectance(found) / _full_reflectance(known)
        is_too_bright = steps > 1 and ratio > MIXTURE_RATIO
        is_too_dark = known > MAX_REFLECTANCE and ratio < 1 / MIXTURE_RATIO
        if is_too_bright or (is_whole and looks_fractional and is_too_dark):
            return steps
    if is_whole:
        differs = not 1 / EVIDENT_RATIO < ratio < EVIDENT_RATIO
    else:
        differs = ratio > BATCH_RATIO or (looks_fractional and ratio < 1 / BATCH_RATIO)
    digits = np.log10(ratio)
    # Powers of 100 are far commoner than the powers of ten between them.
    step = 1 if abs(digits - np.round(digits)) < 0.1 else 2
    return float(10 ** (step * np.round(digits / step))) if differs else 1.0


def _full_reflectance(level: float) -> float:
    """Return the power of 100 that stands for a reflectance of one, at this level."""
    return float(100 ** np.ceil(np.log10(level / MAX_REFLECTANCE) / 2))
