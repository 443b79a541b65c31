"""Telling a map of classes from a map of measured values, and reading either."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from skhsi.utils.arrays import Array, float_type
from skhsi.utils.labels import is_nodata_mark, labelled_positions

# With no NaN and a larger share of zeros than this, they may be a blank background.
MAX_ZEROS = 0.9


def target_positions(
    target_map: ArrayLike, valid: Array, continuous: bool | None
) -> tuple[Array, Array]:
    """Return the flat indices of the valid pixels that have a target, and those."""
    values = np.asarray(target_map)
    if continuous and values.dtype.kind not in "biuf":
        raise ValueError(f"Measured values are numbers, but the map is {values.dtype}.")
    if not continuous and (continuous is not None or values.dtype.kind != "f"):
        return labelled_positions(target_map, valid)
    is_given = ~np.isnan(values) & ~np.ma.getmaskarray(np.asanyarray(target_map))
    if continuous is None:
        given = values[is_given]
        is_sparse, zeros = 2 * given.size < values.size, np.count_nonzero(given == 0)
        if (given == given.round()).all():
            if is_sparse and 0 < 2 * zeros < given.size:
                _warn(
                    f"The map's whole numbers are taken for classes, so its {zeros} "
                    "zeros are unlabelled. If they were measured, pass continuous=True."
                )
            return labelled_positions(target_map, valid)
        if zeros > MAX_ZEROS * values.size and is_given.all():
            _warn(
                f"The map's {zeros} zeros are taken for measured values. Put NaN where "
                "nothing was measured, or confirm them with continuous=True."
            )
    values = values.astype(float_type(values.dtype))
    is_mark = is_given & is_nodata_mark(values)
    if is_mark.any():
        _warn(f"{is_mark.sum()} values such as {values[is_mark][0]:g} count as none.")
    index, _ = labelled_positions(is_given & ~is_mark, valid)
    return index, values.ravel()[index]


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)
