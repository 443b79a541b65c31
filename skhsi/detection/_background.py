"""Whitening a background, whose covariance may be singular."""

import numpy as np
from numpy.typing import DTypeLike

from skhsi.utils.arrays import Array
from skhsi.utils.components import RANK_TOLERANCE, SUMMING_ERROR
from skhsi.utils.moments import Moments, principal_axes

# A triangular product is done in panels this wide, each of which skips its zeros.
PANEL = 40


def whitening(
    moments: Moments, dtype: DTypeLike, used: Array | bool = True, centred: bool = True
) -> Array:
    """Return the lower-triangular ``(n_bands, rank)`` W with ``W @ W.T = inverse(C)``.

    C is the covariance or, unless ``centred``, the second moment. Bands that are not
    ``used`` have no say, nor have bands and directions in which only rounding varies.
    With no more pixels than bands, the small variances are underestimated or 0, so all
    are raised to the median of those that are not 0.
    """
    count, error = moments.count, max(2 * float(np.finfo(dtype).eps), SUMMING_ERROR)
    rounding = error**2 * np.diag(moments.second_moment)
    varies = used & (np.diag(moments.covariance) > rounding)
    if not varies.any():
        raise ValueError(
            f"A background needs pixels that differ, but got {count} sample(s) of one "
            "spectrum."
        )
    matrix = moments.scatter / (count - 1) if centred else moments.second_moment
    scales = np.sqrt(np.diag(matrix)[varies])
    variances, axes = principal_axes(
        matrix[varies][:, varies] / np.outer(scales, scales)
    )
    axes /= scales
    if count <= varies.sum():
        variances = np.maximum(variances, variances[(count - 1) // 2])
    kept = variances > RANK_TOLERANCE * variances[0] + axes**2 @ rounding[varies]
    kept[0] = True
    scaled_axes = np.zeros((kept.sum(), len(varies)))
    scaled_axes[:, varies] = axes[kept] / np.sqrt(variances[kept, None])
    return np.array(np.linalg.qr(scaled_axes, mode="r")).T.copy()


def centre(spectra: Array, mean: Array) -> Array:
    """Subtract the mean in the spectra's own type, in which products are then safe."""
    return np.asarray(spectra - mean.astype(spectra.dtype))


def squared_distances(centred: Array, whitener: Array) -> Array:
    """Return the squared Mahalanobis distances, in the type of the spectra."""
    total = np.zeros(len(centred), centred.dtype)
    for start in range(0, whitener.shape[1], PANEL):
        panel = whitener[start:, start : start + PANEL].astype(centred.dtype)
        white = centred[:, start:] @ panel
        total += np.einsum("ij,ij->i", white, white)
    return total


def matched_filters(offsets: Array, whitener: Array) -> tuple[Array, Array]:
    """Return a filter for each target's offset from the background, and its distance.

    A filter, which is a row, gives the background a variance of 1, and gives its target
    that distance.
    """
    white = np.nan_to_num(offsets) @ whitener
    distances = np.linalg.norm(white, axis=1)
    if not distances.all():
        raise ValueError(
            f"Row {distances.argmin()} of targets does not differ from the background "
            "in any band in which the pixels vary, so nothing can tell them apart."
        )
    return white @ whitener.T / distances[:, None], distances


def cosines(projections: Array, squared_lengths: Array) -> Array:
    """Return the cosines of vectors to some unit axes, which are 0 with no length."""
    lengths = np.sqrt(np.where(squared_lengths > 0, squared_lengths, np.inf))
    return np.clip(projections / lengths[:, None], -1, 1)
