"""Endmembers as the typical pure pixel of each material.

Points are compared by direction, so a material may have any brightness.
"""

import numpy as np

from skhsi.unmixing._auto import constants
from skhsi.utils.abundances import AbundanceSolver, to_fractions
from skhsi.utils.arrays import Array, row_norms, unit_rows


def typical_pure_pixels(
    points: Array, variances: Array, corners: Array, is_exact: bool
) -> tuple[Array, float]:
    """Return weights ``(p, n)`` that average each material's pure points.

    A point belongs to the one of the ``corners`` that makes up most of it. It is pure
    if its share is within its noise, of the given ``variances``, of the largest share.
    Where materials vary, the purer half are pure, unless they lie more than a few
    typical misfits from the purest.

    Each is weighted by the inverse of its squared misfit, which discounts noisy, shaded
    and foreign pixels alike. The second result is the least share that counted as pure.
    """
    directions, vertices = unit_rows(points), unit_rows(corners)
    noise_angles = (
        constants.NOISE_MARGIN * np.sqrt(variances) / row_norms(points).clip(1e-150)
    )
    shares, misfits = _cone_fit(directions, vertices)
    # Points are assigned once. Otherwise a vertex could drift in among its mixtures.
    owned = [np.flatnonzero(share >= min(1 / 2, share.max())) for share in shares]
    for turn in range(constants.N_PASSES):
        if turn:
            shares, misfits = _cone_fit(directions, vertices)
        if len(vertices) >= points.shape[1]:  # No axis is left to show a misfit.
            misfits += constants.VARIATION * (not is_exact)
        reach = np.sqrt(constants.PURE_REACH * np.median(misfits))
        weights, thresholds, height = (
            np.zeros(shares.shape),
            [],
            _simplex_height(vertices),
        )
        for weight, share, own in zip(weights, shares, owned, strict=True):
            threshold = (share[own] - noise_angles[own] / height).max()
            if not is_exact:
                threshold = max(np.median(share[own]), threshold - reach / height)
            pure = own[share[own] >= threshold]
            weight[pure] = 1 / (
                misfits[pure]
                + np.median(misfits[pure])
                + noise_angles[pure] ** 2 * is_exact
            )
            weight /= weight.sum()
            thresholds.append(share[pure].min())
        vertices = unit_rows(weights @ points)
    return weights, float(min(thresholds))


def _cone_fit(directions: Array, vertices: Array) -> tuple[Array, Array]:
    """Return unit vectors' shares of others, ``(p, n)``, and their squared misfits."""
    products = directions @ vertices.T
    amounts = AbundanceSolver(vertices, "nonnegative").from_products(products)
    misfits = np.maximum(1 - np.einsum("ij,ij->i", amounts, products), 1e-14)
    return to_fractions(amounts).T.copy(), misfits


def _simplex_height(vertices: Array) -> float:
    """Return the mean distance from a vertex to the mean of the others."""
    spread = row_norms(vertices - vertices.mean(axis=0)).mean()
    return max(spread * len(vertices) / max(len(vertices) - 1, 1), 1e-12)
