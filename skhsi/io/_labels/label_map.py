"""An array of labels that knows its legend."""

from typing import Any

import numpy as np

from skhsi.io._raster import Color
from skhsi.utils.arrays import Array


class LabelMap(np.ndarray):
    """A ``(rows, cols)`` integer array in which 0 means unlabelled.

    Slices and copies keep the legend. Arithmetic gives plain arrays.

    Attributes
    ----------
    class_names : dict of int to str
        The names that the file gives to classes.
    colors : dict of int to (red, green, blue)
        The colours that it gives them, from 0 to 255.

    See Also
    --------
    read_labels : Makes one.
    skhsi.Scene.labelled : Gives its pixels and their labels.

    References
    ----------
    :doc:`/labels` lists the files that it comes from.
    """

    class_names: dict[int, str]
    colors: dict[int, Color]

    def __new__(
        cls, labels: Array, class_names: dict[int, str], colors: dict[int, Color]
    ) -> "LabelMap":
        view = labels.view(cls)
        view.class_names, view.colors = class_names, colors
        return view

    def __array_finalize__(self, original: object) -> None:
        self.class_names = getattr(original, "class_names", {})
        self.colors = getattr(original, "colors", {})

    def __array_wrap__(
        self, array: Any, context: Any = None, scalar: Any = None
    ) -> Any:
        return array if array is self else np.asarray(array)[()]

    def __reduce__(self) -> tuple[Any, ...]:
        return LabelMap, (np.asarray(self), self.class_names, self.colors)
