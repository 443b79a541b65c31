"""Division of spectra by their upper convex hulls."""

import numpy as np

from skhsi.utils.arrays import Array, kernel_input
from skhsi.utils.compiled import inline, kernel

# With this few points left, thinning them saves no time.
MIN_THINNED = 8


def remove_continuum(spectra: Array, wavelengths: Array) -> Array:
    """Divide each row by its upper hull over wavelengths that come in any order.

    NaN values take no part and stay NaN. Where the hull is not positive there is
    no absorption to measure, and the result is 1.
    """
    order = np.argsort(wavelengths, kind="stable")
    positions = wavelengths[order].astype(np.float64)
    result = np.empty(spectra.shape, spectra.dtype)
    rows = kernel_input(spectra)
    _divide_by_hulls(rows, positions, order.astype(np.uint64), result)
    return result


@kernel
def _divide_by_hulls(rows: Array, positions: Array, order: Array, out: Array) -> None:
    n_bands = len(order)
    values, hull = np.empty(n_bands), np.empty(n_bands)
    xs, ys, slopes = np.empty(n_bands), np.empty(n_bands), np.empty(n_bands)
    bands, kept = np.empty(n_bands, np.uint64), np.empty(n_bands, np.uint64)
    for row in range(len(rows)):
        count = np.uint64(0)
        for band in range(n_bands):
            value = np.float64(rows[row, order[band]])
            values[band], hull[band] = value, 0.0
            xs[count], ys[count], bands[count] = positions[band], value, band
            count += np.uint64(not np.isnan(value))
        count = _thin(xs, ys, bands, kept, count)
        count = _upper_hull(xs, ys, bands, slopes, count)

        # Interpolate each edge of the hull at the bands under it. The last edge also
        # takes any bands past its end: NaN ones, and repeats of its wavelength.
        start = np.uint64(0)
        for vertex in range(count):
            is_last = vertex + np.uint64(1) == count
            stop = np.uint64(n_bands) if is_last else bands[vertex] + np.uint64(1)
            x, y, slope = xs[vertex], ys[vertex], slopes[vertex]
            for filled in range(start, stop):
                hull[filled] = y - slope * (x - positions[filled])
            start = stop
        for band in range(n_bands):
            value, height = values[band], hull[band]
            is_flat = (value >= height) | ((height <= 0) & (value < height))
            values[band] = 1.0 if is_flat else value / height
        for band in range(n_bands):
            out[row, order[band]] = values[band]


@inline
def _thin(
    xs: Array, ys: Array, bands: Array, kept: Array, count: np.uint64
) -> np.uint64:
    """Drop points below their neighbours' chord, until a pass drops under an eighth.

    No such point can be on the hull. This test has no branches, whereas noise makes
    those of ``_upper_hull`` unpredictable, so it pays to run it first.
    """
    one = np.uint64(1)
    while count > MIN_THINNED:
        for i in range(one, count - one):
            rise = (ys[i] - ys[i - one]) * (xs[i + one] - xs[i - one])
            kept[i] = rise >= (ys[i + one] - ys[i - one]) * (xs[i] - xs[i - one])
        kept[count - one] = one
        before, count = count, one
        for i in range(one, before):
            xs[count], ys[count], bands[count] = xs[i], ys[i], bands[i]
            count += kept[i]
        if 8 * (before - count) < before:
            break
    return count


@inline
def _upper_hull(
    xs: Array, ys: Array, bands: Array, slopes: Array, count: np.uint64
) -> np.uint64:
    """Reduce the points to their upper hull in place, by Andrew's monotone chain."""
    top = -1
    for i in range(count):
        x, y = xs[i], ys[i]
        if top >= 0 and x == xs[top]:
            y = max(y, ys[top])
            top -= 1
        while top > 0 and y - ys[top] >= slopes[top] * (x - xs[top]):
            top -= 1
        top += 1
        xs[top], ys[top], bands[top] = x, y, bands[i]
        slopes[top] = (y - ys[top - 1]) / (x - xs[top - 1]) if top else 0.0
    return np.uint64(top + 1)
