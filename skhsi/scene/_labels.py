"""Reading labels out of a label map."""

import numpy as np
from numpy.typing import ArrayLike

from skhsi._numerics.arrays import Array


def labelled_positions(label_map: ArrayLike, valid: Array) -> tuple[Array, Array]:
    """Return the flat indices of the valid, labelled pixels, and their labels."""
    labels = np.asarray(label_map)
    if labels.shape != valid.shape:
        raise ValueError(
            f"The label map has shape {labels.shape}, but the image is {valid.shape}."
        )
    chosen = (
        valid & _is_labelled(labels) & ~np.ma.getmaskarray(np.asanyarray(label_map))
    )
    if not chosen.any():
        raise ValueError("The label map labels no valid pixel of the scene.")
    values = labels[chosen]
    if values.dtype.kind == "O":
        values = np.array(values.tolist())
    if values.dtype.kind == "f":
        fractional = values[~np.isfinite(values) | (values != np.round(values))]
        if len(fractional):
            raise ValueError(
                f"Class labels must be whole numbers, but the map holds {fractional[0]}"
                ". Was it resampled by interpolation rather than nearest neighbour?"
            )
        values = values.astype(np.int64)
    return np.flatnonzero(chosen), values


def _is_labelled(labels: Array) -> Array:
    if labels.dtype.kind in "US":
        return labels != labels.dtype.type()
    # Only NaN differs from itself.
    return labels.astype(bool) & (labels == labels)
