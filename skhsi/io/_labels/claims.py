"""Which pixels each feature or region covers, and the label map that follows."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from skhsi.io._labels.label_map import LabelMap
from skhsi.io._problems import warn
from skhsi.io._raster import Color
from skhsi.io._spelling import unify_spellings
from skhsi.utils.arrays import Array


@dataclass(frozen=True)
class Claims:
    """What a reader of vectors or regions returns: features, and their pixels."""

    origin: object
    #: The rows and columns of the scene.
    shape: tuple[int, int]
    #: One for each feature. A value that is missing is None or NaN.
    ids: Array
    values: Array
    #: A pair for each claim: the feature's position and the pixel's flat index.
    features: Array
    pixels: Array
    colors: dict[str, Color] = field(default_factory=dict)


def has_value(values: Array) -> Array:
    """Return which values, or rows of them, are not None, NaN or blank."""
    if values.dtype.kind in "OU":
        present = np.vectorize(_is_present, [bool])(values)
    else:
        present = values == values
    return np.asarray(present if present.ndim == 1 else present.all(axis=1))


def _is_present(value: Any) -> bool:
    if isinstance(value, str):
        return bool(value.strip())
    return value is not None and not (isinstance(value, Real) and value != value)


def burn(parts: Sequence[Claims], unlabelled: Collection[Any]) -> LabelMap:
    """Rasterise features: each pixel gets the class that covers it, or 0 if two do."""
    origin = ", ".join(str(part.origin) for part in parts)
    classes = _classes(origin, [part.values for part in parts])
    not_classes = {_class_of(origin, value) for value in unlabelled}
    if n_missing := classes.count(None):
        warn(f"{origin}: {n_missing} of {len(classes)} features have no class.")
    numbers, names = number_classes(set(classes) - not_classes - {None})
    codes = np.array([numbers.get(name, 0) for name in classes], np.int64)
    starts = np.cumsum([0, *(len(part.ids) for part in parts)])
    features = [p.features + start for p, start in zip(parts, starts, strict=False)]
    claims = codes[np.concatenate(features)]
    pixels = np.concatenate([part.pixels for part in parts])[claims > 0]
    claims = claims[claims > 0]
    labels = np.zeros(parts[0].shape, np.int64)
    labels.flat[pixels] = claims
    disputed = np.unique(pixels[labels.flat[pixels] != claims])
    labels.flat[disputed] = 0
    if len(disputed):
        warn(f"{origin}: {len(disputed):,} pixels with two classes stay unlabelled.")
    kept = set(np.unique(labels.flat[pixels]).tolist()) - {0}
    if not kept:
        raise ValueError(f"{origin} gives no pixel a class.")
    if lost := [name for name, number in numbers.items() if number not in kept]:
        warn(f"{origin}: no pixel falls to the classes {lost}.")

    colors = {name: color for part in parts for name, color in part.colors.items()}
    palette = {n: colors[str(c)] for c, n in numbers.items() if str(c) in colors}
    return LabelMap(labels, names, palette)


def number_classes(classes: set[Any]) -> tuple[dict[Any, int], dict[int, str]]:
    """Return each class's value in the map, and the names of renumbered ones."""
    ordered = sorted(classes, key=lambda name: (isinstance(name, str), name))
    if all(type(name) is int and 0 < name < 2**31 for name in classes):
        return {name: name for name in ordered}, {}
    numbers = {name: number for number, name in enumerate(ordered, start=1)}
    return numbers, {number: str(name) for name, number in numbers.items()}


def _classes(origin: str, columns: list[Array]) -> list[Any]:
    """Return each feature's class as an integer or a name, or None."""
    classes = [_class_of(origin, v) for column in columns for v in column.tolist()]
    names = iter(unify_spellings([name for name in classes if isinstance(name, str)]))
    return [next(names) if isinstance(name, str) else name for name in classes]


def _class_of(origin: str, value: Any) -> int | str | None:
    if not _is_present(value):
        return None
    if isinstance(value, str | bool):
        text = unicodedata.normalize("NFC", str(value).strip())
        return int(float(text)) if re.fullmatch(r"-?\d{1,15}(\.0*)?", text) else text
    if isinstance(value, Real) and float(value).is_integer():
        return int(float(value))
    raise ValueError(
        f"{origin}: a class is a name or a whole number; got {value!r}. "
        "read_samples reads measured values."
    )
