"""What a scene's moments tell: its noise, and a quick count of its materials."""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.counting import noise_variances
from skhsi.utils.likelihood import NOISE_FLOOR
from skhsi.utils.moments import Moments, principal_axes

# A band counts for less once its noise passes this share of the largest misfit.
NOISY_BAND = 0.03
# Of centred features, an eigenvalue is signal if it is this many times the smallest.
SIGNAL = 2.0
# An axis is a material's if it holds this share of the power after the first axis...
PROMINENT = 0.01
# ...or if it, or a later one, has this many times the power of the next.
CLIFF = 6.0


def material_count(moments: Moments) -> int:
    """Count the materials, leaving out the many weak axes along which they vary.

    Such axes fade gradually, whereas exact mixtures end in a cliff, however weak.
    """
    power = moments.second_moment
    values = np.linalg.eigvalsh(power)[::-1]
    if moments.is_centred:  # The mean, whose axis would lead, has been taken off.
        least = max(PROMINENT * values.sum(), SIGNAL * values[-1])
        return 1 + (int(np.count_nonzero(values > least)) or len(values))
    scales = band_scales(moments, NOISY_BAND * values[1:2].sum() * PROMINENT)
    values = principal_axes(power / np.outer(scales, scales))[0]
    noise, largest_noise = noise_level(values, 1, moments.count)
    signal = values[values > 1.1 * largest_noise] - noise
    prominent = np.count_nonzero(signal > PROMINENT * signal[1:].sum())
    following = np.append(signal[1:], largest_noise - noise)
    cliffs = np.flatnonzero(signal > CLIFF * following)
    return int(max(prominent, cliffs.max(initial=0) + 1))


def band_scales(moments: Moments, least_variance: float) -> Array:
    """Return each band's noise deviation, and at least ``√least_variance``."""
    power = moments.second_moment
    if moments.is_centred:  # Components do not predict one another, as bands do.
        return np.ones(len(power))
    floor = NOISE_FLOOR * np.trace(power) / len(power) or 1.0
    return np.sqrt(np.maximum(noise_variances(power), max(least_variance, floor)))


def noise_level(values: Array, count: int, n_pixels: int) -> tuple[float, float]:
    """Return the noise variance, and the largest eigenvalue that noise would give.

    The first is the median of the eigenvalues past ``count``.
    """
    discarded = values[count : n_pixels - 1]
    floor = NOISE_FLOOR * values.mean() or 1.0
    noise = max(float(np.median(discarded)) if len(discarded) else 0.0, floor)
    return noise, noise * (1 + np.sqrt(len(values) / n_pixels)) ** 2
