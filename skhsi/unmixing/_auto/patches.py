"""Finding the tight clusters that uniform objects make, however small."""

from dataclasses import dataclass

import numpy as np

from skhsi.unmixing._auto import constants
from skhsi.utils.arrays import Array, row_norms, unit_rows


@dataclass(frozen=True)
class Patch:
    """A cluster of directions with a gap around it. Angles are squared.

    ``isolation`` is the factor by which its radius must grow to hold twice its points,
    ``variation`` its points' mean angle from ``core``, and ``reach`` the gap's middle.
    """

    cell: int
    core: Array
    isolation: float
    variation: float
    reach: float


def find_patches(
    directions: Array, labels: Array, neighbours: Array, least: int
) -> list[Patch]:
    """Return the patches around the cells' densest points, of ``least`` or more.

    In a continuum of mixtures or variants, a ball holds twice the points at twice the
    radius or less. The pure pixels of a uniform object are followed by a gap, and touch
    one another, which is asked of them if their ``neighbours`` are known.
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
    # A gap within a material's own variation parts nothing from it.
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
