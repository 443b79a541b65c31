"""The classes that a splitter balances."""

from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from skhsi.base import check_labels
from skhsi.utils.arrays import Array

# More distinct whole numbers than this are counts or rounded measurements.
MAX_CLASSES = 255
# So are more than this, if they skip numbers and are floats or seldom recur.
FEW_CLASSES = 10
MIN_TYPICAL_SIZE = 4


def strata(splitter: Any, X: Any, y: Any) -> tuple[Array, Array]:
    """Return the classes and each row's code; one class if ``y`` holds no labels."""
    check_consistent_length(X, y)
    return check_labels(splitter, X, y if _is_labels(y) else np.zeros(len(X), int))


def _is_labels(y: Any) -> bool:
    values = np.asarray(y)
    if values.ndim == 0 or values.size != len(values):
        return False
    if values.dtype.kind not in "fiu":
        return True
    distinct, sizes = np.unique(values, return_counts=True)
    if len(distinct) > MAX_CLASSES or (distinct != distinct.round()).any():
        return False
    if len(distinct) <= FEW_CLASSES or (np.diff(distinct) == 1).all():
        return True
    return values.dtype.kind != "f" and bool(np.median(sizes) >= MIN_TYPICAL_SIZE)
