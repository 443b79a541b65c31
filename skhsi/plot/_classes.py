"""Pictures of categories across an image."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from skhsi.base import require_pixels
from skhsi.plot._canvas import (
    checked_names,
    matplotlib,
    one_axes,
    palette,
    several_axes,
    side_legend,
    thinned,
)
from skhsi.plot._frame import show
from skhsi.plot._images import as_image
from skhsi.scene import Scene
from skhsi.utils.arrays import Array
from skhsi.utils.labels import labelled_positions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FOLD_ROLES = {"training": "#0072b2", "test": "#e69f00", "left out": "#b3b3b3"}


def plot_class_map(
    labels: ArrayLike,
    class_names: Mapping[Any, str] | Sequence[str] | None = None,
    *,
    like: Scene | None = None,
    colors: Mapping[Any, Any] | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Show a map of classes, with a legend.

    Parameters
    ----------
    labels : array-like of shape (rows, cols)
        Numbers or text. 0, NaN and the empty string are left blank.
    class_names : mapping or sequence of str, optional
        The name of each label, or of the map's sorted labels in turn. A longer list
        names the labels from 1. Maps drawn with the same names get the same colours,
        even if one of them lacks a class.
    like : Scene, optional
        The scene that was mapped, which gives coordinates and a scale bar.
    colors : mapping, optional
        A label's colour: any that matplotlib knows, or integer RGB from 0 to 255 as in
        a label file.
    legend : bool, default=True
        Whether to list the classes that the map holds.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    See Also
    --------
    plot_map : A map of a quantity.

    Examples
    --------
    >>> ax = plot_class_map([[0, 1], [2, 2]], {1: "corn", 2: "oats"})
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['corn', 'oats']
    """
    image = as_image(labels, ("rows", "cols"))
    index, values = labelled_positions(image, np.ones(image.shape, bool))
    present = np.unique(values)
    classes = present.tolist()
    if not isinstance(class_names, Mapping):
        listed = classes if class_names is None else class_names
        numbers = list(range(1, len(listed) + 1))
        named = numbers if set(classes) < set(numbers) else classes
        names = checked_names(listed, len(named), "class")
        class_names = dict(zip(named, names, strict=True))
    chosen = class_colors({*classes, *filter(None, class_names)}, colors)
    table = np.array([(0, 0, 0, 0), *(chosen[label] for label in classes)], np.float32)
    codes = np.zeros(image.shape, np.int32)
    codes.flat[index] = np.searchsorted(present, values) + 1
    ax = one_axes(ax)
    show(ax, table[thinned(codes, ax)], image.shape, like, interpolation="nearest")
    if legend:
        patches = [matplotlib("patches").Patch(color=row) for row in table[1:]]
        side_legend(ax, patches, [str(class_names.get(c, c)) for c in classes])
    return ax


def plot_folds(cv: Any, X: Any, y: Any = None, *, axes: Any = None) -> Array:
    """Show where each split of a cross-validation trains and tests.

    Parameters
    ----------
    cv : splitter, or iterable of (train, test) row numbers
        Any scikit-learn splitter.
    X : Pixels of shape (n_pixels, n_bands)
        The rows to split.
    y : array-like of shape (n_pixels,), optional
        Their labels, if the splitter needs them.
    axes : array-like of matplotlib.axes.Axes, optional
        One for each split. By default a new figure.

    Returns
    -------
    ndarray of shape (n_splits,)
        The axes.

    See Also
    --------
    skhsi.model_selection.RegionKFold : Folds of whole regions.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> from skhsi.model_selection import SpatialBlockKFold
    >>> pixels = make_field_scene(random_state=0).scene.pixels()
    >>> len(plot_folds(SpatialBlockKFold(3), pixels))
    3
    """
    if hasattr(cv, "split"):
        pixels = require_pixels(cv, X)
        splits = list(cv.split(pixels, y))
    else:
        pixels, splits = require_pixels(plot_folds, X), list(cv)
    axes = several_axes(axes, len(splits), pixels.scene.shape)
    names = dict(enumerate(FOLD_ROLES, 1))
    colors = dict(enumerate(FOLD_ROLES.values(), 1))
    for number, (ax, (train, test)) in enumerate(zip(axes, splits, strict=True), 1):
        roles = np.full(len(pixels), 3, np.uint8)
        roles[train], roles[test] = 1, 2
        image = pixels.to_image(roles)
        plot_class_map(image, names, colors=colors, legend=ax is axes[-1], ax=ax)
        ax.set_title(f"Split {number}", fontsize="medium")
    return axes


def class_colors(
    classes: set[Any], given: Mapping[Any, Any] | None
) -> dict[Any, tuple[float, ...]]:
    """Return each class's RGBA colour: the given one, or else one of the palette."""
    colors = dict(zip(sorted(classes), palette(len(classes)), strict=True))
    for label, colour in (given or {}).items():
        is_bytes = np.asarray(colour).dtype.kind in "iu"
        colors[label] = np.divide(colour, 255) if is_bytes else colour
    to_rgba = matplotlib("colors").to_rgba
    return {label: to_rgba(colour) for label, colour in colors.items()}
