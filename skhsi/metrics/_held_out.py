"""A classifier's accuracy on regions that it has not seen."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from skhsi.base import check_count, check_labels
from skhsi.metrics._accuracy import accuracy_report
from skhsi.metrics._report import AccuracyReport
from skhsi.model_selection import RegionKFold
from skhsi.scene import Pixels
from skhsi.utils.arrays import Seed


def held_out_report(
    model: Any,
    X: Pixels,
    y: Any,
    *,
    groups: Any = None,
    n_splits: int = 5,
    class_names: Mapping[Any, str] | None = None,
    random_state: Seed = 0,
) -> AccuracyReport:
    """Estimate the accuracy to expect on unlabelled ground, with an interval.

    Each label is predicted by a copy of the model that was trained without its
    region, on the folds of :class:`~skhsi.model_selection.RegionKFold`. A class that
    lies in one region cannot be tested so. It stays in every training set, where it
    can still be mistaken for others, and is named in the report's ``untested``.

    The folds share training regions, so their errors are not independent. With ``k``
    folds the interval allows ``1 + k / (k − 1)`` times the variance, as :func:`compare`
    does.

    Parameters
    ----------
    model : classifier
    X : Pixels of shape (n_pixels, n_bands)
    y : array-like of shape (n_pixels,)
    groups : array-like of shape (n_pixels,), optional
        Each row's region. By default they are found from the labels' positions.
    n_splits : int, default=5
        The number of folds, or of regions if that is less.
    class_names : mapping, optional
        Names for the printed table, by label.
    random_state : int, RandomState or None, default=0
        Varies which regions share a fold.

    Returns
    -------
    AccuracyReport

    Raises
    ------
    TooFewRegionsError
        If no class lies in two regions.

    See Also
    --------
    area_estimates : Unbiased figures, if a probability sample can be had.

    Examples
    --------
    >>> from sklearn.neighbors import NearestCentroid
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(3, shape=(40, 40), random_state=0)
    >>> report = held_out_report(NearestCentroid(), *data.scene.labelled(data.labels))
    >>> low, high = report.oa_interval
    >>> low < report.oa < high, report.untested
    (True, ())
    """
    classes, codes = check_labels(model, X, y)
    labels = classes[codes]
    regions = RegionKFold().regions(X, labels, groups)
    count = min(check_count(n_splits, "n_splits", 2), regions.max() + 1)
    folds = np.zeros(len(codes), int)
    if count > 1:
        splitter = RegionKFold(count, random_state=random_state)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Not every class can be in every fold")
            for fold, (_, test) in enumerate(splitter.split(X, labels, regions)):
                folds[test] = fold
    is_present = np.zeros((len(classes), count), bool)
    is_present[codes, folds] = True
    is_testable = is_present.sum(axis=1) > 1
    if not is_testable.any():
        raise TooFewRegionsError(
            "No class lies in two separate regions, so none can be tested on new "
            "ground. Label a second field or point of each."
        )

    tested, predicted = is_testable[codes], labels.copy()
    for fold in np.unique(folds[tested]):
        is_test = tested & (folds == fold)
        fitted = clone(model).fit(X[~is_test], labels[~is_test])
        predicted[is_test] = fitted.predict(X[is_test])
    report = accuracy_report(
        labels[tested],
        predicted[tested],
        class_names=class_names,
        groups=regions[tested],
    )
    untested = tuple(classes[~is_testable].tolist())
    return replace(report, untested=untested, variance_factor=1 + count / (count - 1))


class TooFewRegionsError(ValueError):
    """No class lies in two regions, so none can be tested on new ground.

    See Also
    --------
    held_out_report : Raises it.
    """
