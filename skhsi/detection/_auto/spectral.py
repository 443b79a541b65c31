"""What is taken from each spectrum alone: a few features, and its match to targets."""

import numpy as np

from skhsi.detection._background import centre, cosines, squared_distances
from skhsi.utils.arrays import Array
from skhsi.utils.components import RANK_TOLERANCE
from skhsi.utils.moments import Moments, principal_axes

# A band with over this many times the usual noise is scaled down to that.
NOISY = 3
# Differences between neighbours are taken to follow Student's t with this many degrees
# of freedom, so that the edges of objects barely count in their scatter.
DEGREES_OF_FREEDOM = 10
N_REWEIGHTINGS = 8
# Where neighbours are equal, they still differ by this share of the scene's variance.
MIN_LOCAL_VARIANCE = 1e-6


def leading_axes(moments: Moments, whitener: Array, count: int) -> tuple[Array, Array]:
    """Return principal axes that give unit variance, and their relative variances.

    Bands keep their own scale, since contrast is what makes an object stand out. But a
    band of mere noise would then take an axis, so such bands are scaled down first.
    """
    # A band's precision is 1 / the deviation that the other bands cannot predict.
    precisions = np.linalg.norm(whitener, axis=1)
    usual = np.median(precisions[precisions > 0])
    scales = np.minimum(NOISY * precisions / usual, 1)
    covariance = moments.scatter / (moments.count - 1) * np.outer(scales, scales)
    variances, axes = principal_axes(covariance)
    rank = np.count_nonzero(variances > RANK_TOLERANCE * variances[0])
    variances = variances[: min(count, whitener.shape[1], rank, moments.count // 2)]
    axes = axes[: len(variances)] * scales / np.sqrt(variances)[:, None]
    return axes, variances / variances[0]


def spectral_features(
    spectra: Array,
    mean: Array,
    whitener: Array,
    axes: Array,
    filters: Array,
    component_filters: Array,
    component_weight: float,
) -> Array:
    """Return the components, the length of what they leave out, and the matches.

    A match is a cosine in whitened space, scaled to about unit variance: in all bands,
    which tells materials apart, plus in the components, which forgives a target's
    spectrum its errors.
    """
    n_axes, rank = len(axes), whitener.shape[1]
    centred = centre(spectra, mean)
    products = centred @ np.vstack([axes, filters], dtype=centred.dtype).T
    components = products[:, :n_axes]
    whole = squared_distances(centred, whitener)
    kept = np.einsum("ij,ij->i", components, components)
    rest = np.sqrt(np.maximum(whole - kept, 0)) * (rank > n_axes)
    in_bands = cosines(products[:, n_axes:], whole) * rank**0.5
    in_components = cosines(components @ component_filters.T, kept) * n_axes**0.5
    matches = in_bands + component_weight * in_components
    return np.concatenate([components, rest[:, None], matches], axis=1, dtype="f4")


def local_metric(steps: Array) -> Array:
    """Return the matrix that whitens the usual differences between neighbours."""
    count, size = steps.shape
    weights = np.ones(count)
    # With too few neighbours to tell, they differ as any two pixels do.
    floor = np.eye(size) * (MIN_LOCAL_VARIANCE if count > 2 * size else 1)
    for _ in range(N_REWEIGHTINGS):
        scatter = (steps.T * weights) @ steps / max(weights.sum(), 1)
        metric = np.linalg.inv(np.linalg.cholesky(scatter + floor)).T
        weights = (DEGREES_OF_FREEDOM + size) / (
            DEGREES_OF_FREEDOM + np.sum((steps @ metric) ** 2, axis=1)
        )
    return metric
