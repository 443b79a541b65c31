"""Threaded passes over a source's pixels, a tile and then a block at a time."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from skhsi.scene._sources import Source
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

Result = TypeVar("Result")
Visit = Callable[[slice | Array, Array], Result]

# A block of this many values, and what is made from it, stays in a core's cache.
BLOCK_VALUES = 2**18
# Partial results are pooled after this many blocks, which bounds their memory.
BLOCKS_PER_ROUND = 128


def block_length(n_bands: int) -> int:
    """Return how many rows to process at a time."""
    return min(max(BLOCK_VALUES // n_bands, 256), 4096)


def in_rounds(
    work: Callable[[slice], Result], n_rows: int, size: int
) -> Iterator[Result]:
    """Yield ``work(block)`` for each block of ``size`` rows, run in threads."""
    step = size * BLOCKS_PER_ROUND
    for start in range(0, n_rows, step):

        def moved(block: slice, start: int = start) -> Result:
            return work(slice(start + block.start, start + block.stop))

        yield from run_blocks(moved, min(step, n_rows - start), size)


def visit_pixels(
    visit: Visit[Result], source: Source, index: Array, size: int | None = None
) -> Iterator[Result]:
    """Yield ``visit(positions, spectra)`` for each block of some flat indices."""
    groups = (
        source.group_by_tile(index) if source.is_tiled else [None] * bool(len(index))
    )
    for members in groups:
        part = index if members is None else index[members]

        def work(
            rows: slice, part: Array = part, members: Array | None = members
        ) -> Result:
            return visit(
                rows if members is None else members[rows], source.take(part[rows])
            )

        source.prepare(int(part[0]))
        yield from in_rounds(work, len(part), size or block_length(source.shape[2]))


def gather(source: Source, index: Array) -> Array:
    """Return the spectra at some flat indices, on all cores."""
    if source.is_held_whole:
        return source.take(index)
    spectra = np.empty((len(index), source.shape[2]), source.dtype)
    list(visit_pixels(spectra.__setitem__, source, index))
    return spectra
