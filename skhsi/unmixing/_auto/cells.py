"""A scene as a few weighted directions, among which small patches are not lost."""

from dataclasses import dataclass

import numpy as np

from skhsi.base import map_rows
from skhsi.unmixing._auto import constants
from skhsi.unmixing._auto.patches import find_patches
from skhsi.unmixing._auto.searched import Searched
from skhsi.utils.arrays import Array, row_norms, unit_rows


@dataclass(frozen=True)
class Cells:
    """Groups of like pixels: the mean direction of each, and what it weighs.

    In ``weights``, but not in ``own_weights``, a patch weighs much however small it is.
    ``freedoms`` is the share of the usual variation that each would have as a material.
    It is 1 but for a patch, whose own can be measured.
    """

    directions: Array
    weights: Array
    own_weights: Array
    freedoms: Array
    has_patches: bool

    @classmethod
    def of(cls, points: Array, searched: Searched, count: int) -> "Cells":
        """Cover the points' directions evenly, with ``count`` cells at least."""
        areas = searched.areas
        directions, power = unit_rows(points), row_norms(points) ** 2
        # A dark pixel's direction is unsure, but a glaring one's is no surer.
        trust = power / (power + constants.GLARE * (areas @ power or 1.0))
        centres, labels = _cover(directions, trust, max(constants.N_CELLS, count))
        weights: Array = np.bincount(labels, areas * trust)
        freedoms = np.ones(len(centres))
        # Copies of one pixel bear nothing out, if the image repeats them all.
        least = constants.MIN_PATCH * int(np.median(searched.copies))
        patches = find_patches(directions, labels, searched.neighbours, least)
        for patch in patches:
            centres[patch.cell] = patch.core
            is_within = 2 - 2 * centres @ patch.core <= patch.reach
            freedoms[is_within] = min(patch.variation / constants.VARIATION, 1)
        weights = weights / (weights @ freedoms or 1.0)
        raised = weights.copy()
        for patch in patches:
            raised[patch.cell] = max(weights[patch.cell], constants.PATCH_WEIGHT)
        return cls(centres, raised, weights, freedoms, bool(patches))


def _cover(directions: Array, trust: Array, n_cells: int) -> tuple[Array, Array]:
    """Run k-means from seeds that are each the farthest from those before."""
    gaps, seeds = np.full(len(directions), 2.0), []
    columns = directions.T.copy()
    for _ in range(min(n_cells, len(directions))):
        seeds.append((trust * gaps).argmax())
        np.minimum(gaps, 1 - directions[seeds[-1]] @ columns, out=gaps)
    centres, weighted = directions[seeds], columns * trust
    for _ in range(constants.N_PASSES):
        labels = map_rows(lambda block: (block @ centres.T).argmax(axis=1), directions)  # noqa: B023
        labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        centres = unit_rows(np.column_stack([np.bincount(labels, w) for w in weighted]))
    return centres, labels
