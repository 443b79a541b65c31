"""An image with its coordinates, its scale bar and, if it is turned, its north.

The axes always count columns and rows. Only their ticks are in map coordinates.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from skhsi.plot._canvas import NO_DATA_COLOUR, matplotlib
from skhsi.plot._ground import Ground
from skhsi.scene import Georeference, Scene
from skhsi.utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

FONT_POINTS = 8
LONGEST_BAR = 0.4  # Of the image's width.
# UTM's own north is up to 3° off, which needs no arrow.
UPRIGHT_DEGREES = 5
UNIT_SYMBOLS = {"metre": "m", "meter": "m", "foot": "ft", "us survey foot": "US ft"}


def show(
    ax: Axes,
    thin: Array,
    shape: tuple[int, ...],
    like: Scene | None = None,
    *,
    framed: bool = True,
    **style: Any,
) -> AxesImage:
    """Draw the thinned copy of a map of some shape, in its scene's frame if given."""
    ground = Ground(shape[:2]) if like is None else Ground.of(like, shape)
    extent = (-0.5, ground.shape[1] - 0.5, ground.shape[0] - 0.5, -0.5)
    ax.set(xticks=[], yticks=[], facecolor=NO_DATA_COLOUR)
    drawn = ax.imshow(thin, extent=extent, origin="upper", **style)
    if (steps := ground.steps) is not None:
        across, down = np.hypot(*steps)
        ax.set_aspect(down / across)
    if like is not None and framed:
        ax.set_autoscale_on(False)
        _add_coordinates(ax, ground)
        if steps is not None:
            _add_scale_bar(ax, across, ground.shape[1])
            if like.crs.is_projected or like.crs.is_geographic:
                _add_north(ax, steps)
    return drawn


def _add_coordinates(ax: Axes, ground: Ground) -> None:
    """Tick the bottom and left edges where they cross round coordinates."""
    # Without a grid, the coordinates are the pixels' own numbers.
    grid = ground.grid or Georeference((1, 0, -0.5, 0, 1, -0.5))
    titles = _titles(grid) if ground.grid else ("Column", "Row")
    n_rows, n_cols = ground.shape
    corners = grid.to_ground(
        np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (n_cols, n_rows)
    )
    a, b, _, d, e, _ = grid.transform
    # In an image that is turned on its side, y changes along the bottom.
    order = (0, 1) if abs(a * e) >= abs(b * d) else (1, 0)
    edges = (ax.xaxis, n_cols, corners[[2, 3]]), (ax.yaxis, n_rows, corners[[0, 2]])
    for (axis, length, ends), which in zip(edges, order, strict=True):
        first, last = ends[:, which]
        n_ticks = 3 if 2 * length > max(ground.shape) else 1
        values = _round_values(first, last, n_ticks, whole=ground.grid is None)
        axis.set_ticks(
            (values - first) / (last - first) * length - 0.5,
            [f"{value:.10g}".replace("-", "−") for value in values.round(9) + 0.0],
        )
        axis.set_label_text(titles[which], fontsize=FONT_POINTS)
        if b or d:
            _add_grid_lines(ax, grid, corners, which, values)
    ax.tick_params(labelsize=FONT_POINTS, length=2, pad=2)
    for label in ax.get_yticklabels():
        label.set(rotation=90, verticalalignment="center")


def _titles(grid: Georeference) -> tuple[str, str]:
    crs = grid.crs
    if crs is None:
        return "x", "y"
    if crs.is_geographic:
        return "Longitude (°)", "Latitude (°)"
    unit = UNIT_SYMBOLS.get(crs.units_factor[0].lower(), crs.units_factor[0])
    x, y = ("Easting", "Northing") if crs.is_projected else ("x", "y")
    return f"{x} ({unit})", f"{y} ({unit})"


def _round_values(first: float, last: float, count: int, whole: bool) -> Array:
    """Return about ``count`` round numbers between two others."""
    low, high = sorted((first, last))
    locator = matplotlib("ticker").MaxNLocator(
        count + 1, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1
    )
    values = locator.tick_values(low, high)
    values = values[(values >= low) & (values <= high)]
    return values[:: math.ceil(len(values) / count) or 1]


def _add_grid_lines(
    ax: Axes, grid: Georeference, corners: Array, which: int, values: Array
) -> None:
    """Draw the lines on which a coordinate has the ticks' values, since they slant."""
    ends = np.tile([corners.min(axis=0), corners.max(axis=0)], (len(values), 1, 1))
    ends[..., which] = values[:, None]
    lines = matplotlib("collections").LineCollection(
        grid.to_cells(ends) - 0.5, colors="white", linewidths=0.5, alpha=0.7
    )
    ax.add_collection(lines, autolim=False)


def _add_scale_bar(ax: Axes, column_metres: float, n_cols: int) -> None:
    longest = LONGEST_BAR * column_metres * n_cols
    decade = 10.0 ** math.floor(math.log10(longest))
    metres = max(
        lead * decade for lead in (1, 2, 5) if lead <= max(longest / decade, 1)
    )
    boxes = matplotlib("offsetbox")
    bar = boxes.AuxTransformBox(ax.transData)
    span = [0, metres / column_metres], [0, 0]
    bar.add_artist(
        matplotlib("lines").Line2D(*span, color="black", lw=2.5, solid_capstyle="butt")
    )
    text = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    _add_box(ax, bar, text, "lower left")


def _add_north(ax: Axes, steps: Array) -> None:
    across, down = np.linalg.solve(steps, [0, 1]) * np.hypot(*steps)
    degrees = math.degrees(math.atan2(-down, across))
    if abs(degrees - 90) > UPRIGHT_DEGREES:
        arrow = matplotlib("offsetbox").DrawingArea(14, 14)
        outline = np.array([-5 + 4j, 7, -5 - 4j, -2]) * np.exp(1j * np.radians(degrees))
        corners = np.c_[outline.real, outline.imag] + 7
        arrow.add_artist(matplotlib("patches").Polygon(corners, color="black"))
        _add_box(ax, arrow, "N", "upper right")


def _add_box(ax: Axes, symbol: Any, text: str, corner: str) -> None:
    boxes = matplotlib("offsetbox")
    caption = boxes.TextArea(text, textprops={"fontsize": FONT_POINTS})
    column = boxes.VPacker(children=[caption, symbol], align="center", pad=1, sep=2)
    box = boxes.AnchoredOffsetbox(corner, child=column, pad=0.25, borderpad=0.3)
    box.patch.set(alpha=0.75, linewidth=0)
    box.set_in_layout(False)
    ax.add_artist(box)
