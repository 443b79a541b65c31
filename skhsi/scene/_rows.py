"""Blockwise, threaded passes over rows, whether an array or ``Pixels``."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import add
from typing import Any, TypeAlias

import numpy as np

from skhsi.scene._blocks import Result, Visit, block_length, map_blocks, visit_pixels
from skhsi.scene._pixels import Pixels
from skhsi.scene._tiling import Tiling, Window
from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments
from skhsi.utils.threads import run_blocks

Rows: TypeAlias = Array | Pixels


def map_rows(
    function: Callable[[Array], Array], X: Rows, block_size: int | None = None
) -> Array:
    """Apply a function to blocks of rows in threads, and stack the results.

    Parameters
    ----------
    function : callable
        Maps ``(n, n_bands)`` spectra, which it must not change, to ``n`` results.
    X : Pixels or ndarray of shape (n_pixels, n_bands)
        ``Pixels`` are read a block at a time, so they need not fit in memory.
    block_size : int, optional
        The number of rows in a block. By default as many as suit a core's cache.
    """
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
    """Apply a function to blocks of rows, like :func:`map_rows`, and pool the results.

    ``combine`` merges two results into one. By default they are added.
    """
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
        # An earlier filter keeps only its latest tile, so go through its tiles in turn.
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
    return map_blocks(lambda rows: visit(rows, X[rows]), len(X), size)
