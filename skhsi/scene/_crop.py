"""A window of a scene."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from skhsi.scene._georeference import GRID_TOLERANCE, Georeference
from skhsi.scene._sources import Source, Window, shift
from skhsi.utils.arrays import Array

if TYPE_CHECKING:
    from skhsi.scene._scene import Scene


class CropSource(Source):
    """Reads a window of another scene on demand."""

    def __init__(self, whole: Scene, window: Window) -> None:
        self.whole = whole
        self.window = rows, cols = window
        self.shape = (rows.stop - rows.start, cols.stop - cols.start, whole.shape[2])
        self.dtype = whole.dtype

    @property
    def nbytes(self) -> int:
        return self.whole.source.nbytes

    @property
    def files(self) -> tuple[Path, ...]:
        return self.whole.files

    @property
    def is_tiled(self) -> bool:
        return self.whole.source.is_tiled

    def read(self, rows: slice, cols: slice) -> Array:
        return self.whole.source.read(*self._outer_window(rows, cols))

    def valid(self, rows: slice, cols: slice) -> Array:
        return self.whole.valid(*self._outer_window(rows, cols))

    def prepare(self, index: int) -> None:
        self.whole.source.prepare(int(self._outer_index(np.array(index))))

    def take(self, index: Array) -> Array:
        return self.whole.source.take(self._outer_index(index))

    def group_by_tile(self, index: Array) -> list[Array]:
        return self.whole.source.group_by_tile(self._outer_index(index))

    def select_bands(self, kept: Array) -> Source:
        return CropSource(self.whole.select_bands(kept), self.window)

    def _outer_window(self, rows: slice, cols: slice) -> Window:
        return shift(rows, self.window[0].start), shift(cols, self.window[1].start)

    def _outer_index(self, index: Array) -> Array:
        down, across = np.divmod(index, self.shape[1])
        top, left = self.window[0].start, self.window[1].start
        return (down + top) * self.whole.shape[1] + across + left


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
    if georeference is None or georeference.lookup is not None:
        raise ValueError("Only a scene with a transform can be cropped to bounds.")
    box = np.asarray(bounds, float)
    if box.shape != (4,) or not np.isfinite(box).all():
        raise ValueError(f"bounds is (left, bottom, right, top); got {bounds!r}.")
    cells = georeference.to_cells(box[[[0, 1], [0, 3], [2, 1], [2, 3]]])
    left, top = np.floor(cells.min(axis=0) + GRID_TOLERANCE).clip(0)
    right, bottom = np.ceil(cells.max(axis=0) - GRID_TOLERANCE).clip(0)
    return slice(int(top), int(bottom)), slice(int(left), int(right))
