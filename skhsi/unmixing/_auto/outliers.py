"""Telling faulty pixels from small objects."""

import numpy as np

from skhsi.utils.arrays import Array, row_norms, unit_rows
from skhsi.utils.counting import RIDGE
from skhsi.utils.moments import Moments, principal_axes
from skhsi.utils.threads import run_blocks

# A pixel is unusual past this many times the mean squared Mahalanobis distance.
UNUSUAL = 3.0
# Two unusual pixels are alike if the cosine between them, whitened, exceeds this.
ALIKE = 0.5
# Whitening leaves little but noise of an object that is noisier than its scene, so
# they are also alike past this cosine as they are, less the mean.
NEARLY_EQUAL = 0.99
# Where its neighbours are unknown, an unusual pixel needs this many like it.
MIN_PEERS = 3
# A pixel glares if it is this many times as bright as 99 in 100.
GLARE = 3.0
MAX_SUSPECTS = 2048
BLOCK = 2048


def find_outliers(spectra: Array, moments: Moments, neighbours: Array) -> Array:
    """Mark the unusual pixels that no other pixel bears out.

    ``neighbours`` has each row's adjacent rows, or −1. A small object is unusual too,
    but its pixels are alike and touch one another.
    """
    values, axes = principal_axes(moments.covariance)
    ridge = RIDGE * np.trace(moments.second_moment) / len(values) or 1.0
    whitener = axes.T / np.sqrt(values + ridge)

    def whiten(rows: slice | Array) -> Array:
        return (spectra[rows] - moments.mean) @ whitener

    distances = np.concatenate(
        run_blocks(lambda block: row_norms(whiten(block)) ** 2, len(spectra), BLOCK)
    )
    is_unusual = distances > UNUSUAL * len(values)
    suspects = np.flatnonzero(is_unusual)
    suspects = suspects[np.argsort(-distances[suspects])[:MAX_SUSPECTS]]

    def directions(rows: Array) -> tuple[Array, Array]:
        plain = unit_rows(spectra[rows] - moments.mean) * is_unusual[rows, None]
        return unit_rows(whiten(rows)).astype(np.float32), plain.astype(np.float32)

    white, plain = directions(suspects)
    are_alike = (white @ white.T > ALIKE) | (plain @ plain.T > NEARLY_EQUAL)
    n_peers = are_alike.sum(axis=1) - 1
    around = neighbours[suspects]
    n_touching = np.zeros(len(suspects), int)
    for others in around.T:
        other_white, other_plain = directions(others)
        is_alike = np.einsum("ij,ij->i", white, other_white) > ALIKE
        is_alike |= np.einsum("ij,ij->i", plain, other_plain) > NEARLY_EQUAL
        n_touching += (others >= 0) & is_alike
    is_surrounded = 2 * (around >= 0).sum(axis=1) > around.shape[1]

    brightness = row_norms(spectra)
    glares = brightness > GLARE * np.quantile(brightness, 0.99)
    outliers = glares & ((glares[neighbours] & (neighbours >= 0)).sum(axis=1) < 2)
    outliers[suspects] |= np.where(is_surrounded, n_touching < 2, n_peers < MIN_PEERS)
    return outliers


def distance_from_span(spectra: Array, axes: Array) -> Array:
    """Return each spectrum's squared distance from the span of orthonormal axes."""
    spectra = spectra.astype(np.float64, copy=False)
    return row_norms(spectra) ** 2 - row_norms(spectra @ axes.T) ** 2
