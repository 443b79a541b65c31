"""Blockwise, threaded passes over rows, whether an array or ``Pixels``."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import add
from typing import Any, TypeAlias, TypeVar

import numpy as np

from skhsi.scene._pixels import Pixels
from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments
from skhsi.utils.threads import run_blocks

Rows: TypeAlias = Array | Pixels
Result = TypeVar("Result")

# A block of this many values, and what is made from it, stays in a core's cache.
BLOCK_VALUES = 2**18
# Partial results are pooled after this many blocks, which bounds their memory.
BLOCKS_PER_ROUND = 128


def block_length(n_bands: int) -> int:
    """Return how many rows to process at a time."""
    return int(np.clip(BLOCK_VALUES // n_bands, 256, 4096))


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

    for _ in visit_blocks(store, X, block_size):
        pass
    return outputs["all"]


def reduce_rows(
    function: Callable[[Array], Result],
    X: Rows,
    combine: Callable[[Any, Any], Any] = add,
    block_size: int | None = None,
) -> Result:
    """Apply a function to blocks of rows in threads, and pool the results."""
    results = visit_blocks(lambda _, block: function(block), X, block_size)
    return reduce(combine, results)


def row_moments(X: Rows) -> Moments:
    """Return the mean and covariance of the rows, without holding them all."""
    return reduce_rows(Moments.of, X, block_size=2048)


def visit_blocks(
    visit: Callable[[slice | Array, Array], Result], X: Rows, block_size: int | None
) -> Iterator[Result]:
    """Yield ``visit(positions, spectra)`` for each block of rows, run in threads."""
    size = block_size or block_length(X.shape[1])
    if isinstance(X, Pixels) and X.scene.source.is_tiled:
        for members in X.scene.source.group_by_tile(X.flat_index):
            yield from _visit_run(visit, X[members], size, members)
    else:
        yield from _visit_run(visit, X, size, None)


def _visit_run(
    visit: Callable[[slice | Array, Array], Result],
    X: Rows,
    size: int,
    members: Array | None,
) -> Iterator[Result]:
    if isinstance(X, Pixels):
        X.scene.source.prepare(int(X.flat_index[0]))
    step = size * BLOCKS_PER_ROUND
    for start in range(0, len(X), step):

        def work(block: slice, start: int = start) -> Result:
            rows = slice(start + block.start, start + block.stop)
            if isinstance(X, Pixels):
                values = X.scene.source.take(X.flat_index[rows])
            else:
                values = X[rows]
            return visit(rows if members is None else members[rows], values)

        yield from run_blocks(work, min(step, len(X) - start), size)
