"""Each pixel votes for one class, and each class's map of votes is smoothed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from skhsi.classification._base import Summary
from skhsi.preprocessing import PCAFusion
from skhsi.scene import Pixels, Scene, Tiling, Window, flat_indices, inside, map_tiles
from skhsi.utils.arrays import Array

# The papers scale the guide's range to 1. One stray pixel would then flatten every
# edge, so this many standard deviations stand in for the range.
GUIDE_RANGE = 5
# A spike far past this would swamp the running sums of the guided filter.
MAX_GUIDE = 100
TILE_SIDE = 256


@dataclass
class VoteSmoother:
    """Computes only the tiles that hold requested pixels, each once for a fit.

    ``vote(voter, pixels)`` gives each pixel's class index and the strength of its
    vote, as columns. ``smooth(maps, guide, mask)`` reads ``reach`` pixels around each.
    """

    voter: Any
    vote: Callable[[Any, Pixels], Array]
    guide: PCAFusion
    smooth: Callable[..., Array]
    reach: int

    def __call__(self, pixels: Pixels, summary: Summary) -> Array:
        """Return the summary of each pixel's smoothed votes."""
        scene = pixels.scene.pinned()
        tiling = Tiling.even(scene.source.images, max(TILE_SIDE, 8 * self.reach))
        remember = scene.memo.derive(self).remember

        def votes(cell: Window) -> Array:
            return remember(f"votes {cell}", partial(self._cell_votes, scene, cell))

        def smoothed(tile: Window) -> Array:
            region = tiling.padded(tile, self.reach)
            # From cached cells, so that the tiles' overlaps vote only once.
            down, across = self._cells(tile, region)
            layers = np.block(
                [[votes((rows, cols)) for cols in across] for rows in down]
            )
            scores = self._scores(scene, region, *layers)[inside(tile, region)]
            values = summary(scores.reshape(-1, scores.shape[2]))
            return values.reshape(*scores.shape[:2], *values.shape[1:]).copy()

        def look_up(tile: Window, index: Array) -> Array:
            image = remember(f"{summary.__name__} {tile}", partial(smoothed, tile))
            rows, cols = np.divmod(index, scene.shape[1])
            return image[rows - tile[0].start, cols - tile[1].start]

        return map_tiles(look_up, pixels, tiling)

    def _cells(self, tile: Window, region: Window) -> list[list[slice]]:
        """Cut a padded tile's rows and columns where its neighbours' margins end."""
        spans = []
        for inner, outer in zip(tile, region, strict=True):
            first = inner.start + self.reach * (outer.start < inner.start)
            last = inner.stop - self.reach * (outer.stop > inner.stop)
            cuts = np.clip(
                [outer.start, first, last, outer.stop], outer.start, outer.stop
            )
            spans.append([slice(*ends) for ends in pairwise(np.unique(cuts).tolist())])
        return spans

    def _scores(
        self, scene: Scene, region: Window, codes: Array, strengths: Array, guide: Array
    ) -> Array:
        mask = scene.source.valid(*region)
        present = np.unique(codes[mask]).astype(int)
        maps = (codes == present[:, None, None]) * strengths
        scores = np.zeros((*mask.shape, len(self.voter.classes_)), scene.dtype)
        scores[..., present] = np.moveaxis(self.smooth(maps, guide, mask), 0, -1)
        return scores

    def _cell_votes(self, scene: Scene, cell: Window) -> Array:
        mask = scene.source.valid(*cell)
        layers = np.zeros((3, *mask.shape))
        if mask.any():
            pixels = Pixels(scene, flat_indices(cell, mask, scene.shape[1]))
            layers[:2, mask] = self.vote(self.voter, pixels).T
            guide = self.guide.transform(pixels)[:, 0] / GUIDE_RANGE
            layers[2, mask] = guide.clip(-MAX_GUIDE, MAX_GUIDE)
        return layers
