"""The likelihood of endmembers in a scene whose materials vary.

In a real scene, what the endmembers leave unexplained is correlated across hundreds of
bands. A model of white noise counts it once in every band, and so favours the extreme
pixels that span it best. Here it counts once on each principal axis, and a material's
typical pixels do best.
"""

import math

import numpy as np

from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.compiled import kernel
from skhsi.utils.likelihood import (
    NOISE_FLOOR,
    BlurredSimplex,
    axis_variances,
    gaussian_log_density,
)
from skhsi.utils.moments import Moments, principal_axes

# The axes, beyond the simplex's own, along which materials are taken to vary.
N_SPARE_AXES = 3
# Residuals count as white noise from this whiteness. Sampling keeps it short of 1.
WHITE = 0.9
# A fit is near the best up to this ratio of their squared errors.
NEAR_BEST = 3.0
# The degrees of freedom of the Student's t distribution of a material's pixels.
T_DEGREES = 4.0
N_EM_STEPS = 12
N_DRAWN = 2048
# No pixel, such as a glint, counts for more than this many ordinary ones.
MAX_LEVERAGE = 30
# Below this share of the mean brightness, a spectrum's shape is all noise.
DARKEST = 0.02


def log_likelihood(spectra: Array, endmembers: Array) -> float:
    """Return the mean log-likelihood of float64 spectra that mix the endmembers.

    If the residuals are white, it is that of exact mixtures in white noise. If not, it
    moves toward a second value. That one caps the first at the likelihood of a fit near
    the best that so many endmembers could reach, and adds ``_shape_gain`` to decide
    among such fits.
    """
    moments, count = Moments.of(spectra), len(endmembers)
    exact = BlurredSimplex(endmembers, moments).log_densities(spectra).mean()
    variances = axis_variances(moments)
    n_axes = count - 1 + N_SPARE_AXES
    white = whiteness(variances[n_axes:], len(spectra) - 1 - n_axes)
    if white >= WHITE or moments.is_centred:  # Centred features have no brightness.
        return float(exact)
    variances[count - 1 :] = NEAR_BEST * variances[count - 1 :].mean()
    gain = _shape_gain(_drawn_by_leverage(spectra, moments, n_axes), endmembers, n_axes)
    varying = min(exact, gaussian_log_density(variances)) + gain
    return float(varying + (white / WHITE) ** 2 * (exact - varying))


def whiteness(variances: Array, n_free: int) -> float:
    """Return how evenly the variance is spread over some axes, from 0 to 1.

    It is the participation ratio ``(Σ λ)² / Σ λ²`` over their number: about 1 for
    white noise, and under a third for what a real scene's leading axes leave.
    ``n_free`` is the degrees of freedom with which the variances were estimated.
    """
    if min(len(variances), n_free) < 2:
        return 1.0
    # Sampling alone adds one over the degrees of freedom to the concentration.
    concentration = np.sum((variances / variances.sum()) ** 2) - 1 / n_free
    return float(1 / max(concentration * len(variances), 1))


def _drawn_by_leverage(spectra: Array, moments: Moments, n_axes: int) -> Array:
    """Redraw the spectra in proportion to their leverage on the leading axes.

    Each axis then counts alike, so that a small material is not lost in a large one.
    """
    variances, axes = (part[:n_axes] for part in principal_axes(moments.covariance))
    points = spectra @ axes.T - axes @ moments.mean
    leverage = (points**2 / (variances + NOISE_FLOOR * variances[0])).mean(axis=1)
    totals = np.minimum(leverage, MAX_LEVERAGE).cumsum()
    n_drawn = min(N_DRAWN, 4 * len(spectra))
    marks = (np.arange(n_drawn) + 0.5) / n_drawn * totals[-1]
    return spectra[np.searchsorted(totals, marks)]


def _shape_gain(spectra: Array, endmembers: Array, n_axes: int) -> float:
    """Return the log-likelihood per pixel of the spectra's shapes, less a Gaussian's.

    A shape is a spectrum divided by its brightness. On the shapes' leading axes, a
    pixel is either a mixture of the endmembers, or a pure pixel that is scattered about
    one of them.
    """
    mean = spectra.mean(axis=0)
    to_brightness = mean / (mean @ mean)
    shapes = spectra / np.maximum(spectra @ to_brightness, DARKEST)[:, None]
    moments = Moments.of(shapes)
    variances, axes = principal_axes(moments.covariance)
    variances = np.maximum(variances, NOISE_FLOOR * (mean @ mean) / len(mean))
    brightness = endmembers @ to_brightness
    is_lit = brightness >= min(DARKEST, brightness.max())  # Shade has no shape.
    materials = endmembers[is_lit] / np.maximum(brightness[is_lit, None], DARKEST)
    materials -= moments.mean

    points = shapes @ axes[:n_axes].T - axes[:n_axes] @ moments.mean
    vertices = materials @ axes[:n_axes].T
    mixed = BlurredSimplex(vertices, Moments.of(points)).log_densities(points)
    # What an endmember holds off these axes counts as distance too.
    squares = row_norms(points)[:, None] ** 2 + row_norms(materials) ** 2
    squares = np.maximum(squares - 2 * points @ vertices.T, 0)
    fitted = _fit_materials(mixed, squares, n_axes, variances[n_axes] / 10)
    return float(fitted - gaussian_log_density(variances[:n_axes]))


@kernel
def _fit_materials(
    mixed: Array, squares: Array, n_axes: int, min_variance: float
) -> float:
    """Fit each material's share and spread, and return the mean log-likelihood.

    ``mixed`` holds the pixels' log-densities as mixtures, and ``squares`` their squared
    distances from each material. Expectation-maximisation fits a Student's t component
    for each material, and the share of one last component for the mixtures.
    """
    n_pixels, size = squares.shape
    power = (T_DEGREES + n_axes) / 2
    constant = math.lgamma(power) - math.lgamma(T_DEGREES / 2)
    members, scatter = np.zeros(size + 1), np.zeros(size)
    for row in range(n_pixels):  # To start, half of each pixel is its nearest material.
        nearest = np.argmin(squares[row])
        members[nearest] += 0.5
        scatter[nearest] += 0.5 * squares[row, nearest]
    members[size] = n_pixels / 2
    widths, log_weights, terms = np.empty(size), np.empty(size + 1), np.empty(size + 1)
    total = 0.0
    for _ in range(N_EM_STEPS):
        for j in range(size + 1):
            log_weights[j] = math.log((members[j] + 1e-9) / n_pixels)
            if j < size:
                variance = scatter[j] / (members[j] + 1e-9) / n_axes
                widths[j] = T_DEGREES * max(variance, min_variance)
                log_weights[j] += constant - n_axes / 2 * math.log(math.pi * widths[j])
                scatter[j] = 0.0
            members[j] = 0.0
        total = 0.0
        for row in range(n_pixels):
            peak = terms[size] = log_weights[size] + mixed[row]
            for j in range(size):
                falloff = power * math.log(1 + squares[row, j] / widths[j])
                terms[j] = log_weights[j] - falloff
                peak = max(peak, terms[j])
            density = 0.0
            for j in range(size + 1):
                terms[j] = math.exp(terms[j] - peak)
                density += terms[j]
            total += peak + math.log(density)
            for j in range(size + 1):
                members[j] += terms[j] / density
            for j in range(size):
                weight = 2 * power / T_DEGREES / (1 + squares[row, j] / widths[j])
                scatter[j] += terms[j] / density * weight * squares[row, j]
    return total / n_pixels
