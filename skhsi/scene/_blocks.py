"""Threaded passes over a source's pixels: tile by tile, and in blocks within a tile."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from skhsi.scene._sources import Source
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

Result = TypeVar("Result")
Visit = Callable[[slice | Array, Array], Result]

# A block of this many values, and what is made from it, stays in a core's cache.
BLOCK_VALUES = 2**18
# Results are handed on after this many blocks, which bounds their memory.
BLOCKS_AT_ONCE = 128


def block_length(n_bands: int) -> int:
    """Return how many rows to process at a time."""
    return min(max(BLOCK_VALUES // n_bands, 256), 4096)


def map_blocks(
    work: Callable[[slice], Result], n_rows: int, size: int
) -> Iterator[Result]:
    """Yield ``work(block)`` for each block of ``size`` rows, run in threads."""

    def work_from(start: int, block: slice) -> Result:
        return work(slice(start + block.start, start + block.stop))

    step = size * BLOCKS_AT_ONCE
    for start in range(0, n_rows, step):
        yield from run_blocks(
            partial(work_from, start), min(step, n_rows - start), size
        )


def visit_pixels(
    visit: Visit[Result], source: Source, index: Array, size: int | None = None
) -> Iterator[Result]:
    """Yield ``visit(positions, spectra)`` for each block of some flat indices.

    ``positions`` says which entries of ``index`` the spectra belong to.
    """

    def visit_block(members: Array | None, block: slice) -> Result:
        positions = block if members is None else members[block]
        return visit(positions, source.take(index[positions]))

    size = size or block_length(source.shape[2])
    if source.is_tiled:
        for members in source.group_by_tile(index):
            source.prepare(int(index[members[0]]))
            yield from map_blocks(partial(visit_block, members), len(members), size)
    elif len(index):
        source.prepare(int(index[0]))
        yield from map_blocks(partial(visit_block, None), len(index), size)


def gather(source: Source, index: Array) -> Array:
    """Return the spectra at some flat indices, on all cores."""
    if source.is_held_whole:
        return source.take(index)
    spectra = np.empty((len(index), source.shape[2]), source.dtype)
    list(visit_pixels(spectra.__setitem__, source, index))
    return spectra
