"""Finding fill that nobody declared, so that it is not taken for a material."""

import warnings

import numpy as np

from skhsi._numerics.arrays import Array
from skhsi.scene._rows import Rows, map_rows

# With fewer bands, real pixels can be flat or equal by chance.
MIN_BANDS = 8
PROBE_SIZE = 1024
MIN_REPEATS = 5


def without_fill(rows: Rows, warn: bool = False) -> Array | slice:
    """Return an index of the rows that are measurements.

    Fill is a spectrum of zeros, one that is exactly flat, or one that recurs exactly
    although the other pixels are noisy. If all rows are fill, all are kept.
    """
    has_many_bands = rows.shape[1] >= MIN_BANDS
    repeated = _repeated_spectra(rows) if has_many_bands else []

    def classify(block: Array) -> Array:
        """Give 0 to a measurement, 1 to zeros and 2 to any other fill."""
        kinds = np.zeros(len(block), np.int8)
        first = block[:, 0].copy()
        for spectrum in repeated:
            suspects = np.flatnonzero(first == spectrum[0])
            kinds[suspects] |= (block[suspects] == spectrum).all(axis=1) * np.int8(2)
        suspects = np.flatnonzero(first == block[:, block.shape[1] // 2])
        flat = suspects[(block[suspects] == first[suspects, None]).all(axis=1)]
        kinds[flat] = np.where(first[flat] == 0, 1, 2 * has_many_bands)
        return kinds

    kinds = map_rows(classify, rows)
    if warn and kinds.all() and has_many_bands:
        warnings.warn(
            "Every pixel is zero or flat, which looks like fill.", stacklevel=2
        )
    if kinds.all() or not kinds.any():
        return slice(None)
    if warn and (n_fill := np.count_nonzero(kinds == 2)):
        warnings.warn(
            f"{n_fill} pixels hold a flat or exactly repeated spectrum, which looks "
            "like fill, so the fit leaves them out. Declare them with "
            "Scene(cube, nodata=...) or Scene(cube, mask=...).",
            stacklevel=2,
        )
    return np.flatnonzero(kinds == 0)


def _repeated_spectra(rows: Rows) -> list[Array]:
    # A stride could fall in step with the image's width, and miss a border.
    chosen = np.random.default_rng(0).integers(len(rows), size=PROBE_SIZE)
    small = len(rows) <= PROBE_SIZE
    probe = np.ascontiguousarray(rows if small else rows[np.unique(chosen)])
    as_bytes = probe.view(np.dtype((np.void, probe[0].nbytes))).ravel()
    _, firsts, counts = np.unique(as_bytes, return_index=True, return_counts=True)
    single = probe[firsts[counts == 1]].astype(np.float64)
    if counts.max() < MIN_REPEATS or len(single) < MIN_BANDS**2:
        return []
    # Pure regions of a noise-free simulation recur too, but its rank is low.
    strengths = np.linalg.svd(single, compute_uv=False)
    if strengths[len(strengths) * 3 // 4] < 1e-7 * strengths[0]:
        return []
    return list(probe[firsts[counts >= MIN_REPEATS]])
