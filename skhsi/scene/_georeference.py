"""Where a scene's pixels lie on the ground."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skhsi.utils.arrays import Array, read_only
from skhsi.utils.extras import import_extra

# Two grids are the same if their corners agree to this fraction of a pixel.
GRID_TOLERANCE = 0.01
# A CRS that GDAL would download. It resolves the OGC's addresses offline, so they pass.
_ADDRESS = re.compile(r"(?i)\s*(ESRI::)?(/vsi|\w+://(?!(www\.)?opengis\.net/def/crs/))")


@dataclass(frozen=True)
class Georeference:
    """A map grid, held in plain types so that it needs no GDAL to travel.

    ``transform`` is ``(a, b, c, d, e, f)``: the corner of a cell lies at
    ``x = a col + b row + c`` and ``y = d col + e row + f``. The cells are the
    scene's pixels, unless ``lookup`` gives each cell's flat pixel index, or -1.
    """

    transform: tuple[float, ...]
    crs_text: str | None = None
    lookup: Array | None = None

    @classmethod
    def checked(cls, transform: Any, crs: Any = None) -> "Georeference":
        """Validate an ``Affine`` or its six numbers, and a CRS or its name."""
        if transform is None:
            raise ValueError("A crs needs a transform, to place the pixels in it.")
        numbers = np.array(tuple(transform), float)
        is_affine = numbers.shape in ((6,), (9,)) and (np.abs(numbers) < 1e100).all()
        if not is_affine or _is_unusable(*numbers[:5]):
            raise ValueError(
                "A transform is an invertible Affine, or its numbers (a, b, c, d, e, f)"
                f"; got {numbers.tolist()}. Affine.from_gdal converts GDAL's order."
            )
        crs_text = _rasterio_crs(crs).to_wkt() if crs else None
        return cls(tuple(numbers[:6].tolist()), crs_text)

    @classmethod
    def from_centres(
        cls, x: Array, y: Array, crs: Any = None, stated: Array | None = None
    ) -> "Georeference":
        """Fit a grid to the pixels' centres, which broadcast to ``(rows, cols)``.

        ``stated`` is a transform in GDAL's order. It gives the step along an axis
        that has a single pixel.
        """
        x, y = np.broadcast_arrays(x, y)
        steps = np.full(6, np.nan) if stated is None else stated
        first_row = np.column_stack([x[0], y[0]]).astype(float)
        first_col = np.column_stack([x[:, 0], y[:, 0]]).astype(float)
        across = _mean_step(first_row, steps[[1, 4]])
        down = _mean_step(first_col, steps[[2, 5]])
        corner = first_row[0] - (across + down) / 2
        place = cls.checked(np.column_stack([across, down, corner]).ravel(), crs)

        # The grid must pass through the first row, the first column and the far corner.
        n_rows, n_cols = x.shape
        rows = np.r_[np.zeros(n_cols), np.arange(n_rows), n_rows - 1].astype(int)
        cols = np.r_[np.arange(n_cols), np.zeros(n_rows), n_cols - 1].astype(int)
        centres = np.column_stack([x[rows, cols], y[rows, cols]])
        # In pixels. It matters where the coordinates are stored as float32.
        rounding = np.spacing(np.abs(centres).max()) / np.hypot(*across)
        misfit = place.to_cells(centres) - np.column_stack([cols, rows]) - 0.5
        if not np.abs(misfit).max() <= 10 * GRID_TOLERANCE + rounding:
            raise ValueError("The coordinates are not evenly spaced.")
        return place

    @property
    def is_gridded(self) -> bool:
        """Whether the scene's pixels are themselves the cells of the grid."""
        return self.lookup is None

    @property
    def crs(self) -> Any:
        """The coordinate system as a ``rasterio.crs.CRS``, or None."""
        return _rasterio_crs(self.crs_text) if self.crs_text else None

    @property
    def affine(self) -> Any:
        """The transform as an ``Affine``."""
        return import_extra("rasterio", "io").Affine(*self.transform)

    def grid_shape(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """Return the rows and columns of the grid, given those of the scene."""
        shape = shape if self.lookup is None else self.lookup.shape
        return shape[0], shape[1]

    def to_ground(self, cells: Array) -> Array:
        """Convert points from ``(..., 2)`` columns and rows to x and y."""
        matrix = np.reshape(self.transform, (2, 3))
        return cells @ matrix[:, :2].T + matrix[:, 2]

    def to_cells(self, points: Array) -> Array:
        """Convert points from ``(..., 2)`` x and y to columns and rows."""
        matrix = np.reshape(self.transform, (2, 3))
        return (points - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T

    def shifted(self, top: int, left: int) -> "Georeference":
        """Return the grid whose first cell is this one's ``(top, left)``."""
        a, b, _, d, e, _ = self.transform
        x, y = self.to_ground(np.array([left, top])).tolist()
        return replace(self, transform=(a, b, x, d, e, y))

    def cropped(self, rows: slice, cols: slice, n_cols: int) -> "Georeference":
        """Return the georeference of a window of a scene that is ``n_cols`` wide."""
        if self.lookup is None:
            return self.shifted(rows.start, cols.start)
        down, across = np.divmod(self.lookup, n_cols)
        inside = (rows.start <= down) & (down < rows.stop)
        inside &= (cols.start <= across) & (across < cols.stop)
        index = (down - rows.start) * (cols.stop - cols.start) + across - cols.start
        return replace(self, lookup=read_only(np.where(inside, index, -1)))

    def locate(
        self, other: "Georeference", shape: tuple[int, ...]
    ) -> tuple[int, int] | None:
        """Return the cell at which an image starts, or None if it is off this grid."""
        if self.crs_text and other.crs_text and not self._has_crs_of(other):
            return None
        corners = np.array([[0, 0], [shape[1], 0], [0, shape[0]]])
        shifts = self.to_cells(other.to_ground(corners)) - corners
        left, top = start = np.rint(shifts[0])
        is_aligned = np.abs(shifts - start).max() <= GRID_TOLERANCE
        return (int(top), int(left)) if is_aligned else None

    def _has_crs_of(self, other: "Georeference") -> bool:
        if self.crs_text == other.crs_text or self.crs == other.crs:
            return True
        # ENVI's dialect of WKT renames a system and drops the order of its axes.
        definition = self.crs.to_dict()
        code = self.crs.to_authority()
        is_same_code = code is not None and code == other.crs.to_authority()
        return is_same_code or bool(definition and definition == other.crs.to_dict())


def describe_grid(shape: tuple[int, ...], georeference: Georeference | None) -> str:
    """Describe an image's grid for an error message."""
    if georeference is None:
        return f"{shape[0]} x {shape[1]} pixels, not georeferenced"
    shape = georeference.grid_shape(shape)
    numbers = ", ".join(f"{number:.12g}" for number in georeference.transform)
    crs = georeference.crs
    name = "no CRS"
    if crs is not None:
        name = ":".join(crs.to_authority() or ()) or crs.to_proj4() or crs.to_wkt()
    return f"{shape[0]} x {shape[1]} pixels, transform ({numbers}), {name}"


def _mean_step(points: Array, stated: Array) -> Array:
    return (points[-1] - points[0]) / (len(points) - 1) if len(points) > 1 else stated


def _is_unusable(a: float, b: float, c: float, d: float, e: float) -> bool:
    """Return whether a transform is singular, or is a north-up one in GDAL's order."""
    return a * e == b * d or (c == e == 0 and a != 0)


def _rasterio_crs(crs: Any) -> Any:
    # A file may give any text as its CRS, and GDAL would download an address.
    if isinstance(crs, str) and _ADDRESS.match(crs):
        raise ValueError(f"A CRS is a code or a definition, not the address {crs!r}.")
    return import_extra("rasterio.crs", "io").CRS.from_user_input(crs)
