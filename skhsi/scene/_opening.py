"""Validating the array that is given to ``Scene``, and wrapping it in a source."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skhsi.scene._lazy import LazyStorage, is_lazy
from skhsi.scene._sources import (
    ArraySource,
    Source,
    check_size,
    preset_states,
    private_copy,
)
from skhsi.scene._stored import StoredSource
from skhsi.utils.arrays import Array, float_type
from skhsi.utils.fill import Fill


def open_cube(
    cube: ArrayLike,
    mask: ArrayLike | None,
    nodata: float | None,
    good: Array | None = None,
) -> tuple[Source, Array]:
    """Return a source of the bands that hold a measurement, and which those are."""
    declared = () if nodata is None else (nodata,)
    if is_lazy(cube):
        _check_kind(cube)
        storage = LazyStorage(cube)
        check_size(storage.shape, "The cube")
        source = StoredSource(
            storage, float_type(storage.dtype), nodata=declared, masks=[mask], good=good
        )
        return source, np.isin(np.arange(storage.shape[2]), source.bands)
    values = _checked_cube(cube)
    good = np.ones(values.shape[2], bool) if good is None else good
    fill, alive = Fill.decide(lambda: [values], declared, good)
    if not alive.any():
        raise ValueError("The cube has no valid pixel: it is all NaN or no-data.")
    values = private_copy(values) if alive.all() else values.compress(alive, axis=2)
    return ArraySource(values, fill, preset_states(mask, values.shape)), alive


def _checked_cube(cube: ArrayLike) -> Array:
    values = np.asanyarray(cube)
    _check_kind(values)
    if np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.nan, np.asarray(values))
    return np.asarray(values)


def _check_kind(values: Any) -> None:
    if values.ndim != 3 or values.size == 0:
        raise ValueError(
            f"A cube has shape (rows, cols, bands), none of them 0; got {values.shape}."
        )
    if values.dtype.kind not in "biuf":
        raise ValueError(f"A cube holds real numbers; got type {values.dtype}.")
