"""Finding the deepest absorption of each spectrum in a range.

Indices in the inner loops are unsigned, which spares Numba's test for negative ones.
"""

from collections.abc import Sequence

import numpy as np

from skhsi.preprocessing._absorption.range_bands import N_POINTS, N_TAPS, RangeBands
from skhsi.utils.arrays import Array
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.continuum import remove_continuum

QUANTITIES = ("position", "depth", "width")
# The median of a normal variable's size, in standard deviations.
NORMAL_MEDIAN = 0.6745
# Among n bands, noise alone dips up to about 2 √(2 ln n) deviations below its own
# hull. The margin is wider, since the deviation is itself an estimate.
NOISE_MARGIN = 2.75
# The position is a mean over this share of the depth, since noise moves one point.
BOTTOM_SHARE = 0.1
ONE = np.uint64(1)


def measure(spectra: Array, ranges: Sequence[RangeBands], min_depth: float) -> Array:
    """Return the ``QUANTITIES`` of each range in turn, as columns."""
    shape = (len(ranges), len(spectra), len(QUANTITIES))
    tables = np.full(shape, np.nan, spectra.dtype)
    for bands, table in zip(ranges, tables, strict=True):
        around = bands.take(spectra)
        inside = np.ascontiguousarray(around[:, bands.inside])
        _measure_rows(
            inside,
            remove_continuum(inside, bands.centres),
            _noise_samples(around, bands.differences.astype(spectra.dtype)),
            bands.points,
            bands.is_gap,
            bands.spline_weights,
            min_depth,
            table,
        )
    return np.hstack(list(tables))


def _noise_samples(spectra: Array, differences: Array) -> Array:
    samples = spectra @ differences
    if np.isnan(samples[:, :1]).any():  # A library's missing value spoils only a few.
        samples = np.nan_to_num(spectra) @ differences
    return np.asarray(samples)


@kernel
def _measure_rows(
    spectra: Array,
    ratios: Array,
    noise: Array,
    points: Array,
    is_gap: Array,
    weights: Array,
    min_depth: float,
    out: Array,
) -> None:
    n_bands = spectra.shape[1]
    margin = NOISE_MARGIN * np.sqrt(2 * np.log(n_bands)) / NORMAL_MEDIAN
    depths, curve = np.zeros(n_bands), np.zeros(len(points))
    repeated = np.zeros((n_bands + N_TAPS) * N_POINTS)
    for row in range(len(spectra)):
        deepest, total, total_ratio = 0.0, 0.0, 0.0
        # The hull meets the first and last bands, whose depths stay 0.
        for band in range(ONE, np.uint64(n_bands - 1)):
            depths[band] = 1.0 - ratios[row, band]
            deepest = depths[band] if depths[band] > deepest else deepest
            total += spectra[row, band]
            total_ratio += ratios[row, band]
        ends = spectra[row, 0] + spectra[row, -1]
        hull = abs((total + ends) / (total_ratio + 2))  # NaN if a value is missing.
        # The noise is too large if its median is over the limit, that is, if more
        # than half of its samples are. Counting them needs no sort.
        limit, n_over = deepest * hull / margin, 0
        for sample in range(noise.shape[1]):
            n_over += abs(noise[row, sample]) > limit
        if not (deepest > min_depth and limit > 0 and 2 * n_over <= noise.shape[1]):
            continue
        peak = _interpolate(depths, deepest / 2, weights, repeated, curve)
        step = peak // N_POINTS
        if is_gap[step] or (peak == step * N_POINTS and is_gap[step - 1]):
            continue  # The true bottom may lie anywhere in the gap.
        out[row, 0], out[row, 2] = _position_and_width(curve, points, np.uint64(peak))
        out[row, 1] = curve[peak]


@inline
def _interpolate(
    depths: Array, least: float, weights: Array, repeated: Array, curve: Array
) -> int:
    """Fill in the curve around the bands this deep, and return its highest point."""
    first, last = len(depths), 0
    for band in range(len(depths)):
        is_deep = depths[band] >= least
        first = min(first, band - 1 if is_deep else first)
        last = max(last, band + 1 if is_deep else last)
        # With a copy for each point, the sum below runs over consecutive memory.
        for copy in range(N_POINTS):
            repeated[np.uint64((band + N_TAPS // 2 - 1) * N_POINTS + copy)] = depths[
                band
            ]
    start, stop = np.uint64(first * N_POINTS), np.uint64((last + 1) * N_POINTS)
    for point in range(start, stop):
        value = 0.0
        for tap in range(N_TAPS):
            value += weights[tap, point] * repeated[point + np.uint64(tap * N_POINTS)]
        curve[point] = value
    peak, height = first * N_POINTS, 0.0
    for point in range(first * N_POINTS, last * N_POINTS):
        value = curve[np.uint64(point)]
        peak, height = (point, value) if value > height else (peak, height)
    return peak


@inline
def _position_and_width(
    curve: Array, points: Array, peak: np.uint64
) -> tuple[float, float]:
    """Return the centroid of a peak's top, and its width at half its height."""
    half, left, right = curve[peak] / 2, peak, peak
    while curve[left] >= half:
        left -= ONE
    while curve[right] >= half:
        right += ONE
    level, mass, moment = curve[peak] * (1 - BOTTOM_SHARE), 0.0, 0.0
    for point in range(left + ONE, right):
        spacing = points[point + ONE] - points[point - ONE]
        weight = max(curve[point] - level, 0.0) * spacing
        mass += weight
        moment += weight * points[point]
    start = _crossing(curve, points, left, half)
    return moment / mass, _crossing(curve, points, right - ONE, half) - start


@inline
def _crossing(curve: Array, points: Array, before: np.uint64, level: float) -> float:
    share = (level - curve[before]) / (curve[before + ONE] - curve[before])
    return float(points[before] + share * (points[before + ONE] - points[before]))
