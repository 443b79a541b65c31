"""Endmembers as the typical pure pixel of each material.

Points are compared by direction, so a material may have any brightness.
"""

import numpy as np

from skhsi.utils.abundances import AbundanceSolver, to_fractions
from skhsi.utils.arrays import Array, row_norms, unit_rows

# A pure pixel may be off its material by this many times the median misfit...
TOLERANCE = 1.5
# ...but by no more than this share, past which materials would drift together.
MAX_IMPURITY = 0.1
# This share of a material's median squared misfit is added to each pixel's own.
MISFIT_FLOOR = 0.5
# The tolerance starts doubled and falls for this many rounds, which carries a vertex
# from a material's fringe to its core.
WIDE_ROUNDS = 8
# Rounds are few, since a vertex with no cluster to rest in slides among its mixtures.
MAX_ROUNDS = 20
EXACT_ROUNDS = 2
# A vertex rests once it moves by less than this share of the tolerance.
REST = 0.003


def cone_fit(
    directions: Array, vertices: Array, guess: Array | None = None
) -> tuple[Array, Array]:
    """Return unit vectors' non-negative weights on others, and the squared misfits."""
    products = directions @ vertices.T
    weights = AbundanceSolver(vertices, "nonnegative").from_products(products, guess)
    return weights, np.maximum(1 - np.einsum("ij,ij->i", weights, products), 1e-14)


def typical_pure_pixels(
    points: Array, vertices: Array, is_exact: bool
) -> tuple[Array, float]:
    """Move each vertex to the mean of the points that are pure in it, repeatedly.

    Returns the means' weights on the points, ``(p, n)``, and the least share that
    counted as pure. A point's weight is the inverse of its squared misfit, which
    discounts noisy, shaded and foreign pixels alike.
    """
    directions = unit_rows(points)
    count, amounts = len(vertices), None
    for turn in range(EXACT_ROUNDS if is_exact else MAX_ROUNDS):
        amounts, misfits = cone_fit(directions, vertices, amounts)
        shares = to_fractions(amounts).T.copy()
        spread = row_norms(vertices - vertices.mean(axis=0)).mean()
        # The distance from a vertex to the mean of the others.
        span = max(spread * count / max(count - 1, 1), 1e-12)
        impurity = min(MAX_IMPURITY, TOLERANCE * np.sqrt(np.median(misfits)) / span)
        slack = 0 if is_exact else max(0, 1 - turn / WIDE_ROUNDS)
        largest = shares.max(axis=0)
        weights = np.zeros(shares.shape)
        for share, weight in zip(shares, weights, strict=True):
            pure = np.flatnonzero(share >= min(1 - impurity * (1 + slack), share.max()))
            own = share == largest
            own[pure] = True
            weight[pure] = 1 / (misfits[pure] + MISFIT_FLOOR * np.median(misfits[own]))
            weight /= weight.sum()
        previous, vertices = vertices, unit_rows(weights @ points)
        if not slack and row_norms(vertices - previous).max() <= REST * impurity * span:
            break
    return weights, float(1 - impurity)
