"""First principal components of groups of adjacent bands.

Only covariances within a group are needed. They lie near the diagonal, so summing just
those diagonals takes far less work than the full matrix that BLAS would form.
"""

import numpy as np

from skhsi.utils.arrays import Array, kernel_input
from skhsi.utils.compiled import kernel
from skhsi.utils.moments import principal_axes


def group_axes(covariance: Array, group_size: int) -> Array:
    """Return each group's first principal axis, from its block of the covariance."""
    starts = range(0, len(covariance), group_size)
    axes = np.zeros((len(starts), len(covariance)))
    for axis, start in zip(axes, starts, strict=True):
        group = slice(start, start + group_size)
        axis[group] = principal_axes(covariance[group, group])[1][0]
    return axes


def lagged_sums(rows: Array, origin: Array, group_size: int) -> Array:
    """Return the sums that give the covariance's first ``group_size`` diagonals.

    With ``x = rows - origin``, entry ``[lag, band]`` is the sum over the rows of
    ``x[band] x[band + lag]``, and the last row is the sum of ``x``. An origin among the
    data avoids cancellation when the mean is taken out later.
    """
    sums = np.zeros((group_size + 1, rows.shape[1]))
    _add_lagged(kernel_input(rows), kernel_input(origin, np.float64), sums)
    return sums


def banded_covariance(sums: Array, count: int) -> tuple[Array, Array]:
    """Return ``mean - origin`` and the covariance, from ``count`` rows' lagged sums."""
    *products, shift = sums / count
    covariance = np.zeros((len(shift), len(shift)))
    for lag, product in enumerate(products):
        bands = np.arange(len(shift) - lag)
        values = product[bands] - shift[bands] * shift[bands + lag]
        covariance[bands, bands + lag] = covariance[bands + lag, bands] = values
    return shift, covariance


def group_scores(
    rows: Array, mean: Array, weights: Array, offset: Array, group_size: int
) -> Array:
    """Return each group's sum of ``(rows - mean) * weights``, plus its offset."""
    scores = np.empty((len(rows), len(offset)))
    rows, mean, weights, offset = map(kernel_input, (rows, mean, weights, offset))
    _score(rows, mean, weights, offset, group_size, scores)
    return scores


@kernel
def _add_lagged(rows: Array, origin: Array, sums: Array) -> None:
    n_rows, n_bands = rows.shape
    # Four rows at a time share each load and store of a sum.
    four = np.empty((4, n_bands))
    for start in range(0, n_rows, 4):
        for i in range(4):
            row, present = min(start + i, n_rows - 1), start + i < n_rows
            for band in range(n_bands):
                four[i, band] = (rows[row, band] - origin[band]) * present
                sums[-1, band] += four[i, band]
        for lag in range(len(sums) - 1):
            for a in range(np.uint64(n_bands - lag)):
                b = a + np.uint64(lag)
                sums[lag, a] += (
                    four[0, a] * four[0, b]
                    + four[1, a] * four[1, b]
                    + four[2, a] * four[2, b]
                    + four[3, a] * four[3, b]
                )


@kernel
def _score(
    rows: Array, mean: Array, weights: Array, offset: Array, size: int, scores: Array
) -> None:
    terms = np.zeros(len(offset) * size)
    for row in range(len(rows)):
        for band in range(len(mean)):
            terms[band] = (rows[row, band] - mean[band]) * weights[band]
        for group in range(len(offset)):
            scores[row, group] = offset[group]
        for member in range(size):
            for group in range(len(offset)):
                scores[row, group] += terms[np.uint64(group * size + member)]
