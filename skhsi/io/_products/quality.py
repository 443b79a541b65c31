"""Turning a product's quality layers into a mask, and saying what they masked."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path

import numpy as np

from skhsi.io._raster import Flag, Raster
from skhsi.scene import Storage
from skhsi.utils.arrays import Array
from skhsi.utils.fill import is_measured
from skhsi.utils.threads import run_blocks

#: The flag of pixels outside the image. It masks, but there is nothing to report.
OUTSIDE = "outside"
STRIP_BYTES = 2**23
# A band that is flagged in over this share of the pixels is dropped, and masks none.
# The share is estimated from a few rows.
MOST_FLAGGED = 0.5
N_SAMPLED_ROWS = 5


def one_of(*codes: int, band: int | slice = 0) -> Callable[[Array], Array]:
    """Return a test for some codes in a layer's band, or in each of a slice."""
    return lambda strip: reduce(np.logical_or, (strip[..., band] == c for c in codes))


def flags_in(
    storage: Storage,
    tests: Mapping[str, Callable[[Array], Array]],
    defaults: Sequence[str],
    is_per_band: bool = False,
) -> dict[str, Flag]:
    """Return the flags of a layer that is already open."""

    def layer() -> Storage:
        return storage

    return {
        name: Flag(layer, test, name in defaults, is_per_band)
        for name, test in tests.items()
    }


def apply_flags(
    raster: Raster, quality: bool | str | Sequence[str], good: Array
) -> tuple[Array | None, Array]:
    """Return which pixels, and which of the good bands, the chosen flags leave."""
    path = raster.files[0]
    flags = _chosen(raster.flags, quality, path)
    raised: dict[str, Array] = {}
    kept = good.copy()
    for open_layer in dict.fromkeys(flag.layer for flag in flags.values()):
        sharing = {name: f for name, f in flags.items() if f.layer is open_layer}
        try:
            layer = open_layer()
            if layer.shape[:2] != raster.storage.shape[:2]:
                raise ValueError(
                    f"Its layer has shape {layer.shape}, but the image has "
                    f"{raster.storage.shape}."
                )
            kept &= ~_flagged_bands(raster, layer, sharing, good)
            raised |= _scan(layer, sharing, kept)
        except ValueError as error:
            raise ValueError(
                f"Cannot apply the quality flags {list(sharing)} of {path}. {error} "
                "quality=False reads the image without them."
            ) from error
    if not raised:
        return None, good
    outside = raised.pop(OUTSIDE, np.zeros(raster.storage.shape[:2], bool))
    flagged = np.any([np.zeros_like(outside), *raised.values()], axis=0) & ~outside
    if (flagged | outside).all():
        raise ValueError(
            f"The quality flags of {path} mask every pixel "
            f"({_counts(raised, outside)}). quality=False keeps them."
        )
    effects = []
    if flagged.any():
        share = flagged.sum() / (~outside).sum()
        effects += [
            f"mask {flagged.sum():,} pixels ({share:.1%}; {_counts(raised, outside)})"
        ]
    if (lost := np.flatnonzero(good & ~kept)).size:
        effects += [f"drop bands {lost.tolist()}, where most pixels are flagged"]
    if effects:
        warnings.warn(
            f"The quality flags of {path} {' and '.join(effects)}. quality=False keeps "
            "them.",
            stacklevel=4,
        )
    return (~(flagged | outside) if flagged.any() or outside.any() else None), kept


def _counts(raised: Mapping[str, Array], outside: Array) -> str:
    counts = {
        name: np.count_nonzero(marks & ~outside) for name, marks in raised.items()
    }
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)


def _chosen(
    flags: Mapping[str, Flag], quality: bool | str | Sequence[str], path: Path
) -> dict[str, Flag]:
    if isinstance(quality, bool | np.bool_):
        return {
            name: flag for name, flag in flags.items() if quality and flag.is_default
        }
    wanted = [quality] if isinstance(quality, str) else list(quality)
    known = {name.lower(): name for name in flags}
    for name in wanted:
        if name.lower() not in known:
            listing = ", ".join(name for name in flags if name != OUTSIDE) or "none"
            raise ValueError(f"{path} has no quality flag {name!r}. It has: {listing}.")
    names = [known[name.lower()] for name in wanted]
    return {name: flags[name] for name in flags if name in (*names, OUTSIDE)}


def _flagged_bands(
    raster: Raster, layer: Storage, flags: Mapping[str, Flag], good: Array
) -> Array:
    """Return the bands that a layer with a code for each band flags in most pixels."""
    n_rows, n_cols, n_bands = raster.storage.shape
    tests = [flag.is_raised for flag in flags.values() if flag.is_per_band]
    if not tests:
        return np.zeros(n_bands, bool)
    if layer.shape[2] != n_bands:
        raise ValueError(f"Its layer has {layer.shape[2]} bands, not {n_bands}.")
    n_flagged, n_seen = np.zeros(n_bands), 0
    for row in np.unique(np.linspace(0, n_rows, N_SAMPLED_ROWS + 2)[1:-1].astype(int)):
        window = slice(row, row + 1), slice(0, n_cols)
        codes = layer.load(*window)
        marks = np.any([test(codes)[0] for test in tests], axis=0) & good
        # Fill, and pixels that are flagged in every band, say nothing about one band.
        is_seen = (marks != good).any(axis=1)
        if marks.any():
            values = raster.storage.load(*window)[0]
            is_seen &= is_measured(values, raster.fills).any(axis=1)
        n_flagged += marks[is_seen].sum(axis=0)
        n_seen += is_seen.sum()
    return n_flagged > MOST_FLAGGED * n_seen


def _scan(layer: Storage, flags: Mapping[str, Flag], bands: Array) -> dict[str, Array]:
    raised = {name: np.zeros(layer.shape[:2], bool) for name in flags}
    windows = list(_windows(layer))

    def scan(block: slice) -> None:
        window = windows[block.start]
        codes = layer.load(*window)
        if any(flag.is_per_band for flag in flags.values()):
            codes = codes[..., bands & (codes.max(axis=1).max(axis=0) > 0)]
        for name, flag in flags.items():
            marks = flag.is_raised(codes)
            raised[name][window] = marks.any(axis=2) if flag.is_per_band else marks

    run_blocks(scan, len(windows), 1)
    return raised


def _windows(layer: Storage) -> Iterator[tuple[slice, slice]]:
    n_rows, n_cols, n_bands = layer.shape
    step = (layer.chunk_shape or (1, n_cols))[0]
    height = max(1, STRIP_BYTES // (n_cols * n_bands * layer.dtype.itemsize))
    height = -(-height // step) * step if step <= 4 * height else 4 * height
    for top in range(0, n_rows, height):
        yield slice(top, min(top + height, n_rows)), slice(0, n_cols)
