"""Division of spectra by their upper convex hulls."""

import numpy as np

from skhsi._numerics.arrays import Array, read_only
from skhsi._numerics.compiled import kernel


def remove_continuum(spectra: Array, wavelengths: Array) -> Array:
    """Divide each row by its upper hull over wavelengths that come in any order.

    NaN values take no part and stay NaN. Where the hull is not positive there is
    no absorption to measure, and the result is 1.
    """
    order = np.argsort(wavelengths, kind="stable")
    positions = wavelengths[order].astype(np.float64)
    result = np.empty(spectra.shape, spectra.dtype)
    rows = read_only(np.ascontiguousarray(spectra))
    _divide_by_hulls(rows, positions, order.astype(np.uint64), result)
    return result


@kernel
def _divide_by_hulls(rows: Array, positions: Array, order: Array, out: Array) -> None:
    n_bands = len(order)
    hull_x, hull_y = np.empty(n_bands), np.empty(n_bands)
    slopes = np.empty(n_bands)
    for row in range(len(rows)):
        # Andrew's monotone chain: a new point removes the vertices that it hides.
        top = -1
        for band in range(n_bands):
            x, y = positions[band], np.float64(rows[row, order[band]])
            if np.isnan(y):
                continue
            if top >= 0 and x == hull_x[top]:
                y = max(y, hull_y[top])
                top -= 1
            while top > 0 and y - hull_y[top] >= slopes[top] * (x - hull_x[top]):
                top -= 1
            top += 1
            hull_x[top], hull_y[top], slopes[top] = x, y, 0.0
            if top:
                slopes[top] = (y - hull_y[top - 1]) / (x - hull_x[top - 1])

        vertex = 0
        for band in range(n_bands):
            x, y = positions[band], np.float64(rows[row, order[band]])
            while vertex < top and hull_x[vertex] < x:
                vertex += 1
            hull = hull_y[vertex] - slopes[vertex] * (hull_x[vertex] - x)
            if not np.isnan(y):
                y = y / hull if hull > 0 and y < hull else 1.0
            out[row, order[band]] = y
