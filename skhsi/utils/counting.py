"""Estimates of the number of endmembers, from the data's moments."""

import numpy as np
from scipy.special import ndtri

from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments, principal_axes

# Power below this share of the mean band power is rounding, even in float32.
RIDGE = 1e-11


def noise_variances(matrix: Array) -> Array:
    """Return the variance left in each band after regression on all the others."""
    return 1 / np.diag(_ridge_inverse(matrix))


def hysime_count(moments: Moments) -> int:
    """Count endmembers by HySime (Bioucas-Dias and Nascimento, 2008).

    Each band's noise is its residual from a regression on the others. The count is that
    of the signal's eigenvectors along which the data have over twice the noise's power.
    """
    power = moments.second_moment
    n_bands = len(power)
    inverse = _ridge_inverse(power)
    to_noise = inverse / np.diag(inverse)
    to_signal = np.eye(n_bands) - to_noise
    _, axes = principal_axes(to_signal.T @ power @ to_signal)
    # Two corrections matter when there are few pixels for each band. The regression
    # overfits, so its residuals are too small by 1 - ratio. And the largest eigenvalue
    # of pure noise is (1 + √ratio)² times its variance (Marchenko-Pastur).
    ratio = n_bands / moments.count
    noise = 1 / np.diag(inverse) / max(1 - ratio, 1 / moments.count)
    margin = max(2.0, 1.1 * (1 + np.sqrt(ratio)) ** 2)
    data_power = np.einsum("ij,ij->i", axes @ power, axes)
    return int((data_power > margin * (axes**2 @ noise)).sum())


def hfc_count(moments: Moments, false_alarm_rate: float, whiten: bool) -> int:
    """Count endmembers by the test of Harsanyi, Farrand and Chang.

    The count is that of the eigenvalues of the correlation matrix that exceed those of
    the covariance by more than chance would give. ``whiten`` first divides each band by
    the deviation of its noise.
    """
    power, covariance = moments.second_moment, moments.covariance
    if whiten:
        deviations = np.sqrt(noise_variances(covariance))
        scale = np.outer(deviations, deviations)
        power, covariance = power / scale, covariance / scale
    uncentred, centred = np.linalg.eigvalsh(power), np.linalg.eigvalsh(covariance)
    spread = np.sqrt(2 * (uncentred**2 + centred**2) / moments.count)
    threshold = -ndtri(false_alarm_rate) * spread + 1e-13 * uncentred[-1]
    return int((uncentred - centred > threshold).sum())


def _ridge_inverse(matrix: Array) -> Array:
    ridge = RIDGE * np.trace(matrix) / len(matrix) or 1.0
    values, axes = principal_axes(matrix)
    return (axes.T / (values + ridge)) @ axes
