"""Blockwise, threaded passes over rows, whether an array or ``Pixels``."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import add
from typing import Any, TypeAlias

import numpy as np

from skhsi.scene._blocks import Result, Visit, block_length, in_rounds, visit_pixels
from skhsi.scene._pixels import Pixels
from skhsi.scene._scene import Scene
from skhsi.scene._tiling import Tiling, Window
from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments
from skhsi.utils.threads import run_blocks

Rows: TypeAlias = Array | Pixels


def map_rows(
    function: Callable[[Array], Array], X: Rows, block_size: int | None = None
) -> Array:
    """Apply a function to blocks of rows in threads, and stack the results."""
    outputs: dict[str, Array] = {}

    def store(positions: slice | Array, block: Array) -> None:
        result = function(block)
        if not outputs:  # setdefault is atomic, so racing threads share one array.
            shape = (len(X), *result.shape[1:])
            outputs.setdefault("all", np.empty(shape, result.dtype))
        outputs["all"][positions] = result

    list(_visit(store, X, block_size))
    return outputs["all"]


def reduce_rows(
    function: Callable[[Array], Result],
    X: Rows,
    combine: Callable[[Any, Any], Any] = add,
    block_size: int | None = None,
) -> Result:
    """Apply a function to blocks of rows in threads, and pool the results."""
    return reduce(combine, _visit(lambda _, block: function(block), X, block_size))


def row_moments(X: Rows) -> Moments:
    """Return the rows' ``count``, ``mean`` and ``covariance``, in one lazy pass."""
    return reduce_rows(Moments.of, X, block_size=2048)


def map_tiles(
    function: Callable[[Window, Array], Array], pixels: Pixels, tiling: Tiling
) -> Array:
    """Return ``function(tile, flat_index)`` for each tile's pixels, in their order."""
    source, index = pixels.scene.source, pixels.flat_index
    groups = tiling.group(index)
    firsts = index[[members[0] for members in groups]]

    def visit(number: int) -> Array:
        return function(tiling.around(int(firsts[number])), index[groups[number]])

    if source.filter_tiling:
        # An earlier filter holds one of its own tiles at a time: go in its order.
        order = np.concatenate(source.group_by_tile(firsts))
        results = list(map(visit, order))
    else:
        order = np.arange(len(groups))
        source.prepare(int(firsts[0]))
        results = run_blocks(lambda one: visit(one.start), len(groups), 1)
    output = np.empty((len(index), *results[0].shape[1:]), results[0].dtype)
    for number, result in zip(order, results, strict=True):
        output[groups[number]] = result
    return output


def _visit(visit: Visit[Result], X: Rows, block_size: int | None) -> Iterator[Result]:
    if isinstance(X, Pixels):
        return visit_pixels(visit, X.scene.source, X.flat_index, block_size)
    size = block_size or block_length(X.shape[1])
    return in_rounds(lambda rows: visit(rows, X[rows]), len(X), size)


def scene_moments(scene: Scene) -> Moments:
    """Return the moments of all valid pixels. ``scene.cached`` shares them."""
    return row_moments(scene.pixels())
