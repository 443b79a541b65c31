"""Reading labels out of a label map."""

from collections import Counter
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from skhsi.utils.arrays import Array
from skhsi.utils.fill import HUGE

# What tables and rasters of measurements hold where nothing was measured.
# A table cannot declare its fill, and no measurement takes these values by chance.
NODATA_MARKS = (-999, -9999, -32768)


def labelled_positions(label_map: ArrayLike, valid: Array) -> tuple[Array, Array]:
    """Return the flat indices of the valid, labelled pixels, and their labels."""
    labels = np.asarray(label_map)
    if labels.shape != valid.shape:
        raise ValueError(
            f"The label map has shape {labels.shape}, but the image is {valid.shape}."
        )
    chosen = valid & is_labelled(labels) & ~np.ma.getmaskarray(np.asanyarray(label_map))
    if not chosen.any():
        raise ValueError("The label map labels no valid pixel of the scene.")
    values = labels[chosen]
    if values.dtype.kind == "O":
        values = np.array(values.tolist())
    return np.flatnonzero(chosen), (
        whole_numbers(values) if values.dtype.kind == "f" else values
    )


def whole_numbers(values: Array) -> Array:
    """Return numeric labels as integers, refusing any that is not whole."""
    with np.errstate(invalid="ignore"):
        integers = values.astype(np.int64)
    if len(wrong := values[integers != values]):
        raise ValueError(
            f"Class labels must be whole numbers, but the map holds {wrong[0]:g}. Was "
            "it resampled by interpolation, or is that an undeclared fill value?"
        )
    return integers


def is_labelled(labels: Array) -> Array:
    """Return which entries are not 0, NaN, None or the empty string."""
    if labels.dtype.kind in "US":
        return labels != labels.dtype.type()
    # Only NaN differs from itself.
    return labels.astype(bool) & (labels == labels)


def is_nodata_mark(values: Array) -> Array:
    """Return which numbers, or numbers kept as text, stand for no measurement."""
    if values.dtype.kind in "biuf":
        return np.asarray(np.isin(values, NODATA_MARKS) | (np.abs(values) >= HUGE))
    marks = [f"{mark}{end}" for mark in NODATA_MARKS for end in ("", ".0", ".00")]
    return np.isin(np.char.strip(values.astype(str)), marks)


def distinct_names(names: Collection[str]) -> Array:
    """Number the repeats of a name, since tables and maps need distinct ones."""
    taken, counts, result = set(names), Counter[str](), []
    for name in names:
        label = name
        while counts[name] and label in taken:
            counts[name] += 1
            label = f"{name} ({counts[name]})"
        counts[name] = max(counts[name], 1)
        taken.add(label)
        result.append(label)
    return np.array(result)
