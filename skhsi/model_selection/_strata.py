"""The classes that a splitter balances."""

from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from skhsi.base import check_labels
from skhsi.utils.arrays import Array

# More distinct whole numbers than this are counts or rounded measurements.
MAX_CLASSES = 255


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
    distinct = np.unique(values)
    return len(distinct) <= MAX_CLASSES and bool((distinct == distinct.round()).all())
