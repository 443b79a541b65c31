"""Visit just the tiles of an image that hold some requested pixels."""

from collections.abc import Callable

import numpy as np

from skhsi.scene import Pixels, Scene, Window
from skhsi.utils.arrays import Array, split_by
from skhsi.utils.threads import run_blocks


def tile_edges(length: int, largest: int) -> Array:
    """Return the bounds of the fewest equal tiles of at most ``largest`` pixels."""
    n_tiles = -(-length // largest)
    return np.arange(n_tiles + 1) * length // n_tiles


def map_tiles(
    function: Callable[[Window, Array], Array], pixels: Pixels, largest: int
) -> Array:
    """Return ``function(tile, coords)`` for the pixels of each tile, in their order.

    The grid depends on the scene's shape alone, so a pixel always meets one tile.
    """
    source, coords = pixels.scene.source, pixels.coords
    edges = [tile_edges(length, largest) for length in source.shape[:2]]
    down, across = (
        np.searchsorted(bounds, places, "right") - 1
        for bounds, places in zip(edges, coords.T, strict=True)
    )
    groups = split_by(down * len(edges[1]) + across)

    def visit(members: Array) -> Array:
        i, j = down[members[0]], across[members[0]]
        tile = (
            slice(*edges[0][i : i + 2].tolist()),
            slice(*edges[1][j : j + 2].tolist()),
        )
        return function(tile, coords[members])

    corners = pixels.flat_index[[members[0] for members in groups]]
    if source.filter_side:
        # An earlier filter holds one of its own tiles at a time: go in its order.
        groups = [groups[i] for i in np.concatenate(source.group_by_tile(corners))]
        results = list(map(visit, groups))
    else:
        source.prepare(int(corners[0]))
        results = run_blocks(lambda one: visit(groups[one.start]), len(groups), 1)
    output = np.empty((len(coords), *results[0].shape[1:]), results[0].dtype)
    for members, result in zip(groups, results, strict=True):
        output[members] = result
    return output


def padded(tile: Window, margin: int, scene: Scene) -> Window:
    """Return a tile with a margin around it, cut off at the image's border."""
    rows, cols = (
        slice(max(side.start - margin, 0), min(side.stop + margin, length))
        for side, length in zip(tile, scene.shape, strict=False)
    )
    return rows, cols


def pixels_in(scene: Scene, window: Window, chosen: Array) -> Pixels:
    """Return the pixels of a window at which ``chosen`` is True, row by row."""
    down, across = np.nonzero(chosen)
    rows, cols = window
    return Pixels(scene, (down + rows.start) * scene.shape[1] + across + cols.start)
