"""The likelihood of spectra under a uniform simplex blurred by Gaussian noise."""

import math

import numpy as np

from skhsi._numerics.arrays import Array
from skhsi._numerics.compiled import inline, kernel
from skhsi._numerics.moments import Moments
from skhsi._numerics.projection import project

# Noise is never taken to be below this share of the data's power (about 100 dB).
NOISE_FLOOR = 1e-10


def noise_scale(discarded: Array, n_pixels: int, power: float) -> float:
    """Return the variance with which to judge misfit, from discarded eigenvalues.

    It is the largest of them, less what chance adds to the largest. For white noise
    that is the noise variance; on real scenes it also covers what the model omits.
    """
    floor = NOISE_FLOOR * power or 1.0
    if not len(discarded):
        return floor
    chance = (1 + np.sqrt(len(discarded) / n_pixels)) ** 2
    return float(max(discarded.max() / chance, discarded.mean(), floor))


class BlurredSimplex:
    """A density over spectra, with its two noise variances fitted to ``moments``."""

    def __init__(self, vertices: Array, moments: Moments) -> None:
        n_vertices, n_bands = vertices.shape
        self.centre = vertices.mean(axis=0)
        left, lengths, axes = np.linalg.svd(vertices - self.centre)
        rank = min(n_vertices - 1, n_bands)
        self.axes, normals = axes[:rank], axes[rank:]
        offset = moments.mean - self.centre
        spread = moments.covariance + np.outer(offset, offset)
        outside = np.linalg.eigvalsh(normals @ spread @ normals.T)
        power = np.trace(moments.second_moment) / n_bands
        variance = noise_scale(outside, moments.count, power)
        if not len(outside):  # No band is left to measure the noise in.
            variance = max(variance, 1e-4 * np.trace(spread) / n_bands)
        across = max(outside.mean() if len(outside) else 0, NOISE_FLOOR * variance)
        across = max(across, NOISE_FLOOR * power)
        # A side far thinner than the noise is as good as flat.
        lengths = np.maximum(lengths[:rank], 1e-3 * np.sqrt(variance))
        self.to_barycentric = left[:, :rank].T / lengths[:, None]
        self.blur = variance * self.to_barycentric.T @ self.to_barycentric
        log_volume = (
            np.log(lengths).sum() + np.log(n_vertices) / 2 - math.lgamma(rank + 1)
        )
        log_outside = outside.sum() / across + len(outside) * np.log(2 * np.pi * across)
        self.constant = float(-log_volume - log_outside / 2)

    def total_log_likelihood(self, spectra: Array) -> float:
        """Return a block's share of the log-likelihood of the rows in ``moments``."""
        inside = project(spectra, self.axes) - self.axes @ self.centre
        barycentric = inside @ self.to_barycentric + 1 / len(self.blur)
        return _log_mass_inside(barycentric, self.blur) + len(spectra) * self.constant


@kernel
def _log_mass_inside(means: Array, covariance: Array) -> float:
    """Sum, over Gaussians, the log-probability that every coordinate is positive.

    Each constraint is applied in turn, the most violated first, and the truncated
    Gaussian is replaced by one with its mean and covariance (Mendell and Elston).
    """
    size = len(covariance)
    mean, column = np.empty(size), np.empty(size)
    spread = np.empty((size, size))
    applied = np.empty(size, np.bool_)
    total = 0.0
    for row in range(len(means)):
        for i in range(size):
            mean[i], applied[i] = means[row, i], covariance[i, i] <= 0
            for j in range(size):
                spread[i, j] = covariance[i, j]
        for _ in range(size):
            z, side, deviation = 8.0, -1, 1.0  # Beyond 8 deviations nothing is cut.
            for i in range(size):
                width = np.sqrt(max(spread[i, i], 1e-12 * covariance[i, i]))
                if not applied[i] and mean[i] < z * width:
                    z, side, deviation = mean[i] / width, i, width
            if side < 0:
                break
            applied[side] = True
            log_mass, pull, shrink = _truncate(z)
            total += log_mass
            for i in range(size):
                column[i] = spread[side, i] / deviation
            for i in range(size):
                mean[i] += pull * column[i]
                for j in range(size):
                    spread[i, j] -= shrink * column[i] * column[j]
    return total


@inline
def _truncate(z: float) -> tuple[float, float, float]:
    """Cut N(z, 1) at zero: the log of what is left, its shift and its lost variance."""
    log_density = -z * z / 2 - math.log(2 * math.pi) / 2
    if z < -25:  # erfc would soon underflow, and the asymptotic series is exact enough.
        pull = -z - 1 / z + 2 / z**3
        return log_density - math.log(pull), pull, 1 - 1 / z**2
    log_mass = math.log(math.erfc(-z / math.sqrt(2)) / 2)
    pull = math.exp(log_density - log_mass)
    return log_mass, pull, pull * (pull + z)
