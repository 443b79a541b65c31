"""A result, put in the form that every output format needs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skhsi.io._raster import Color
from skhsi.io._writing.legend import Legend, default_color
from skhsi.scene import Georeference, Scene, Swath
from skhsi.utils.arrays import Array, float_type

# Colour tables have an entry for each value, and GeoTIFF's stop here.
MAX_CLASS_VALUE = 2**16 - 2

STRIP_BYTES = 2**24


class Image(ABC):
    """What the writers take: values in strips, on the grid to be written."""

    dtype: np.dtype[Any]
    nodata: float
    band_names: list[str] | None = None
    wavelengths: Array | None = None
    fwhm: Array | None = None
    #: The number of bands in the original cube, and these bands' positions in it.
    origin: tuple[int, Array] | None = None

    def __init__(self, shape: tuple[int, ...], place: Georeference | None) -> None:
        #: A swath keeps its own shape, and has coordinates instead of a grid.
        self.swath = place if isinstance(place, Swath) else None
        self.grid = None if self.swath else place
        self.lookup = self.grid.lookup if self.grid else None
        size = shape if self.lookup is None else self.lookup.shape
        self.shape = (size[0], size[1], shape[2])
        self.class_names: dict[int, str] = {}
        self.colors: dict[int, Color] = {}

    @abstractmethod
    def strips(self) -> Iterator[tuple[slice, Array]]:
        """Yield the rows of each strip, and its C-ordered values with the fill."""


class Map(Image):
    """An image with its fill value, names and colours, on the grid to be written.

    The values are read strip by strip, so they may be a memory map.
    """

    def __init__(
        self,
        image: Array,
        valid: Array,
        like: Scene | None,
        band_names: Sequence[str] | None,
        legend: Legend,
    ) -> None:
        self._image = image
        self._valid = valid
        super().__init__(image.shape, None if like is None else like.georeference)
        self.band_names = checked_band_names(band_names, image.shape[2])
        low, high, present = self._survey()
        names, colors = legend.resolve(present)
        low, high = min([low, *names]), max([high, *names])
        is_float = image.dtype.kind == "f"
        self.dtype = float_type(image.dtype) if is_float else _integer_type(low, high)
        self.nodata = np.nan if self.dtype.kind == "f" else np.iinfo(self.dtype).max
        self.class_names = {value: _one_line(name) for value, name in names.items()}
        if (
            not is_float
            and image.shape[2] == 1
            and low >= 0
            and high <= MAX_CLASS_VALUE
        ):
            classes = sorted(present | set(names))
            self.nodata = self.nodata if 0 in classes else 0
            self.colors = {0: (0, 0, 0)} | {
                value: colors.get(value) or default_color(value) for value in classes
            }
        elif names or colors:
            raise ValueError(
                "Class names and colours need a single band of integers from 0 to "
                f"{MAX_CLASS_VALUE}; got {image.shape[2]} of type {image.dtype}, with "
                f"classes from {low} to {high}."
            )

    def _survey(self) -> tuple[int, int, set[int]]:
        """Return the range of the valid integers, and those that could be classes."""
        present: set[int] = set()
        low = high = 0
        for rows in row_ranges(self._image.shape):
            if self._image.dtype.kind == "f" or not self._valid[rows].any():
                continue
            values = self._image[rows][self._valid[rows]]
            low, high = min(low, int(values.min())), max(high, int(values.max()))
            if low >= 0 and high <= MAX_CLASS_VALUE:
                counts = np.bincount(values.ravel().astype(np.intp))
                present.update(np.flatnonzero(counts).tolist())
        return low, high, present

    def strips(self) -> Iterator[tuple[slice, Array]]:
        for rows in row_ranges(self.shape):
            if self.lookup is None:
                values, valid = self._image[rows], self._valid[rows]
            else:
                cells = self.lookup[rows]
                source = np.divmod(cells.clip(0), self._image.shape[1])
                values, valid = self._image[source], self._valid[source] & (cells >= 0)
            strip = np.array(values, self.dtype, order="C")
            strip[~valid] = self.nodata
            yield rows, strip


def checked_band_names(names: Sequence[str] | None, n_bands: int) -> list[str] | None:
    """Validate one name for each band."""
    if names is None:
        return None
    listed = [names] if isinstance(names, str) else list(names)
    if len(listed) != n_bands:
        raise ValueError(f"Got {len(listed)} band names for {n_bands} bands.")
    return [_one_line(name) for name in listed]


def _integer_type(low: int, high: int) -> np.dtype[Any]:
    """Return the smallest common type whose largest value stays free for the fill."""
    for name in ("u1", "u2", "i2", "i4"):
        if np.iinfo(name).min <= low and high < np.iinfo(name).max:
            return np.dtype(name)
    return np.dtype("f8")


def _one_line(name: object) -> str:
    return "".join(c if c.isprintable() else " " for c in str(name))


def row_ranges(shape: tuple[int, ...], least_height: int = 1) -> Iterator[slice]:
    """Yield the rows of the strips in which an image is written."""
    height = max(1, least_height, STRIP_BYTES // (8 * shape[1] * shape[2]))
    for top in range(0, shape[0], height):
        yield slice(top, min(top + height, shape[0]))
