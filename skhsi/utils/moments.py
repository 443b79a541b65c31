"""Means, covariances and principal axes, accumulated block by block in float64."""

from dataclasses import dataclass

import numpy as np

from skhsi.utils.arrays import Array, fix_signs, float_type, kernel_input
from skhsi.utils.compiled import kernel


@dataclass(frozen=True)
class Moments:
    """The count, mean and centred scatter matrix of some rows. ``+`` pools two."""

    count: int
    mean: Array
    scatter: Array

    @classmethod
    def of(cls, rows: Array) -> "Moments":
        """Measure one block of rows."""
        mean, centred = _centre(kernel_input(rows, float_type(rows.dtype)))
        return cls(len(rows), mean, centred.T @ centred)

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        step = other.mean - self.mean
        between = np.outer(step, step * (self.count * other.count / count))
        mean = self.mean + step * (other.count / count)
        return Moments(count, mean, self.scatter + other.scatter + between)

    @property
    def covariance(self) -> Array:
        """The covariance, normalised by the count."""
        return self.scatter / self.count

    @property
    def second_moment(self) -> Array:
        """The mean outer product of the uncentred rows."""
        return self.covariance + np.outer(self.mean, self.mean)

    @property
    def is_centred(self) -> bool:
        """Whether the mean is negligible, as it is for components but not for bands."""
        return bool(self.mean @ self.mean < 0.01 * np.trace(self.covariance))


@kernel
def _centre(rows: Array) -> tuple[Array, Array]:
    """Return the mean, and the rows less it, in float64."""
    mean, centred = np.zeros(rows.shape[1]), np.empty(rows.shape)
    for row in range(len(rows)):
        for band in range(len(mean)):
            mean[band] += rows[row, band]
    for band in range(len(mean)):
        mean[band] /= len(rows)
    for row in range(len(rows)):
        for band in range(len(mean)):
            centred[row, band] = rows[row, band] - mean[band]
    return mean, centred


def principal_axes(matrix: Array) -> tuple[Array, Array]:
    """Return a PSD matrix's eigenvalues, largest first, and its axes as rows."""
    values, vectors = np.linalg.eigh(matrix)
    axes = np.ascontiguousarray(fix_signs(vectors.T[::-1]))
    return np.maximum(values[::-1], 0), axes
