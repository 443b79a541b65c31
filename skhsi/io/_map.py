"""A result, put in the form that every output format needs."""

import colorsys
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from skhsi._numerics.arrays import Array, float_type
from skhsi.io._raster import Color
from skhsi.scene import Scene
from skhsi.scene._sources import STRIP_BYTES

# Colour tables have an entry for each value, and GeoTIFF's stop here.
MAX_CLASS_VALUE = 2**16 - 2


class Map:
    """An image with its fill value, names and colours, on the grid to be written.

    The values are read strip by strip, so they may be a memory map.
    """

    def __init__(
        self,
        image: Array,
        valid: Array,
        like: Scene | None,
        band_names: Sequence[str] | None,
        class_names: dict[int, str],
        colors: dict[int, Color],
    ) -> None:
        self._image = image
        self._valid = valid
        self.georeference = None if like is None else like.georeference
        self._lookup = self.georeference.lookup if self.georeference else None
        grid = image if self._lookup is None else self._lookup
        self.shape = (grid.shape[0], grid.shape[1], image.shape[2])
        self.band_names = checked_band_names(band_names, image.shape[2])
        self.class_names: dict[int, str] = {}
        self.colors: dict[int, Color] = {}
        self.nodata: float = np.nan
        if image.dtype.kind == "f":
            self.dtype = float_type(image.dtype)
        else:
            self._describe_integers(class_names, colors)
        if (class_names or colors) and not self.colors:
            raise ValueError(
                "Class names and colours need a single band of integers from 0 to "
                f"{MAX_CLASS_VALUE}; got {image.shape[2]} of type {image.dtype}."
            )

    def _describe_integers(
        self, names: dict[int, str], colors: dict[int, Color]
    ) -> None:
        present: set[int] = set()
        low = high = 0
        is_one_band = self._image.shape[2] == 1
        for rows in _row_ranges(self._image.shape):
            values = self._image[rows][self._valid[rows]]
            if values.size:
                low, high = min(low, int(values.min())), max(high, int(values.max()))
                if is_one_band and low >= 0 and high <= MAX_CLASS_VALUE:
                    counts = np.bincount(values.ravel().astype(np.intp))
                    present.update(np.flatnonzero(counts).tolist())
        high = max([high, *names])
        is_class_map = is_one_band and low >= 0 and high <= MAX_CLASS_VALUE
        # The type's largest value is kept free, to serve as the fill.
        fitting = (
            np.dtype(name)
            for name in ("u1", "u2", "i2", "i4")
            if np.iinfo(name).min <= low and high < np.iinfo(name).max
        )
        self.dtype = next(fitting, np.dtype("f8"))
        if is_class_map and 0 not in present and 0 not in names:
            self.nodata = 0
        elif self.dtype.kind != "f":
            self.nodata = np.iinfo(self.dtype).max
        if is_class_map:
            self.class_names = {v: _one_line(name) for v, name in names.items()}
            self.colors = {0: (0, 0, 0)} | {
                value: colors.get(value) or _default_color(value)
                for value in sorted(present | set(names))
            }

    def strips(self) -> Iterator[tuple[slice, Array]]:
        """Yield the rows of each strip, and its C-ordered values with the fill."""
        for rows in _row_ranges(self.shape):
            if self._lookup is None:
                values, valid = self._image[rows], self._valid[rows]
            else:
                cells = self._lookup[rows]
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


def by_class_value(items: Mapping[Any, Any] | Sequence[Any] | None) -> dict[int, Any]:
    """Return a mapping as it is, and give a list's items to the classes 1, 2, ..."""
    if items is None:
        return {}
    pairs = items.items() if isinstance(items, Mapping) else enumerate(items, start=1)
    table = {int(value): item for value, item in pairs}
    if any(value < 0 for value in table):
        raise ValueError(f"A class with a name or colour cannot be {min(table)}.")
    return table


def checked_color(color: Any) -> Color:
    """Validate ``"#rrggbb"``, or red, green and blue as bytes or as floats to 1."""
    if isinstance(color, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", color):
        color = list(bytes.fromhex(color[1:]))
    channels = np.asarray(color)
    if channels.dtype.kind == "f" and (channels <= 1).all():
        channels = np.rint(channels * 255)
    if (
        channels.dtype.kind not in "iuf"
        or channels.shape not in ((3,), (4,))
        or not ((channels >= 0) & (channels <= 255)).all()
    ):
        raise ValueError(f"A colour is '#rrggbb' or (red, green, blue); got {color!r}.")
    return int(channels[0]), int(channels[1]), int(channels[2])


def _default_color(value: int) -> Color:
    # Steps of the golden angle keep neighbouring classes far apart in hue.
    hue, brightness = (value * 0.381966) % 1, 0.95 - 0.2 * (value % 3)
    return checked_color(colorsys.hsv_to_rgb(hue, 0.7, brightness))


def _one_line(name: object) -> str:
    return "".join(c if c.isprintable() else " " for c in str(name))


def _row_ranges(shape: tuple[int, ...]) -> Iterator[slice]:
    height = max(1, STRIP_BYTES // (8 * shape[1] * shape[2]))
    for top in range(0, shape[0], height):
        yield slice(top, min(top + height, shape[0]))
