"""The likelihood of spectra that are mixtures plus white noise, which scores unmixers.

``BlurredSimplex`` serves pixels that all mix one set of endmembers.
``fitted_log_likelihood`` serves models that fit each pixel in a way of its own.
"""

import math

import numpy as np
from scipy.special import gammaln, xlogy

from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.moments import Moments
from skhsi.utils.sampling import subsample

# Noise is never taken to be below this share of the data's power (about 100 dB).
NOISE_FLOOR = 1e-10
# Candidates for w, the extra mass on the simplex's faces. At 0 every pixel holds all
# the materials, and at 10 most hold one or two.
FACE_WEIGHTS = np.array([0.0, 0.1, 1.0, 10.0])
# The shares of those candidates are fitted on at most this many pixels.
MAX_FITTED_PIXELS = 4096


def noise_scale(discarded: Array, n_pixels: int, power: float) -> float:
    """Return the variance with which to judge residuals.

    ``discarded`` are the eigenvalues of the axes that the model leaves out. The result
    is their mean, plus whatever each has above the largest that white noise would give
    by chance. So it is the noise variance if the model is right, and on real scenes it
    also covers the variation that the model omits.
    """
    floor = NOISE_FLOOR * power or 1.0
    if not len(discarded):
        return floor
    white = discarded.mean()
    chance = white * (1 + np.sqrt(len(discarded) / n_pixels)) ** 2
    return float(max(white + np.maximum(discarded - chance, 0).sum(), floor))


def axis_variances(moments: Moments) -> Array:
    """Return the covariance's eigenvalues, largest first, and none below the floor."""
    floor = NOISE_FLOOR * np.trace(moments.second_moment) / len(moments.mean) or 1.0
    return np.maximum(np.linalg.eigvalsh(moments.covariance)[::-1], floor)


def gaussian_log_density(variances: Array) -> float:
    """Return the mean log-density of a Gaussian with these variances on its axes."""
    return float(-np.log(2 * np.pi * np.e * variances).sum() / 2)


def fitted_log_likelihood(spectra: Array, mixtures: Array, counts: Array) -> float:
    """Return the mean log-likelihood of spectra, each fitted by ``counts`` parameters.

    The noise's variance comes from generalised cross-validation: with k parameters on
    B bands, a squared error is divided by ``(1 − k/B)²``. As on a simplex, a pixel's
    density is also spread along k axes, here the spectra's first principal ones.
    """
    n_bands, moments = spectra.shape[1], Moments.of(spectra)
    counts = counts.clip(0, n_bands - 1)
    squares = (row_norms(spectra - mixtures) / (1 - counts / n_bands)) ** 2
    floor = NOISE_FLOOR * np.trace(moments.second_moment) or 1.0
    noise = max(squares.mean(), floor) / n_bands
    spreads = np.log(np.maximum(axis_variances(moments) / noise, 1)) / 2
    spread = np.append(0, spreads.cumsum())[counts].mean()
    return gaussian_log_density(np.full(n_bands, noise)) - float(spread)


def cone_vertices(spectra: Array, endmembers: Array) -> Array:
    """Return a simplex that stands in for the endmembers' cone.

    Its vertices are the origin and the endmembers, scaled up to the brightest spectrum.
    """
    brightest = AbundanceSolver(endmembers, "nonnegative")(spectra).sum(axis=1).max()
    return np.vstack([brightest * endmembers, np.zeros(endmembers.shape[1])])


class BlurredSimplex:
    """A density over spectra: abundances on a simplex, plus Gaussian noise.

    Abundances have the density ``∏ (1 + w δ(aᵢ))``, which is uniform but for extra mass
    on the faces, since most pixels lack most materials. The noise along and across the
    simplex is fitted to ``moments``.
    """

    def __init__(self, vertices: Array, moments: Moments) -> None:
        n_vertices, n_bands = vertices.shape
        self.centre = vertices.mean(axis=0)
        left, lengths, axes = np.linalg.svd(vertices - self.centre, full_matrices=False)
        self.rank = rank = min(n_vertices - 1, n_bands)
        self.axes = axes[:rank]
        along, self.across = _fit_noise(self.axes, self.centre, moments)
        # The approximation in _log_masses overrates a simplex that is thinner than the
        # noise. Such an axis is widened, which the noise would hide anyway.
        lengths = np.maximum(lengths[:rank], 0.4 * n_vertices * np.sqrt(along))
        self.to_barycentric = left[:, :rank].T / lengths[:, None]
        self.blur = along * self.to_barycentric.T @ self.to_barycentric
        self.log_size = np.log(lengths).sum() + np.log(n_vertices) / 2

    def log_densities(self, spectra: Array) -> Array:
        """Return each spectrum's log-density, under the likeliest mixture over w."""
        by_weight = self.log_densities_by_weight(spectra)
        peaks = by_weight.max(axis=0)
        densities = np.exp(by_weight - peaks)
        return peaks + np.log(_mixing_shares(densities) @ densities)

    def log_densities_by_weight(self, spectra: Array) -> Array:
        """Return a row of the spectra's log-densities for each face weight w."""
        size, centred = len(self.blur), spectra - self.centre
        inside = centred @ self.axes.T
        barycentric = inside @ self.to_barycentric + 1 / size
        densities = np.empty((len(FACE_WEIGHTS), len(spectra)))
        # The total volume of the faces on which k abundances are zero.
        k = np.arange(self.rank + 1)
        log_counts = gammaln(size + 1) - gammaln(k + 1) - gammaln(size - k + 1)
        log_faces = log_counts - gammaln(self.rank - k + 1)
        for density, weight in zip(densities, FACE_WEIGHTS / size, strict=True):
            _log_masses(barycentric, self.blur, weight, density)
            density -= np.logaddexp.reduce(log_faces + xlogy(k, weight))
        squares = row_norms(centred) ** 2 - row_norms(inside) ** 2
        n_across = len(self.centre) - self.rank
        across = squares / self.across + n_across * np.log(2 * np.pi * self.across)
        return densities - self.log_size - across / 2


