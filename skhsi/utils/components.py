"""Affine maps of spectra: principal components and MNF."""

import numpy as np
from numpy.typing import DTypeLike

from skhsi.utils.arrays import Array, fix_signs, float_type, kernel_input
from skhsi.utils.compiled import kernel
from skhsi.utils.moments import Moments, principal_axes
from skhsi.utils.projection import project

# Variances below this fraction of the largest are rounding, not a direction.
RANK_TOLERANCE = 1e-12
# The relative error of a mean of many rows in float64.
SUMMING_ERROR = 1e-12


def affine_scores(
    rows: Array, mean: Array, axes: Array, offset: Array | float = 0
) -> Array:
    """Return ``(rows - mean) @ axes.T + offset``, in the type of the rows.

    It works in float64, because whitening would magnify float32's rounding.
    """
    scores = project(rows, axes)
    scores += offset - axes @ mean
    return scores.astype(rows.dtype, copy=False)


def column_bounds(rows: Array) -> Array:
    """Return the columns' negated minima and their maxima; ``np.maximum`` pools two."""
    bounds = np.full((2, rows.shape[1]), -np.inf)
    _widen(kernel_input(rows), bounds)
    return bounds


@kernel
def _widen(rows: Array, bounds: Array) -> None:
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            value, below, above = (
                rows[row, column],
                bounds[0, column],
                bounds[1, column],
            )
            bounds[0, column] = -value if -value > below else below
            bounds[1, column] = value if value > above else above


def rounding_variance(moments: Moments, dtype: DTypeLike) -> float:
    """Return a variance that rounding to ``dtype`` could give along any axis."""
    power = np.max(np.diag(moments.covariance) + moments.mean**2)
    error = max(4 * float(np.finfo(float_type(dtype)).eps), SUMMING_ERROR)
    return float(power * error**2)


def ranked_axes(moments: Moments, dtype: DTypeLike) -> tuple[Array, Array]:
    """Return the variances and axes along which the rows really vary.

    Identical rows get one axis, of variance zero.
    """
    variances, axes = principal_axes(moments.covariance)
    floor = max(RANK_TOLERANCE * variances[0], rounding_variance(moments, dtype))
    variances = np.where(variances > floor, variances, 0)
    rank = max(1, np.count_nonzero(variances))
    return variances[:rank], axes[:rank]


def whitened(variances: Array, axes: Array) -> Array:
    """Scale axes to give unit variance. An axis of no variance gives zeros."""
    return np.asarray(
        axes / np.sqrt(np.where(variances > 0, variances, np.inf))[:, None]
    )


def unexplained_covariance(moments: Moments) -> Array:
    """Return, on a diagonal, each band's variance that the others cannot predict."""
    deviations = np.sqrt(np.diag(moments.covariance))
    units = np.where(deviations > 0, deviations, 1)
    correlation = moments.covariance / np.outer(units, units)
    ridge = 100 * RANK_TOLERANCE * np.eye(len(units))
    return np.diag(deviations**2 / np.diag(np.linalg.inv(correlation + ridge)))


def noise_fraction_axes(
    moments: Moments, noise: Array, dtype: DTypeLike
) -> tuple[Array, Array]:
    """Return the ratios of total to noise variance, largest first, and their axes.

    The axes give unit noise variance. The data's covariance is whitened first,
    because it has the rank that matters: the noise may be zero along an axis.
    """
    sphere = whitened(*ranked_axes(moments, dtype))
    fractions, rotation = np.linalg.eigh(sphere @ noise @ sphere.T)
    ratios = 1 / np.maximum(fractions, RANK_TOLERANCE)
    return ratios, fix_signs(rotation.T @ sphere) * np.sqrt(ratios)[:, None]
