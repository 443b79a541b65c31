"""Affine maps of spectra: group components, principal components and MNF."""

import numpy as np
from numpy.typing import DTypeLike

from skhsi._numerics.arrays import Array, fix_signs
from skhsi._numerics.moments import Moments, principal_axes

# Variances below this fraction of the largest are rounding, not a direction.
RANK_TOLERANCE = 1e-12


def project(rows: Array, mean: Array, axes: Array, offset: Array | float = 0) -> Array:
    """Return ``(rows - mean) @ axes.T + offset``, in the type of the rows."""
    scores = (rows - mean.astype(rows.dtype)) @ axes.T.astype(rows.dtype, copy=False)
    scores += offset
    return np.asarray(scores)


def extremes(rows: Array) -> Array:
    """Return the columns' negated minima and their maxima; ``np.maximum`` pools two."""
    return np.array([-rows.min(axis=0), rows.max(axis=0)], np.float64)


def rounding_variance(moments: Moments, dtype: DTypeLike) -> float:
    """Return a variance that rounding to ``dtype`` could give along any axis."""
    power = np.max(np.diag(moments.covariance) + moments.mean**2)
    return float(power * (4 * float(np.finfo(np.dtype(dtype)).eps)) ** 2)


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


def group_axes(covariance: Array, group_size: int) -> Array:
    """Return the first principal axis of each group of adjacent bands."""
    starts = range(0, len(covariance), group_size)
    axes = np.zeros((len(starts), len(covariance)))
    for axis, start in zip(axes, starts, strict=True):
        group = slice(start, start + group_size)
        axis[group] = principal_axes(covariance[group, group])[1][0]
    return axes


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
