"""The names and colours of a map's classes."""

import colorsys
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skhsi.io._raster import Color

ByClass = Mapping[Any, Any] | Sequence[Any] | None


@dataclass
class Legend:
    """What the caller gave, over what the map itself knows of its classes."""

    class_names: ByClass
    colors: ByClass
    own_names: dict[int, str] = field(default_factory=dict)
    own_colors: dict[int, Color] = field(default_factory=dict)
    #: All the classes in order, where a model tells them.
    classes: Sequence[int] = ()

    def resolve(
        self, present: Collection[int]
    ) -> tuple[dict[int, str], dict[int, Color]]:
        """Return the names and the colours by value, given the values in the map."""
        names = self.own_names | self._by_value(self.class_names, present)
        colors = self.colors
        if isinstance(colors, Mapping):
            values = {name: value for value, name in names.items()}
            for key in colors:
                if isinstance(key, str) and key not in values:
                    raise ValueError(f"colors names {key!r}, which is not a class.")
            colors = {values.get(key, key): color for key, color in colors.items()}
        palette = self.own_colors | self._by_value(colors, present)
        return names, {value: checked_color(color) for value, color in palette.items()}

    def _by_value(self, items: ByClass, present: Collection[int]) -> dict[int, Any]:
        if items is None:
            return {}
        if isinstance(items, Mapping):
            return {int(value): item for value, item in items.items()}
        for values in (self.classes, sorted(set(present) - {0})):
            if len(values) == len(items):
                return dict(zip(values, items, strict=True))
        may_start_at_0 = 0 in present and len(present) == len(items)
        if may_start_at_0 or max(present, default=0) > len(items):
            raise ValueError(
                f"It is unclear which classes {len(items)} names or colours belong to: "
                f"the map holds {sorted(present)}. Give a dict by class value."
            )
        return dict(enumerate(items, start=1))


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


def default_color(value: int) -> Color:
    """Return a colour whose hue is a golden angle from the previous class's."""
    hue, brightness = (value * 0.381966) % 1, 0.95 - 0.2 * (value % 3)
    return checked_color(colorsys.hsv_to_rgb(hue, 0.7, brightness))
