"""Leaving out of a blind search the rows that no sensor could have measured."""

import warnings

import numpy as np

from skhsi.base import Rows, map_rows
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array
from skhsi.utils.fill import VALID, Fill, warn_of_guess
from skhsi.utils.sampling import subsample

# With fewer bands, real pixels can be equal by chance.
MIN_BANDS = 8
N_PROBED = 1024
MIN_REPEATS = 5
# More common spectra than this are dark ground, coarsely quantised.
MAX_REPEATED = 3


def informative_rows(rows: Rows) -> Array | slice:
    """Return an index of the rows, less a spectrum that recurs among noisy ones.

    A plain array has met no ``Scene``, so it also loses what that would mask.
    """
    kept = np.ones(len(rows), bool) if isinstance(rows, Pixels) else _unfilled(rows)
    probed = np.flatnonzero(kept)[subsample(int(kept.sum()), N_PROBED)]
    for spectrum in _repeated_spectra(np.ascontiguousarray(rows[probed])):
        is_copy = map_rows(lambda block, s=spectrum: (block == s).all(axis=1), rows)  # type: ignore[misc]
        kept &= ~is_copy
        warnings.warn(
            f"{is_copy.sum():,} pixels hold one spectrum, repeated exactly, which "
            "looks like fill, so the search leaves them out. Give the scene mask= or "
            "nodata= to have them masked.",
            stacklevel=2,
        )
    return slice(None) if kept.all() else np.flatnonzero(kept)


def _unfilled(rows: Array) -> Array:
    bands = np.arange(rows.shape[1])
    fill, alive = Fill.decide(lambda: [rows[:, None]], (), bands >= 0)
    states = map_rows(
        lambda block: fill.screen(block, bands[alive], bands[alive]), rows
    )
    kept = states == VALID
    if not kept.any():
        return ~kept
    warn_of_guess(
        states[~kept][rows[~kept].any(axis=1)]
    )  # Zeros are accepted as they are.
    return kept


def _repeated_spectra(probe: Array) -> list[Array]:
    as_bytes = probe.view(np.dtype((np.void, probe[0].nbytes))).ravel()
    _, firsts, counts = np.unique(as_bytes, return_index=True, return_counts=True)
    single = probe[firsts[counts == 1]].astype(np.float64)
    # In a resampled image every spectrum recurs, so a patch must stand out from that.
    is_common = counts >= int(MIN_REPEATS * counts.mean())
    has_enough = probe.shape[1] >= MIN_BANDS and len(single) >= MIN_BANDS**2
    if not (has_enough and 0 < is_common.sum() <= MAX_REPEATED):
        return []
    # Pure regions of a noise-free simulation recur too, but its rank is low.
    strengths = np.linalg.svd(single, compute_uv=False)
    if strengths[len(strengths) * 3 // 4] < 1e-7 * strengths[0]:
        return []
    return list(probe[firsts[is_common]])
