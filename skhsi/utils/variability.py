"""The likelihood of endmembers in a scene whose materials vary.

Under white noise, a real scene's likelihood is ruled by how well the endmembers span
its variation, over hundreds of bands that repeat a few facts. That favours extreme
pixels. Here each fact counts once, and typical pixels of a material do best.
"""

import math

import numpy as np

from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.compiled import kernel
from skhsi.utils.likelihood import N_PROBED, NOISE_FLOOR, BlurredSimplex
from skhsi.utils.moments import Moments, principal_axes
from skhsi.utils.sampling import subsample

# The axes, beyond the simplex's own, along which materials are taken to vary.
N_SPARE_AXES = 3
# Chance keeps the measured whiteness of white noise above this.
WHITE = 0.9
# The degrees of freedom of Student's t, by which a material's pixels spread.
TAIL = 4.0
N_STEPS = 12
# Below this share of the mean brightness, a spectrum's shape is all noise.
DARKEST = 0.02


def log_likelihood(spectra: Array, endmembers: Array, free_brightness: bool) -> float:
    """Return the mean log-likelihood of float64 spectra that mix the endmembers.

    It blends two models: exact mixtures in white noise, and :func:`varying_materials`.
    The first counts as far as the spectra's noise is white, whatever the endmembers.
    """
    moments = Moments.of(spectra)
    vertices = _with_black(spectra, endmembers) if free_brightness else endmembers
    exact = BlurredSimplex(vertices, moments).log_densities(spectra).mean()
    weight = min(whiteness(moments, len(endmembers) - 1 + N_SPARE_AXES) / WHITE, 1) ** 2
    if weight == 1 or moments.is_centred:  # Centred features have no brightness.
        return float(exact)
    varying = varying_materials(spectra[subsample(len(spectra), N_PROBED)], endmembers)
    return float(weight * exact + (1 - weight) * varying)


def whiteness(moments: Moments, n_axes: int) -> float:
    """Return the share of the axes past the first few over which the variance spreads.

    It is their participation ratio ``(Σ λ)² / Σ λ²`` over their number: about 1 for
    white noise, and a few hundredths in a real scene.
    """
    floor = NOISE_FLOOR * np.trace(moments.second_moment) / len(moments.mean) or 1.0
    values = np.linalg.eigvalsh(moments.covariance)[::-1][n_axes:]
    n_free = moments.count - 1 - n_axes
    if min(len(values), n_free) < 2 or values.mean() < floor:
        return 1.0
    # Sampling alone adds 1 / n_free to the concentration.
    concentration = np.sum((values / values.sum()) ** 2) - 1 / n_free
    return float(1 / max(concentration * len(values), 1))


def varying_materials(spectra: Array, endmembers: Array) -> float:
    """Return the mean log-likelihood of spectra, each a brightness times a shape.

    On the shapes' leading axes, a pixel is either a mixture of the endmembers, or one
    material that varies about its endmember. The other axes are Gaussian, and the
    brightness is log-normal.
    """
    mean = spectra.mean(axis=0)
    to_brightness = mean / (mean @ mean)
    brightness = np.maximum(spectra @ to_brightness, DARKEST)
    shapes = spectra / brightness[:, None]
    moments = Moments.of(shapes)
    variances, axes = principal_axes(moments.covariance)
    variances = np.maximum(variances, NOISE_FLOOR * (mean @ mean) / len(mean))

    lengths = endmembers @ to_brightness
    is_lit = lengths >= min(DARKEST, lengths.max())  # Shade has no shape.
    materials = endmembers[is_lit] / np.maximum(lengths[is_lit, None], DARKEST)
    materials -= moments.mean
    n_axes = len(endmembers) - 1 + N_SPARE_AXES
    points = (shapes - moments.mean) @ axes[:n_axes].T
    vertices = materials @ axes[:n_axes].T
    mixed = BlurredSimplex(vertices, Moments.of(points)).log_densities(points)
    # What an endmember holds off these axes counts as distance too.
    squares = row_norms(points)[:, None] ** 2 + row_norms(materials) ** 2
    squares = np.maximum(squares - 2 * points @ vertices.T, 0)
    leading = _fit_materials(mixed, squares, n_axes, variances[n_axes] / 10)

    # Shapes lie in a plane, so their last axis is empty.
    trailing = _gaussian(variances[n_axes:-1], len(spectra))
    logs = np.log(brightness)
    scale = -np.log(2 * np.pi * np.e * max(logs.var(), NOISE_FLOOR) * (mean @ mean)) / 2
    return float(leading + trailing + scale - len(mean) * logs.mean())


def _with_black(spectra: Array, endmembers: Array) -> Array:
    """Return the vertices of the endmembers' cone, as far out as the spectra reach."""
    brightest = AbundanceSolver(endmembers, "nonnegative")(spectra).sum(axis=1).max()
    return np.vstack([brightest * endmembers, np.zeros(endmembers.shape[1])])


def _gaussian(variances: Array, n_pixels: int) -> float:
    """Return the mean log-density along axes with these variances, largest first.

    Those that chance could not tell apart are pooled, lest they overfit the pixels.
    """
    counts = np.arange(len(variances), 0, -1)
    means = np.cumsum(variances[::-1])[::-1] / counts
    first = np.argmax(variances <= means * (1 + np.sqrt(counts / n_pixels)) ** 2)
    pooled = np.append(variances[:first], np.full(counts[first], means[first]))
    return float(-np.log(2 * np.pi * np.e * pooled).sum() / 2)


@kernel
def _fit_materials(mixed: Array, squares: Array, n_axes: int, least: float) -> float:
    """Fit each material's share and spread, and return the mean log-likelihood.

    ``mixed`` holds the pixels' log-densities as mixtures, and ``squares`` their squared
    distances from each material. The steps are expectation-maximisation.
    """
    n_pixels, size = squares.shape
    power = (TAIL + n_axes) / 2
    constant = math.lgamma(power) - math.lgamma(TAIL / 2)
    members, scatter = np.zeros(size + 1), np.zeros(size)
    for row in range(n_pixels):  # To start, half of each pixel is its nearest material.
        nearest = np.argmin(squares[row])
        members[nearest] += 0.5
        scatter[nearest] += 0.5 * squares[row, nearest]
    members[size] = n_pixels / 2
    widths, levels, terms = np.empty(size), np.empty(size + 1), np.empty(size + 1)
    total = 0.0
    for _ in range(N_STEPS):
        for j in range(size + 1):
            levels[j] = math.log((members[j] + 1e-9) / n_pixels)
            if j < size:
                widths[j] = TAIL * max(scatter[j] / (members[j] + 1e-9) / n_axes, least)
                levels[j] += constant - n_axes / 2 * math.log(math.pi * widths[j])
                scatter[j] = 0.0
            members[j] = 0.0
        total = 0.0
        for row in range(n_pixels):
            peak = terms[size] = levels[size] + mixed[row]
            for j in range(size):
                terms[j] = levels[j] - power * math.log(1 + squares[row, j] / widths[j])
                peak = max(peak, terms[j])
            density = 0.0
            for j in range(size + 1):
                terms[j] = math.exp(terms[j] - peak)
                density += terms[j]
            total += peak + math.log(density)
            for j in range(size + 1):
                members[j] += terms[j] / density
            for j in range(size):
                weight = 2 * power / TAIL / (1 + squares[row, j] / widths[j])
                scatter[j] += terms[j] / density * weight * squares[row, j]
    return total / n_pixels
