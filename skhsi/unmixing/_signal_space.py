"""The few coordinates in which a scene's materials are sought, and their number."""

from dataclasses import dataclass

import numpy as np

from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.counting import noise_variances
from skhsi.utils.likelihood import NOISE_FLOOR
from skhsi.utils.moments import Moments, principal_axes

# A band counts for less once its noise passes this share of the largest misfit.
NOISY_BAND = 0.03
# An eigenvalue is signal if it is this many times what noise alone would reach.
SIGNAL = 2.0
# The least and the most axes, beyond the endmembers' own, in which misfit is seen.
SPARE_AXES = (3, 12)
# Seen from this many deviations away, a cloud's angles are nearly its distances.
HEIGHT = 20.0
# The share of an extrapolated spectrum that may be negative.
DEEPEST_CUT = 0.02
# An axis is a material's if it holds this share of the power after the first axis...
PROMINENT = 0.01
# ...or if it, or a later one, has this many times the power of the next.
CLIFF = 6.0


@dataclass(frozen=True)
class SignalSpace:
    """Coordinates in which every pixel is a non-negative mixture of the endmembers.

    Where brightness is constant, the coordinates are centred and led by a constant
    ``height``, so that the weights of such a mixture sum to one. Otherwise it is 0.
    ``noise`` is the variance along each axis, and ``is_exact`` tells that the
    endmembers' span leaves out nothing else.
    """

    scales: Array
    origin: Array
    axes: Array
    height: float
    noise: float
    is_exact: bool

    @classmethod
    def of(cls, moments: Moments, count: int) -> "SignalSpace":
        """Find the space of ``count`` endmembers."""
        power = moments.second_moment
        misfit = np.linalg.eigvalsh(power)[::-1][count:].max(initial=0)
        scales = _band_scales(moments, NOISY_BAND * misfit)
        squares = np.outer(scales, scales)
        values, axes = principal_axes(power / squares)
        noise, chance = _noise_level(values, count, moments.count)
        rank = np.count_nonzero(values > SIGNAL * chance)
        size = count + np.clip(rank + 2 - count, *SPARE_AXES)
        spreads, centred_axes = principal_axes(moments.covariance / squares)
        has_more = bool(spreads[count - 1] > SIGNAL * chance)
        if has_more and not moments.is_centred:
            return cls(scales, 0 * scales, axes[:size], 0.0, noise, bool(rank <= count))
        axes = centred_axes[: size - 1]
        height = HEIGHT * float(np.sqrt(spreads[: size - 1].sum())) or 1.0
        return cls(scales, moments.mean, axes, height, noise, not has_more)

    def points(self, spectra: Array) -> Array:
        """Return the spectra's coordinates."""
        axes = self.axes / self.scales
        points = spectra @ axes.T - axes @ self.origin
        return np.insert(points, 0, self.height, axis=1) if self.height else points

    def spectra(self, points: Array) -> Array:
        """Return the spectra at some coordinates."""
        if self.height:
            points = self.height * points[:, 1:] / points[:, :1]
        return self.origin + points @ self.axes * self.scales

    def physical(self, points: Array, spectra: Array) -> Array | None:
        """Return extrapolated points' spectra, cut off at zero or the data's lowest.

        Where materials vary, a deep cut shows that their variation was extrapolated,
        and the result is None.
        """
        found = self.spectra(points)
        cut = np.maximum(found, min(0, spectra.min()))
        is_deep = (row_norms(cut - found) > DEEPEST_CUT * row_norms(found)).any()
        return None if is_deep and not self.is_exact else cut

    def remainders(self, weights: Array, spectra: Array) -> Array:
        """Return what weighted means hold outside the space, less its noise."""
        means = weights.astype(spectra.dtype) @ spectra
        rest = means - self.spectra(self.points(means))
        found = row_norms(rest / self.scales) ** 2
        n_outside = len(self.scales) - len(self.axes)
        expected = self.noise * n_outside * row_norms(weights) ** 2
        kept = np.maximum(found - expected, 0) / np.where(found > 0, found, 1)
        return kept[:, None] * rest


def material_count(moments: Moments) -> int:
    """Count the materials, leaving out the many weak axes along which they vary.

    Such axes fade gradually, whereas exact mixtures end in a cliff, however weak.
    """
    power = moments.second_moment
    values = np.linalg.eigvalsh(power)[::-1]
    if moments.is_centred:  # The mean, whose axis would lead, has been taken off.
        least = max(PROMINENT * values.sum(), SIGNAL * values[-1])
        return 1 + (int(np.count_nonzero(values > least)) or len(values))
    scales = _band_scales(moments, NOISY_BAND * values[1:2].sum() * PROMINENT)
    values = principal_axes(power / np.outer(scales, scales))[0]
    noise, chance = _noise_level(values, 1, moments.count)
    signal = values[values > 1.1 * chance] - noise
    prominent = np.count_nonzero(signal > PROMINENT * signal[1:].sum())
    following = np.append(signal[1:], chance - noise)
    cliffs = np.flatnonzero(signal > CLIFF * following)
    return int(max(prominent, cliffs.max(initial=0) + 1))


def _band_scales(moments: Moments, least_variance: float) -> Array:
    power = moments.second_moment
    if moments.is_centred:  # Components do not predict one another, as bands do.
        return np.ones(len(power))
    floor = NOISE_FLOOR * np.trace(power) / len(power) or 1.0
    return np.sqrt(np.maximum(noise_variances(power), max(least_variance, floor)))


def _noise_level(values: Array, count: int, n_pixels: int) -> tuple[float, float]:
    """Return the noise variance, and the largest eigenvalue that it would give."""
    discarded = values[count : n_pixels - 1]
    floor = NOISE_FLOOR * values.mean() or 1.0
    noise = max(float(np.median(discarded)) if len(discarded) else 0.0, floor)
    return noise, noise * (1 + np.sqrt(len(values) / n_pixels)) ** 2
