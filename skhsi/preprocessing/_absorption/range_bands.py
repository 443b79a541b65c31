"""How a sensor's bands sample one range of wavelengths."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import median_filter

from skhsi.utils.arrays import Array

MIN_BANDS = 3
# A step between bands is a gap if it is this many times the steps around it, and the
# bands count as one if it is as many times smaller.
UNEVENNESS = 4
# The spline is evaluated at this many points between two bands, from this many
# neighbouring bands, its taps.
N_POINTS, N_TAPS = 8, 8
# Noise is measured by this many differences of this order. If the bands give fewer than
# half as many, it is not measured.
N_DIFFERENCES, ORDER = 32, 4


@dataclass(frozen=True)
class RangeBands:
    """A range's bands, and the linear maps that are the same for every spectrum.

    ``columns`` are the input's bands in and around the range, by wavelength, and
    ``starts`` groups those that coincide. Of the groups, ``inside`` lie in the range,
    at ``centres``. ``differences`` maps the groups to values that are mostly noise,
    and ``spline_weights`` those inside to a smooth curve at the finer ``points``.
    """

    columns: Array
    starts: Array
    inside: slice
    centres: Array
    is_gap: Array
    differences: Array
    points: Array
    spline_weights: Array

    @classmethod
    def of(
        cls, wavelengths: Array, used: Array, low: float, high: float
    ) -> "RangeBands":
        """Find the bands marked ``used`` from ``low`` to ``high``; refuse too few."""
        order = np.flatnonzero(used)[np.argsort(wavelengths[used], kind="stable")]
        steps = np.diff(wavelengths[order])
        # Where spectrometers overlap, a spline through both would swing wildly.
        starts = np.flatnonzero([True, *(UNEVENNESS * steps > _usual(steps))])
        bounds = np.append(starts, len(order))
        centres = np.add.reduceat(wavelengths[order], starts) / np.diff(bounds)
        first, stop = int(np.sum(centres < low)), int(np.sum(centres <= high))
        if stop - first < MIN_BANDS:
            raise ValueError(
                f"The range {low:g} to {high:g} nm holds {stop - first} of the bands, "
                f"and an absorption needs {MIN_BANDS}. The data (n_features="
                f"{len(order)}) run from {centres[0]:g} to {centres[-1]:g} nm."
            )
        steps = np.diff(centres)
        is_gap = steps > UNEVENNESS * _usual(steps)
        # A short range is mostly absorption, so its noise is measured around it too.
        size = min(max(stop - first, N_DIFFERENCES + ORDER), len(centres))
        left = min(max((first + stop - size) // 2, 0), len(centres) - size)
        return cls(
            order[bounds[left] : bounds[left + size]],
            starts[left : left + size] - starts[left],
            slice(first - left, stop - left),
            centres[first:stop],
            is_gap[first : stop - 1],
            _differences(centres[left : left + size]),
            *_spline(centres[first:stop], is_gap[first : stop - 1]),
        )

    def uncovered(self, low: float, high: float) -> list[tuple[float, float]]:
        """Return the stretches of the range that have no band: gaps, and its ends."""
        edges, steps = np.r_[low, self.centres, high], np.diff(self.centres)
        are_far = np.diff(edges)[[0, -1]] > UNEVENNESS * steps[[0, -1]]
        found = np.flatnonzero([are_far[0], *self.is_gap, are_far[1]])
        return [(edges[step], edges[step + 1]) for step in found]

    def take(self, spectra: Array) -> Array:
        """Return the bands in and around the range, with coinciding ones averaged."""
        if (np.diff(self.columns) == 1).all():
            values = spectra[:, self.columns[0] : self.columns[-1] + 1]
        else:
            values = spectra.take(self.columns, axis=1)
        if len(self.starts) == len(self.columns):
            return values
        sizes = np.diff(self.starts, append=len(self.columns)).astype(values.dtype)
        return np.asarray(np.add.reduceat(values, self.starts, axis=1) / sizes)


def _usual(steps: Array) -> Array:
    return np.asarray(median_filter(steps, 7, mode="mirror"))


def _differences(centres: Array) -> Array:
    """Return divided differences as columns of unit norm. They are zero on a cubic."""
    n_possible = len(centres) - ORDER
    count = min(n_possible, N_DIFFERENCES) if 2 * n_possible >= N_DIFFERENCES else 0
    matrix = np.zeros((len(centres), count))
    for column, first in enumerate(np.linspace(0, n_possible - 1, count).round()):
        bands = int(first) + np.arange(ORDER + 1)
        distances = centres[bands, None] - centres[bands] + np.eye(ORDER + 1)
        weights = 1 / distances.prod(axis=1)
        matrix[bands, column] = weights / np.linalg.norm(weights)
    return matrix


def _spline(centres: Array, is_gap: Array) -> tuple[Array, Array]:
    """Return the points of the curve, and its ``(N_TAPS, points)`` weights there.

    Between bands ``i`` and ``i + 1``, the first tap is band ``i + 1 - N_TAPS // 2``.
    The curve is a cubic spline within each run of bands, and a line across a gap.
    """
    numbers, runs = np.arange(len(centres)), np.append(0, np.cumsum(is_gap))
    points = np.interp(
        numbers[:, None] + np.arange(N_POINTS) / N_POINTS, numbers, centres
    )
    weights = np.zeros((N_TAPS, *points.shape))
    weights[N_TAPS // 2 - 1, -1] = 1  # The curve ends on the last band.
    for step in numbers[:-1]:
        first = step + 1 - N_TAPS // 2
        bands = numbers[max(first, 0) : first + N_TAPS]
        bands = step + numbers[:2] if is_gap[step] else bands[runs[bands] == runs[step]]
        spline = CubicSpline(centres[bands], np.eye(len(bands)), bc_type="natural")
        weights[bands - first, step] = spline(points[step]).T
    return points.ravel(), weights.reshape(N_TAPS, -1)
