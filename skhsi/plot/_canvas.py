"""The axes, colours and legends that all the pictures share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Larger images are thinned out: no screen shows more, and drawing copies them often.
LONGEST_SIDE = 1200
FINEST_DOTS_PER_INCH = 250
LEGEND_ROWS = 20
NO_DATA_COLOUR = "0.93"
PAGE_INCHES = 14
DOTS_PER_INCH = 90


def matplotlib(module: str) -> Any:
    """Import a module of matplotlib, or say how to install it."""
    return import_extra(f"matplotlib.{module}", "plot")


def one_axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.8)) -> Axes:
    """Return the caller's axes, or those of a new figure."""
    if ax is not None:
        return ax
    return matplotlib("pyplot").subplots(figsize=size, layout="constrained")[1]


def page(*heights: float) -> Array:
    """Return the rows of a new figure that needs no display. Heights are in inches."""
    figure = matplotlib("figure").Figure(
        figsize=(PAGE_INCHES, sum(heights)), dpi=DOTS_PER_INCH, layout="constrained"
    )
    return np.ravel(figure.subfigures(len(heights), height_ratios=heights))


def map_height(shape: tuple[int, ...]) -> float:
    """Return the inches that a page's row of three maps needs."""
    return 0.9 + 3.7 * float(np.clip(shape[0] / shape[1], 0.6, 2))


def panel_grid(count: int, shape: tuple[int, ...]) -> tuple[int, int, float, float]:
    """Return rows, columns, and each panel's width and height in inches."""
    aspect = float(np.clip(shape[0] / shape[1], 0.4, 2.5))
    n_rows = math.ceil(count / max(5, math.sqrt(2 * count * aspect)))
    width = 2.2 / math.sqrt(aspect)
    return n_rows, math.ceil(count / n_rows), width, width * aspect + 0.35


def several_axes(axes: Any, count: int, shape: tuple[int, ...]) -> Array:
    """Return the caller's axes, flat, or a new grid for images of some shape."""
    if axes is None:
        n_rows, n_cols, width, height = panel_grid(count, shape)
        size = (n_cols * width + 1.2, n_rows * height + 0.5)
        figure = matplotlib("pyplot").figure(figsize=size, layout="constrained")
        axes = [figure.add_subplot(n_rows, n_cols, k + 1) for k in range(count)]
    flat = np.ravel(axes)
    if len(flat) < count:
        raise ValueError(f"This picture needs {count} axes; got {len(flat)}.")
    return flat[:count]


def thinned(image: Array, ax: Axes | None = None) -> Array:
    """Return a view of the pixels that are drawn, which are fewer in a small panel."""
    side = LONGEST_SIDE
    if ax is not None:
        inches = max(ax.bbox.size) / ax.figure.dpi
        side = min(side, math.ceil(inches * FINEST_DOTS_PER_INCH))
    step = math.ceil(max(image.shape[:2]) / side)
    return image[::step, ::step]


def palette(count: int) -> Array:
    """Return distinct RGB colours, ``(count, 3)``."""
    paired = matplotlib("cm").tab20.colors
    if count <= len(paired):
        return np.array(paired[::2] + paired[1::2])[:count]
    # Steps of the golden ratio keep consecutive hues far apart.
    steps = np.arange(count)
    hsv = steps * 0.618034 % 1, 0.9 - 0.4 * (steps % 2), 0.95 - 0.2 * (steps % 3)
    return matplotlib("colors").hsv_to_rgb(np.column_stack(hsv))


def checked_names(names: Any, count: int, noun: str) -> list[str]:
    """Return the given names, or else numbered ones."""
    if names is None:
        return [f"{noun} {number + 1}" for number in range(count)]
    if len(names) != count:
        raise ValueError(f"Expected {count} names; got {len(names)}.")
    return [str(name) for name in names]


def side_legend(ax: Axes, handles: Sequence[Any], names: Sequence[str] | Array) -> None:
    """Put a legend to the right of the axes, where it hides nothing."""
    shown = min(len(names), 2 * LEGEND_ROWS)
    legend = ax.legend(
        handles[:shown],
        ["name"] * shown,
        title=None if shown == len(names) else f"First {shown} of {len(names)}",
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        frameon=False,
        fontsize="small",
        ncols=max(1, math.ceil(shown / LEGEND_ROWS)),
    )
    # Matplotlib would read a dollar sign or a leading underscore as markup.
    for text, name in zip(legend.get_texts(), names, strict=False):
        text.set(text=name, parse_math=False)
