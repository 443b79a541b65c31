"""Simulated pixels of known cover."""

import numpy as np
from scipy.sparse import csr_array

from skhsi.utils.arrays import Array

MOST_PARTS = 4
# A pixel's log-brightness falls by an exponential draw with this mean, for shade, and
# moves by a normal draw with this deviation, for slopes and calibration.
SHADE, LIGHT = 0.2, 0.05
# Each misfit is scaled by a normal draw about one, with this deviation.
MISFIT_SPREAD = 0.6
# No class is drawn less often than this share of its equal part.
LEAST_SHARE = 1 / 8


def simulate_pixels(
    spectra: Array,
    codes: Array,
    misfits: Array,
    noise: float,
    count: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Return mixtures of the spectra, and each class's fraction times their light.

    Each gets one of ``misfits``, which are what the library fails to explain in real
    pixels. A regression on the mixtures thus learns to ignore the scene's noise, its
    bad bands, and the ways in which it differs from the library.
    """
    sizes = np.bincount(codes)
    shares = np.maximum(sizes / len(codes), LEAST_SHARE / len(sizes))
    odds = (shares / sizes)[codes]
    members = rng.choice(len(codes), (count, MOST_PARTS), p=odds / odds.sum())
    is_part = np.arange(MOST_PARTS) <= rng.integers(MOST_PARTS, size=(count, 1))
    amounts = rng.exponential(size=members.shape) * is_part
    light = np.exp(rng.normal(-rng.exponential(SHADE, count), LIGHT))
    amounts *= (light / amounts.sum(axis=1))[:, None]
    starts = np.arange(count + 1) * MOST_PARTS
    shape = count, len(codes)
    recipes = csr_array((amounts.ravel(), members.ravel(), starts), shape=shape)

    pixels = recipes @ spectra
    drawn = misfits[rng.integers(len(misfits), size=count)]
    pixels += drawn * rng.normal(1, MISFIT_SPREAD, (count, 1))
    pixels += rng.normal(0, noise, pixels.shape)
    return pixels, recipes @ np.eye(len(sizes))[codes]
