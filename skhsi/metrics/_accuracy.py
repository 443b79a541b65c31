"""The accuracy measures of land-cover classification."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import make_scorer
from sklearn.utils import check_consistent_length, column_or_1d

from skhsi.metrics._report import AccuracyReport
from skhsi.utils.arrays import Array


def accuracy_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    class_names: Mapping[Any, str] | Sequence[str] | None = None,
    groups: ArrayLike | None = None,
) -> AccuracyReport:
    """Measure overall, average, user's and producer's accuracy, F1 and kappa.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_pixels,)
        The true and the predicted labels of the test pixels.
    class_names : mapping or sequence of str, optional
        Names for the printed table: by label, or one for each of the sorted labels.
    groups : array-like of shape (n_pixels,), optional
        Each pixel's field or region, as from ``RegionKFold.regions``. A field tends
        to be right or wrong as a whole, so ``oa_interval`` needs them unless the test
        pixels are scattered points.

    Returns
    -------
    AccuracyReport
        With ``oa``, ``aa``, ``kappa`` and ``per_class`` as fractions. A class that
        is only predicted does not count in ``aa``.

    See Also
    --------
    area_estimates : Accuracy and areas from a probability sample of a map.

    Examples
    --------
    >>> accuracy_report([1, 1, 1, 2], [1, 1, 2, 2], class_names={1: "Corn", 2: "Oats"})
    Class    Pixels  Accuracy
    Corn          3     66.67
    Oats          1    100.00
    -------------------------
    OA            4     75.00
    AA                  83.33
    Kappa               50.00
    """
    truth, predicted = _checked_labels(y_true), _checked_labels(y_pred)
    check_consistent_length(truth, predicted)
    if (truth.dtype.kind in "US") != (predicted.dtype.kind in "US"):
        raise ValueError("One of y_true and y_pred holds text and the other numbers.")
    classes, codes = np.unique(np.concatenate([truth, predicted]), return_inverse=True)
    cells = codes[: len(truth)] * len(classes) + codes[len(truth) :]
    confusion = np.bincount(cells, minlength=len(classes) ** 2)
    names = _names_by_label(class_names, classes)
    tallies = None
    if groups is not None:
        check_consistent_length(truth, groups)
        members = np.unique(column_or_1d(groups), return_inverse=True)[1]
        tallies = np.array(
            [np.bincount(members, truth == predicted), np.bincount(members)]
        )
    return AccuracyReport(classes, confusion.reshape(len(classes), -1), names, tallies)


def accuracy_scorers() -> dict[str, Callable[..., float]]:
    """Return scorers of OA, AA and kappa, for ``scoring=``.

    Returns
    -------
    dict
        With the keys ``"oa"``, ``"aa"`` and ``"kappa"``.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.model_selection import cross_validate
    >>> X, y = [[0]] * 8, [1, 1, 1, 2] * 2
    >>> runs = cross_validate(DummyClassifier(), X, y, cv=2, scoring=accuracy_scorers())
    >>> runs["test_oa"].tolist(), runs["test_aa"].tolist()
    ([0.75, 0.75], [0.5, 0.5])
    """
    return {name: make_scorer(_measure, name=name) for name in ("oa", "aa", "kappa")}


def _measure(y_true: ArrayLike, y_pred: ArrayLike, name: str) -> float:
    return float(getattr(accuracy_report(y_true, y_pred), name))


def _checked_labels(y: ArrayLike) -> Array:
    if np.ndim(y) == 2 and np.shape(y)[1] > 1:
        raise ValueError(
            f"Expected one label for each test pixel, but got shape {np.shape(y)}. A "
            "whole map would count its unlabelled and training pixels too: index "
            "both maps with the test mask."
        )
    labels = column_or_1d(y)
    if labels.dtype.kind == "O":
        labels = np.array(labels.tolist())
    if not len(labels):
        raise ValueError("There is no pixel to score.")
    if labels.dtype.kind == "f" and (labels != np.round(labels)).any():
        raise ValueError("Labels must be whole numbers or text; got NaN or fractions.")
    return labels


def _names_by_label(
    names: Mapping[Any, str] | Sequence[str] | None, classes: Array
) -> Mapping[Any, str]:
    if names is None or isinstance(names, Mapping):
        return names or {}
    if len(names) != len(classes):
        raise ValueError(
            f"Got {len(names)} class names for the {len(classes)} labels "
            f"{classes.tolist()}. Pass a dict from label to name."
        )
    return dict(zip(classes.tolist(), names, strict=True))
