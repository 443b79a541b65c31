"""Raw counts as reflectance, by a white and a dark reference for each column."""

import warnings
from typing import Any

import numpy as np

from skhsi.scene._bands import Bands
from skhsi.scene._sources import Source, require_one_image
from skhsi.scene._tiling import Tiling
from skhsi.utils.arrays import Array
from skhsi.utils.fill import SPOILT, VALID

# A band is kept if it works in this share of the columns that see the white panel.
MIN_WORKING_COLUMNS = 0.9


class CalibratedSource(Source):
    """Gives ``(raw - dark) / span``, where ``span`` is white less dark.

    Both are ``(cols, bands)``. A column whose span is not positive is masked.
    """

    def __init__(self, raw: Source, dark: Array, span: Array) -> None:
        require_one_image(raw)
        super().__init__(raw.shape, raw.dtype)
        self.raw, self.parents, self.is_tiled = raw, (raw,), raw.is_tiled
        self.dark = np.nan_to_num(dark).astype(self.dtype)
        self.span = np.where(span > 0, span, np.inf).astype(self.dtype)
        self.usable = np.isfinite(self.span).all(axis=1)

    @property
    def tiling(self) -> Tiling:
        return self.raw.tiling

    def group_by_tile(self, index: Array) -> list[Array]:
        return self.raw.group_by_tile(index)

    def read(self, rows: slice, cols: slice) -> Array:
        return self._scale(self.raw.read(rows, cols), cols)

    def take(self, index: Array) -> Array:
        return self._scale(self.raw.take(index), index % self.shape[1])

    def _scale(self, counts: Array, cols: slice | Array) -> Array:
        with np.errstate(all="ignore"):  # Masked pixels hold anything.
            values = counts - self.dark[cols]
            return np.asarray(np.divide(values, self.span[cols], out=values))

    def screen(self, rows: slice, cols: slice) -> Array:
        return self.raw.valid(rows, cols) & self.usable[cols]

    def select_bands(self, kept: Array) -> Source:
        span = np.where(np.isinf(self.span), 0, self.span)
        return CalibratedSource(
            self.raw.select_bands(kept), self.dark[:, kept], span[:, kept]
        )


def calibrated(
    raw: Source, bands: Bands, white: Any, dark: Any
) -> tuple[Source, Array]:
    """Return a source of reflectance, and the positions of the bands that it keeps."""
    n_cols, n_bands = raw.shape[1:]
    dark = _reference(0 if dark is None else dark, "dark", n_cols, bands)
    span = _reference(white, "white", n_cols, bands) - dark
    works = span > 0
    n_needed = max(MIN_WORKING_COLUMNS * works.any(axis=1).sum(), 1)
    kept = np.flatnonzero(works.sum(axis=0) >= n_needed)
    n_masked = np.count_nonzero(~works[:, kept].all(axis=1))
    if not len(kept) or n_masked == n_cols:
        raise ValueError(
            "The white reference is not brighter than the dark one. Are they swapped?"
        )
    if n_masked or len(kept) < n_bands:
        warnings.warn(
            "The white reference is not brighter than the dark one everywhere, so "
            f"{n_bands - len(kept)} bands are dropped and {n_masked} columns masked.",
            stacklevel=3,
        )
    source = CalibratedSource(raw, dark, span)
    return source if len(kept) == n_bands else source.select_bands(kept), kept


def _reference(reference: Any, name: str, n_cols: int, bands: Bands) -> Array:
    """Return a reference's mean over its lines, as ``(n_cols, n_bands)``."""
    if isinstance(getattr(reference, "source", None), Source):  # It is a Scene.
        values = _line_mean(reference, name, bands)
    else:
        values = np.asarray(reference, float)
        values = values.mean(axis=0) if values.ndim == 3 else values
    if values.shape[-1:] == (bands.n_original,):
        values = values[..., bands.indices]
    n_bands = len(bands.indices)
    if values.shape not in ((), (n_bands,), (1, n_bands), (n_cols, n_bands)):
        raise ValueError(
            f"The {name} reference has {values.shape} columns and bands, but the scene "
            f"has ({n_cols}, {bands.n_original})."
        )
    return np.broadcast_to(values, (n_cols, n_bands))


def _line_mean(scene: Any, name: str, bands: Bands) -> Array:
    """Return a scan's mean in each column and original band, or NaN if it has none."""
    source, own = scene.source, scene.bands
    total, count = np.zeros(source.shape[1:]), np.zeros((source.shape[1], 1))
    for rows, cols in source.tiling.windows():
        values, states = source.read(rows, cols), source.screen(rows, cols)
        # Unlike a pixel of the image, one of a dark frame may really be 0.
        counted = (states == VALID) | ((states != SPOILT) & ~values.any(axis=2))
        total[cols] += values.sum(axis=0, dtype=float, where=counted[..., None])
        count[cols, 0] += counted.sum(axis=0)
    # Each may have lost other dead bands, so only those that both have are compared.
    in_reference = own.select(np.isin(own.indices, bands.indices))
    in_scene = bands.select(np.isin(bands.indices, own.indices))
    if own.n_original == bands.n_original and not in_reference.matches(in_scene):
        raise ValueError(f"The {name} reference has {own}, but the scene has {bands}.")
    mean = np.full((len(total), own.n_original), np.nan)
    mean[:, own.indices] = total / np.where(count > 0, count, np.nan)
    return mean
