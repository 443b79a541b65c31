"""Telling measurements from fill values, on the raw numbers."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from skhsi.utils.arrays import Array

Fill: TypeAlias = float | tuple[float, ...] | None

# No sensor measures this much. Fills such as -3.4e38, 9.97e36 and -1.23e34 pass it,
# however many of their digits a header prints, and even if it prints none.
HUGE = np.float32(1e30)


def is_measured(raw: Array, nodata: Fill) -> Array:
    """Return which raw values are not NaN, huge or one of the fill values."""
    measured = np.abs(raw) < HUGE if raw.dtype.kind == "f" else np.ones(raw.shape, bool)
    for fill in _fills(nodata):
        # In the raw type, since a fill is printed with fewer digits than float64 has.
        with np.errstate(over="ignore", invalid="ignore"):
            stored = np.array(fill).astype(raw.dtype)
        if raw.dtype.kind == "f" or float(stored) == fill:
            measured &= raw != stored
    return measured


def valid_pixels(parts: list[Array], nodata: Fill) -> Array:
    """Return which pixels have a measurement in every band of some raw cubes.

    Dark pixels really measure 0 in some bands, so a fill value of 0 masks a pixel
    only if all its bands hold it.
    """
    fills = _fills(nodata)
    others = tuple(fill for fill in fills if fill != 0)
    valid = np.full(parts[0].shape[:-1], others == fills)
    for raw in parts if others != fills else ():
        valid |= raw.any(axis=-1)
    for raw in parts:
        if not _is_plainly_clean(raw, others):
            valid &= is_measured(raw, others).all(axis=-1)
    return valid


def live_bands(pieces: Iterable[Array], nodata: Fill, candidates: Array) -> Array:
    """Return which candidate bands hold a measurement, reading no more than it takes.

    A pixel with one value in all its bands may be an undeclared border, so it
    keeps a band alive only in an image that has no other kind of pixel.
    """
    seen, alive = np.zeros((2, len(candidates)), bool)
    for raw in (strip for piece in pieces for strip in _short_strips(piece)):
        spectra = raw[is_measured(raw[..., candidates & ~alive], nodata).any(axis=-1)]
        measured = is_measured(spectra, nodata) & candidates
        first = np.take_along_axis(spectra, measured.argmax(axis=1)[:, None], axis=1)
        varies = (measured & (spectra != first)).any(axis=1)
        seen |= measured.any(axis=0)
        alive |= measured[varies].any(axis=0)
        if np.array_equal(alive if candidates.sum() > 1 else seen, candidates):
            break
    return alive if alive.any() else seen


def _fills(nodata: Fill) -> tuple[float, ...]:
    if nodata is None:
        return ()
    return nodata if isinstance(nodata, tuple) else (float(nodata),)


def _is_plainly_clean(raw: Array, fills: tuple[float, ...]) -> bool:
    """Try the extremes first, which is several times faster than testing each value."""
    if not fills and raw.dtype.kind != "f":
        return True
    extremes = np.array([raw.min(), raw.max()])
    low, high = extremes.tolist()
    is_inside = any(low <= fill <= high for fill in fills)
    return not is_inside and bool(is_measured(extremes, fills).all())


def _short_strips(cube: Array) -> Iterator[Array]:
    height = max(1, 2**17 // cube[0].size)
    return (cube[top : top + height] for top in range(0, len(cube), height))
