"""A few spectra that stand for a whole scene, at little cost even for a file."""

import numpy as np

from skhsi.scene._blocks import gather
from skhsi.scene._sources import Source
from skhsi.scene._tiling import flat_indices
from skhsi.utils.arrays import Array
from skhsi.utils.sampling import subsample
from skhsi.utils.units import N_SPECTRA

N_TILES = 4


def typical_spectra(source: Source) -> Array:
    """Return valid spectra from all over, or from a few rows in each of a few tiles."""
    found = [np.empty(0, np.intp)]
    if source.is_tiled or not source.nbytes:
        starts = source.tiling.starts()
        # A tiled file is costly to decode. Until all of it has been read, only its
        # first tile is used, which opening it has decoded anyway.
        is_cheap = not source.is_tiled or (
            source.is_scanned and not source.filter_tiling
        )
        chosen = subsample(len(starts), N_TILES) if is_cheap else [0]
        for start in starts[chosen].tolist():
            rows, cols = source.tiling.around(start)
            for row in rows.start + subsample(rows.stop - rows.start, N_TILES):
                window = slice(row, row + 1), cols
                found.append(
                    flat_indices(window, source.valid(*window), source.shape[1])
                )
    index = np.concatenate(found)
    if len(index) < N_SPECTRA:
        index = np.flatnonzero(source.mask)
    return np.array(gather(source, index[subsample(len(index), N_SPECTRA)]))
