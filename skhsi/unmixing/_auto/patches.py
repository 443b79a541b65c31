"""Finding the tight clusters that uniform objects make, however small."""

from dataclasses import dataclass

import numpy as np

from skhsi.unmixing._auto import constants
from skhsi.utils.arrays import Array, row_norms, unit_rows


@dataclass(frozen=True)
class Patch:
    """A tight cluster of directions with a gap around it. All angles are squared.

    ``isolation`` is the factor by which its radius must grow to hold twice its points.
    ``variation`` is their mean angle from ``core``, and ``reach`` the angle to the
    middle of the gap.
    """

    cell: int
    core: Array
    isolation: float
    variation: float
    reach: float


def find_patches(
    directions: Array, labels: Array, neighbours: Array, least: int
) -> list[Patch]:
    """Return the patches of at least ``least`` points around the cells' densest points.

    Among mixtures or variants, doubling a ball's radius at least doubles its points.
    Around the pure pixels of a uniform object there is a gap instead. If ``neighbours``
    are known, those pixels must also touch one another.
    """
    columns = directions.T.copy()
    order = np.argsort(labels, kind="stable")
    groups = np.split(directions[order], np.cumsum(np.bincount(labels))[:-1])
    found = (
        _patch(cell, own, columns, neighbours, least) for cell, own in enumerate(groups)
    )
    patches: list[Patch] = []
    for patch in sorted(filter(None, found), key=lambda patch: -patch.isolation):
        if all(2 - 2 * patch.core @ other.core > other.reach for other in patches):
            patches.append(patch)
    return patches


def _patch(
    cell: int, own: Array, columns: Array, neighbours: Array, least: int
) -> Patch | None:
    # A patch may have been cut in two cells, and its gap is seen at twice its size.
    n_near = min(2 * max(2 * len(own), 2 * least, constants.N_CELLS), columns.shape[1])
    densest = _densest(own)
    near = np.argpartition(densest @ columns, -n_near)[-n_near:]
    nearest = columns[:, near].T
    core = _densest(nearest[np.argsort(-nearest @ densest)[:least]])
    squares = row_norms(nearest - core) ** 2 + np.finfo(float).eps
    near, squares = near[np.argsort(squares)], np.sort(squares)
    sizes = np.arange(least, len(squares) // 2 + 1)
    inner, outer = squares[sizes - 1], squares[2 * sizes - 1]
    # A gap at an angle that variation could reach does not set a material apart.
    ratios = np.sqrt(outer / inner) * (outer > constants.VARIATION)
    if ratios.max(initial=0) <= constants.ISOLATION:
        return None
    best = ratios.argmax()
    reach = np.sqrt(inner[best] * outer[best])
    members = near[squares <= reach]
    n_touching = np.isin(neighbours[members], members).sum(axis=1)
    if neighbours.size and np.median(n_touching) < 2:
        return None
    variation = squares[: sizes[best]].mean()
    return Patch(cell, core, ratios[best], variation, reach)


def _densest(directions: Array) -> Array:
    """Return the direction of the tightest few, by keeping the nearer half in turn."""
    while len(directions) > constants.MIN_PATCH:
        kept = max(len(directions) // 2, constants.MIN_PATCH)
        likeness = directions @ directions.sum(axis=0)
        directions = directions[np.argpartition(likeness, -kept)[-kept:]]
    return unit_rows(directions.sum(axis=0, keepdims=True))[0]
