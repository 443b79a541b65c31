"""Clustering the pixels' directions into weighted cells, to choose materials among."""

from dataclasses import dataclass

import numpy as np

from skhsi.base import map_rows
from skhsi.unmixing._auto import constants
from skhsi.unmixing._auto.patches import find_patches
from skhsi.unmixing._auto.searched import Searched
from skhsi.utils.arrays import Array, row_norms, unit_rows


@dataclass(frozen=True)
class Cells:
    """Clusters of similar pixels: the mean direction of each, and its weight.

    ``area_weights`` follow the cells' areas. ``weights`` are the same, but raised for a
    patch (a small, uniform object), so that it can become a material. ``variations``
    is how much each would vary as a material, as a share of ``VARIATION``. It is 1
    except in a patch, where it can be measured.
    """

    directions: Array
    weights: Array
    area_weights: Array
    variations: Array
    has_patches: bool

    @classmethod
    def of(cls, points: Array, searched: Searched, count: int) -> "Cells":
        """Cover the points' directions evenly, with ``count`` cells at least."""
        areas = searched.areas
        directions, power = unit_rows(points), row_norms(points) ** 2
        # Noise blurs a dark pixel's direction, so weight grows with power. It levels
        # off, lest glare count for more than an ordinary bright pixel.
        reliability = power / (power + constants.GLARE * (areas @ power or 1.0))
        centres, labels = _cluster(
            directions, reliability, max(constants.N_CELLS, count)
        )
        weights: Array = np.bincount(labels, areas * reliability)
        variations = np.ones(len(centres))
        # In an upsampled image each pixel has copies, which do not make a patch.
        least = constants.MIN_PATCH * int(np.median(searched.copies))
        patches = find_patches(directions, labels, searched.neighbours, least)
        for patch in patches:
            centres[patch.cell] = patch.core
            is_within = 2 - 2 * centres @ patch.core <= patch.reach
            variations[is_within] = min(patch.variation / constants.VARIATION, 1)
        weights = weights / (weights @ variations or 1.0)
        raised = weights.copy()
        for patch in patches:
            raised[patch.cell] = max(weights[patch.cell], constants.PATCH_WEIGHT)
        return cls(centres, raised, weights, variations, bool(patches))


def _cluster(
    directions: Array, reliability: Array, n_cells: int
) -> tuple[Array, Array]:
    """Run k-means from seeds that are each the farthest from those before."""
    distances, seeds = np.full(len(directions), 2.0), []
    columns = directions.T.copy()
    for _ in range(min(n_cells, len(directions))):
        seeds.append((reliability * distances).argmax())
        np.minimum(distances, 1 - directions[seeds[-1]] @ columns, out=distances)
    centres, weighted = directions[seeds], columns * reliability
    for _ in range(constants.N_PASSES):
        labels = map_rows(lambda block: (block @ centres.T).argmax(axis=1), directions)  # noqa: B023
        labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
        centres = unit_rows(np.column_stack([np.bincount(labels, w) for w in weighted]))
    return centres, labels
