"""From a caller's cube to a source."""

import numpy as np
from numpy.typing import ArrayLike

from skhsi.scene._sources import ArraySource, Source, preset_states, private_copy
from skhsi.utils.arrays import Array
from skhsi.utils.fill import Fill


def open_cube(
    cube: ArrayLike, mask: ArrayLike | None, nodata: float | None
) -> tuple[Source, Array]:
    """Return a source of a cube's live bands, and which of its bands those are."""
    declared = () if nodata is None else (nodata,)
    values = _checked_cube(cube)
    fill, alive = Fill.decide(
        lambda: [values], declared, np.ones(values.shape[2], bool)
    )
    if not alive.any():
        raise ValueError("The cube has no valid pixel: it is all NaN or no-data.")
    values = private_copy(values) if alive.all() else values.compress(alive, axis=2)
    return ArraySource(values, fill, preset_states(mask, values.shape)), alive


def _checked_cube(cube: ArrayLike) -> Array:
    values = np.asanyarray(cube)
    if values.ndim != 3 or values.size == 0:
        raise ValueError(
            f"A cube has shape (rows, cols, bands), none of them 0; got {values.shape}."
        )
    if values.dtype.kind not in "biuf":
        raise ValueError(f"A cube holds real numbers; got type {values.dtype}.")
    if np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.nan, np.asarray(values))
    return np.asarray(values)