def _mixing_shares(densities: Array) -> Array:
    """Fit the shares of fixed mixture components by expectation-maximisation."""
    drawn = subsample(densities.shape[1], MAX_FITTED_PIXELS)
    sample = np.ascontiguousarray(densities[:, drawn])
    shares = np.full(len(sample), 1 / len(sample))
    for _ in range(100):
        shares *= sample @ (1 / (shares @ sample)) / len(drawn)
    return np.maximum(shares, 1e-9)


def _fit_noise(axes: Array, centre: Array, moments: Moments) -> tuple[float, float]:
    """Return the variances along and across a simplex that has these axes."""
    offset = moments.mean - centre
    spread = moments.covariance + np.outer(offset, offset)
    power = np.trace(moments.second_moment) / len(centre)
    if len(axes) == len(centre):  # No band is left in which to measure the noise.
        return 1e-4 * np.trace(spread) / len(centre) or 1.0, power or 1.0
    spread -= axes.T @ (axes @ spread)
    spread -= spread @ axes.T @ axes
    outside = np.linalg.eigvalsh(spread)[len(axes) :]
    across = max(outside.mean(), NOISE_FLOOR * power or 1.0)
    return noise_scale(outside, moments.count, power), across


@kernel
def _log_masses(means: Array, covariance: Array, weight: float, out: Array) -> None:
    """Write the log of the expected ``∏ ([aᵢ > 0] + weight δ(aᵢ))`` for each Gaussian.

    The Gaussians have the rows of ``means`` and one covariance. The factors are applied
    in turn, first the face that cuts off the most, and each product is replaced by the
    Gaussian with its mean and covariance (assumed-density filtering).
    """
    size = len(covariance)
    mean, column = np.empty(size), np.empty(size)
    spread = np.empty((size, size))
    applied = np.empty(size, np.bool_)
    for row in range(len(means)):
        out[row] = 0.0
        for i in range(size):
            mean[i], applied[i] = means[row, i], covariance[i, i] <= 0
            for j in range(size):
                spread[i, j] = covariance[i, j]
        for _ in range(size):
            # A face that is over 8 deviations away cuts off nothing.
            z, face, deviation = 8.0, -1, 1.0
            for i in range(size):
                width = np.sqrt(max(spread[i, i], 1e-12 * covariance[i, i]))
                if not applied[i] and mean[i] < z * width:
                    z, face, deviation = mean[i] / width, i, width
            if face < 0:
                break
            applied[face] = True
            log_mass, shift, lost_variance = _apply_face(z, weight / deviation)
            out[row] += log_mass
            for i in range(size):
                column[i] = spread[face, i] / deviation
            for i in range(size):
                mean[i] += shift * column[i]
                for j in range(size):
                    spread[i, j] -= lost_variance * column[i] * column[j]


@inline
def _apply_face(z: float, weight: float) -> tuple[float, float, float]:
    """Return what ``_truncate`` does, with a point mass of this weight at zero."""
    log_mass, shift, lost_variance = _truncate(z)
    inside = 1 / (1 + weight * shift)  # The share of the mass that is off the face.
    variance = inside * (1 - lost_variance) + inside * (1 - inside) * (shift + z) ** 2
    return log_mass - math.log(inside), inside * shift - (1 - inside) * z, 1 - variance


@inline
def _truncate(z: float) -> tuple[float, float, float]:
    """Truncate N(z, 1) to positive values.

    Returns the log of the mass that is left, the rise of the mean and the fall of the
    variance.
    """
    log_density = -z * z / 2 - math.log(2 * math.pi) / 2
    if z < -25:  # erfc would soon underflow, and the asymptotic series is exact enough.
        shift = -z - 1 / z + 2 / z**3
        return log_density - math.log(shift), shift, 1 - 1 / z**2
    log_mass = math.log(math.erfc(-z / math.sqrt(2)) / 2)
    shift = math.exp(log_density - log_mass)
    return log_mass, shift, shift * (shift + z)
