"""A window of a scene."""

import numpy as np
from numpy.typing import ArrayLike

from skhsi.scene._georeference import GRID_TOLERANCE, Georeference
from skhsi.scene._sources import Source, require_one_image
from skhsi.scene._stored import StoredSource
from skhsi.scene._tiling import Window, shifted, window_shape
from skhsi.utils.arrays import Array


class CropSource(Source):
    """Reads a window of another source on demand."""

    def __init__(self, whole: Source, window: Window) -> None:
        require_one_image(whole)
        super().__init__((*window_shape(window), whole.shape[2]), whole.dtype)
        self.whole, self.parents, self.is_tiled = whole, (whole,), whole.is_tiled
        self.corner = window[0].start, window[1].start

    def read(self, rows: slice, cols: slice) -> Array:
        return self.whole.read(*shifted((rows, cols), *self.corner))

    def screen(self, rows: slice, cols: slice) -> Array:
        return self.whole.valid(*shifted((rows, cols), *self.corner))

    def prepare(self, index: int) -> None:
        self.whole.prepare(int(self._outer_index(np.array(index))))

    def take(self, index: Array) -> Array:
        return self.whole.take(self._outer_index(index))

    def group_by_tile(self, index: Array) -> list[Array]:
        return self.whole.group_by_tile(self._outer_index(index))

    def select_bands(self, kept: Array) -> Source:
        window = shifted(self.whole_window, *self.corner)
        return CropSource(self.whole.select_bands(kept), window)

    def _outer_index(self, index: Array) -> Array:
        down, across = np.divmod(index, self.shape[1])
        return (down + self.corner[0]) * self.whole.shape[1] + across + self.corner[1]


def crop_of(whole: Source, window: Window) -> Source:
    """Return a source of a window of another, which reads as little as it can."""
    part = whole.narrowed(window) if isinstance(whole, StoredSource) else None
    return part or CropSource(whole, window)


def checked_window(rows: object, cols: object, shape: tuple[int, ...]) -> Window:
    """Give two slices explicit bounds inside an image."""
    window = []
    for name, span, size in (("rows", rows, shape[0]), ("cols", cols, shape[1])):
        span = slice(None) if span is None else span
        if not isinstance(span, slice) or span.step not in (None, 1):
            raise ValueError(f"{name} must be a slice with no step; got {span!r}.")
        start, stop, _ = span.indices(size)
        if start >= stop:
            raise ValueError(f"The crop holds none of the scene's {size} {name}.")
        window.append(slice(start, stop))
    return window[0], window[1]


def window_around(bounds: ArrayLike, georeference: Georeference | None) -> Window:
    """Return the smallest window that covers ``(left, bottom, right, top)``."""
    if georeference is None or not georeference.is_gridded:
        raise ValueError("Only a scene with a transform can be cropped to bounds.")
    box = np.asarray(bounds, float)
    if box.shape != (4,) or not np.isfinite(box).all():
        raise ValueError(f"bounds is (left, bottom, right, top); got {bounds!r}.")
    cells = georeference.to_cells(box[[[0, 1], [0, 3], [2, 1], [2, 3]]])
    left, top = np.floor(cells.min(axis=0) + GRID_TOLERANCE).clip(0)
    right, bottom = np.ceil(cells.max(axis=0) - GRID_TOLERANCE).clip(0)
    return slice(int(top), int(bottom)), slice(int(left), int(right))
