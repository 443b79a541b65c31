"""Smoothing of class maps along the edges of a one-band guide.

Maps are ``(n_maps, rows, cols)``. They and the guide hold zeros where the mask is
False, and those pixels take no part.
"""

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

# Bounds the weight of an edge along which the guide is flat.
FLAT_EDGE = 1e-4


def guided_filter(
    maps: Array, guide: Array, mask: Array, radius: int, eps: float
) -> Array:
    """Fit each map by a line in the guide in every window, and average the lines."""

    def box(image: Array) -> Array:
        return uniform_filter(image, 2 * radius + 1, mode="constant")

    weights = mask / np.where(mask, box(mask.astype(float)), 1)

    def mean(image: Array) -> Array:
        return box(image) * weights

    guide_mean = mean(guide)
    spread = np.maximum(mean(guide * guide) - guide_mean**2, 0) + eps

    def smooth(which: slice) -> Array:
        image = maps[which.start]
        image_mean = mean(image)
        slope = (mean(guide * image) - guide_mean * image_mean) / spread
        return mean(slope) * guide + mean(image_mean - slope * guide_mean)

    return np.array(run_blocks(smooth, len(maps), 1))


def weighted_least_squares(
    maps: Array, guide: Array, mask: Array, lam: float, exponent: float
) -> Array:
    """Minimise ``Σ (u − map)² + lam Σ w (Δu)²``, with one factorisation for all maps.

    The second sum is over adjacent pixels, and ``w = 1 / (|Δguide|^exponent + 1e-4)``.
    """
    size = np.count_nonzero(mask)
    nodes = np.zeros(mask.shape, np.int32)
    nodes[mask] = own = np.arange(size, dtype=np.int32)
    down, across = mask[:-1] & mask[1:], mask[:, :-1] & mask[:, 1:]
    first = np.concatenate([nodes[:-1][down], nodes[:, :-1][across]])
    second = np.concatenate([nodes[1:][down], nodes[:, 1:][across]])
    levels = guide[mask]
    weights = lam / (np.abs(levels[first] - levels[second]) ** exponent + FLAT_EDGE)
    degrees = np.bincount(first, weights, size) + np.bincount(second, weights, size)
    entries = np.concatenate([1 + degrees, -weights, -weights])
    places = np.concatenate([own, first, second]), np.concatenate([own, second, first])
    # The matrix is positive definite, so a symmetric ordering needs no pivoting.
    factor = splu(
        csc_array((entries, places), shape=(size, size)),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        panel_size=2,
        options={"SymmetricMode": True},
    )
    smoothed = np.zeros(maps.shape)
    smoothed[:, mask] = factor.solve(maps[:, mask].T).T
    return smoothed
