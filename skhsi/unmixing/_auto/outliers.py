"""Finding unusual pixels, and telling the faulty ones from small objects."""

from collections.abc import Callable

import numpy as np

from skhsi.base import map_rows
from skhsi.unmixing._auto import constants
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.counting import RIDGE
from skhsi.utils.moments import Moments, principal_axes


def mahalanobis(moments: Moments, n_axes: int) -> Callable[[Array], Array]:
    """Return the map from spectra to their squared Mahalanobis distances.

    The axes after the first ``n_axes`` share one variance, which makes them cheap.
    """
    values, axes = principal_axes(moments.covariance)
    values += RIDGE * np.trace(moments.second_moment) / len(values) or 1.0
    rest = values[n_axes:].mean() if n_axes < len(values) else np.inf
    axes, weights = axes[:n_axes].T, 1 / values[:n_axes] - 1 / rest

    def distances(spectra: Array) -> Array:
        offsets = spectra - moments.mean.astype(spectra.dtype)
        products = offsets @ axes.astype(spectra.dtype, order="C")
        return products**2 @ weights + row_norms(offsets) ** 2 / rest

    return distances


def find_unusual(
    spectra: Array, moments: Moments, neighbours: Array
) -> tuple[Array, Array]:
    """Return the unusual rows that are faulty, and those that like pixels bear out.

    A small object is unusual too, but its pixels are alike and touch one another. Two
    pixels are alike if they differ by under half their distance from the mean.
    ``neighbours`` has each row's adjacent rows, or −1.
    """
    n_bands = spectra.shape[1]
    distances = map_rows(mahalanobis(moments, n_bands), spectra)
    suspects = np.flatnonzero(distances > constants.NOISE_MARGIN * n_bands)
    offsets = spectra[suspects] - moments.mean
    squares = row_norms(offsets) ** 2
    gaps = squares + squares[:, None] - 2 * offsets @ offsets.T
    are_alike = gaps < squares[:, None] / 4
    is_faulty = are_alike.sum(axis=1) < constants.MIN_PATCH

    if neighbours.size:
        around = neighbours[suspects]
        places = np.searchsorted(suspects, around).clip(max=len(suspects) - 1)
        is_like = (suspects[places] == around) & np.take_along_axis(
            are_alike, places, 1
        )
        is_faulty |= (around >= 0).all(axis=1) & ~is_like.any(axis=1)
    return suspects[is_faulty], suspects[~is_faulty]
