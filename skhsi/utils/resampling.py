"""Spectra as another sensor would see them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array
from scipy.special import ndtr

from skhsi.utils.arrays import Array

FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))
RESPONSE_REACH_SIGMAS = 6
# One dropped band is bridged. A longer step is a gap, such as a water absorption.
GAP_WIDTHS = 2.5
# Published widths of one sensor differ by up to this factor.
SAME_WIDTH = 1.05
# A band centred on the last sample has half of its response measured.
MIN_COVERAGE = 0.45


def resample_spectra(
    spectra: Array,
    source: Array,
    source_fwhm: Array | None,
    target: Array,
    target_fwhm: Array | None,
    tolerance: float,
) -> Array:
    """Integrate each row, joined by straight lines, under Gaussian responses.

    A row is already blurred by its own bands, so only the remaining width,
    ``sqrt(target_fwhm² − source_fwhm²)``, is applied. An unknown width is taken to
    be the bands' spacing. Centres within ``tolerance`` count as equal. The result
    is NaN wherever the row has no measurement to draw on.
    """
    order = np.argsort(source, kind="stable")
    source, spectra = source[order], spectra[:, order]
    source_step, target_step = band_spacing(source), band_spacing(target)
    source_width = source_step if source_fwhm is None else source_fwhm[order]
    target_width = target_step if target_fwhm is None else target_fwhm

    nearest = nearest_centres(source, target)
    on_sample = np.abs(source[nearest] - target) <= tolerance
    if source_fwhm is None or target_fwhm is None:
        # Without both widths, a band with the same centre and about the same spacing
        # is taken for the same band, unless it is over three times as wide.
        alike = target_step <= 1.5 * source_step[nearest]
        alike &= target_width <= 3 * source_width[nearest]
        # Where detectors overlap the spacing misleads, so the majority decides.
        alike |= np.count_nonzero(alike & on_sample) > 0.75 * on_sample.sum()
    else:
        alike = target_width <= SAME_WIDTH * source_width[nearest]
    copied = on_sample & alike

    result = np.full((len(spectra), len(target)), np.nan)
    if len(source) > 1 and not copied.all():
        excess = np.maximum(target_width**2 - source_width[nearest] ** 2, 0)
        sigma = np.maximum(np.sqrt(excess) / FWHM_PER_SIGMA, 1e-6 * tolerance)
        centres = np.where(on_sample, target.clip(source[0], source[-1]), target)
        measured = np.isfinite(spectra)
        # A segment joins two adjacent samples if both are measured, with no gap.
        joined = measured[:, :-1] & measured[:, 1:] & ~find_gaps(source, source_width)
        result = _average_segments(spectra, joined, source, centres, sigma)

        segment = np.searchsorted(source, target) - 1
        within = (segment >= 0) & (segment < len(source) - 1)
        within = within & joined[:, segment.clip(0, len(source) - 2)]
        result[~np.where(on_sample, measured[:, nearest], within)] = np.nan
    result[:, copied] = spectra[:, nearest[copied]]
    return result


def nearest_centres(centres: Array, wavelengths: Array) -> Array:
    """Return, for each wavelength, the position of the nearest of sorted centres."""
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, wavelengths)


def find_gaps(centres: Array, widths: Array | float) -> Array:
    """Return which steps between sorted centres are too long to interpolate across."""
    longest = GAP_WIDTHS * np.maximum(band_spacing(centres), widths)
    return np.diff(centres) > np.maximum(longest[:-1], longest[1:])


def band_spacing(wavelengths: Array) -> Array:
    """Return the usual step near each band, unmoved by gaps and detector overlaps."""
    centres, position = np.unique(wavelengths, return_inverse=True)
    if len(centres) < 2:
        return np.zeros(len(wavelengths))
    nearby = sliding_window_view(np.pad(np.diff(centres), 5, mode="reflect"), 11)
    steps = np.quantile(nearby, 0.6, axis=1, method="nearest")
    return steps[np.minimum(position, len(steps) - 1)]


def _average_segments(
    spectra: Array, joined: Array, source: Array, centres: Array, sigma: Array
) -> Array:
    """Return each row's mean under Gaussian responses, over its ``joined`` segments.

    A straight segment's integral against a Gaussian has a closed form, which is a
    weight for each of its two ends. A sparse matrix holds the weights of the segments
    within reach of each centre.
    """
    reach = RESPONSE_REACH_SIGMAS * sigma
    first = np.maximum(np.searchsorted(source, centres - reach) - 1, 0)
    stop = np.minimum(np.searchsorted(source, centres + reach), len(source) - 1)
    counts = np.maximum(stop - first, 0)
    starts = np.concatenate([[0], counts.cumsum()])
    band = np.repeat(np.arange(len(centres)), counts)
    segment = np.arange(starts[-1]) + (first - starts[:-1])[band]

    low = (source[segment] - centres[band]) / sigma[band]
    high = (source[segment + 1] - centres[band]) / sigma[band]
    mass = ndtr(high) - ndtr(low)
    moment = (np.exp(-(low**2) / 2) - np.exp(-(high**2) / 2)) / np.sqrt(2 * np.pi)
    upper_share = (moment - low * mass) / np.where(high > low, high - low, 1)

    def weigh(weights: Array, values: Array) -> Array:
        shape = (len(centres), len(source) - 1)
        matrix = csr_array((weights, segment, starts), shape=shape)
        return (matrix @ np.where(joined, values, 0).T).T

    total = weigh(mass - upper_share, spectra[:, :-1])
    total += weigh(upper_share, spectra[:, 1:])
    coverage = weigh(mass, np.ones(1))
    return total / np.where(coverage >= MIN_COVERAGE, coverage, np.nan)
