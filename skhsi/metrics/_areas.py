"""Areas and accuracies of a map, estimated from a probability sample."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from skhsi.metrics._accuracy import accuracy_report
from skhsi.metrics._text import percent, table
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra
from skhsi.utils.parameters import check_number

COLUMNS = (
    *("mapped_area", "area", "area_margin"),
    *("users", "users_margin", "producers", "producers_margin"),
)


@dataclass(frozen=True, eq=False, repr=False)
class AreaEstimates:
    """The result of :func:`area_estimates`. It prints as a table.

    Each estimate's confidence interval reaches its ``_margin`` to either side.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels that are in the sample, as truth or on the map, sorted.
    mapped_area : ndarray of shape (n_classes,)
        Each class's area on the map.
    area, area_margin : ndarray of shape (n_classes,)
        Its true area, in the same unit.
    users, users_margin, producers, producers_margin : ndarray of shape (n_classes,)
        Its user's and producer's accuracy over the whole map, as fractions.
    oa, oa_margin : float
        The fraction of the map's area that is right.
    confidence : float
    class_names : mapping
        What to print for a label.

    See Also
    --------
    area_estimates : Makes one.
    mapped_areas : The areas as mapped.

    References
    ----------
    Olofsson, Foody, Herold, Stehman, Woodcock and Wulder, "Good practices for
    estimating area and assessing accuracy of land change", Remote Sensing of
    Environment 148, 2014.
    """

    classes: Array
    mapped_area: Array
    area: Array
    area_margin: Array
    users: Array
    users_margin: Array
    producers: Array
    producers_margin: Array
    oa: float
    oa_margin: float
    confidence: float
    class_names: Mapping[Any, str]

    def to_frame(self) -> Any:
        """Return a pandas ``DataFrame`` with a row for each class, by its name."""
        pandas = import_extra("pandas", "io")
        columns = {name: getattr(self, name) for name in COLUMNS}
        frame = pandas.DataFrame(columns, pandas.Index(self._names(), name="class"))
        frame.attrs.update(oa=self.oa, oa_margin=self.oa_margin)
        return frame

    def __repr__(self) -> str:
        values = np.transpose([getattr(self, name) for name in COLUMNS])
        decimals = max(0, 4 - int(np.log10(self.mapped_area.sum())))
        rows = [
            (
                name,
                *(f"{area:.{decimals}f}" for area in row[:3]),
                *map(percent, row[3:]),
            )
            for name, row in zip(self._names(), values, strict=True)
        ]
        header = "Class", "Mapped", "Estimated", "±", "User's", "±", "Producer's", "±"
        return (
            f"{table(header, rows)}\nOverall accuracy {percent(self.oa)} ± "
            f"{percent(self.oa_margin)}. Each ± is a {100 * self.confidence:g}% "
            "confidence interval."
        )

    def _names(self) -> list[Any]:
        return [self.class_names.get(label, label) for label in self.classes.tolist()]


def area_estimates(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    mapped_area: Mapping[Any, float] | ArrayLike,
    *,
    confidence: float = 0.95,
    class_names: Mapping[Any, str] | None = None,
) -> AreaEstimates:
    """Estimate each class's true area, and a map's accuracy, with intervals.

    Counting a map's pixels is biased by its errors. With ``W_i`` the share of the map
    in class ``i``, and ``n_ij`` of its ``n_i`` sample points truly in class ``j``, the
    share of the ground in class ``j`` and that estimate's variance are::

        Σ_i W_i n_ij / n_i      Σ_i W_i² (n_ij / n_i) (1 − n_ij / n_i) / (n_i − 1)

    The points must be a probability sample that the model never saw: simple random,
    systematic, or stratified by this map's classes. Polygons drawn by eye are not one.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_points,)
        The true class and the map's class at each point.
    mapped_area : mapping or array-like
        Each class's area on the whole map, in any unit: by label, or one number for
        each of the sorted labels in ``y_pred``.
    confidence : float, default=0.95
    class_names : mapping, optional
        Names for the printed table, by label.

    Returns
    -------
    AreaEstimates

    Warns
    -----
    UserWarning
        If a mapped class has no point, in which case its area is left out, or only
        one, in which case its variance is taken to be the largest possible.

    See Also
    --------
    accuracy_report : Accuracy on any set of test pixels.

    References
    ----------
    Olofsson, Foody, Herold, Stehman, Woodcock and Wulder, "Good practices for
    estimating area and assessing accuracy of land change", Remote Sensing of
    Environment 148, 2014.

    Examples
    --------
    >>> mapped = ["crop"] * 50 + ["wood"] * 50
    >>> truth = ["crop"] * 55 + ["wood"] * 45
    >>> estimates = area_estimates(truth, mapped, {"crop": 100, "wood": 900})
    >>> estimates.area.round().tolist(), estimates.area_margin.round().tolist()
    ([190.0, 810.0], [76.0, 76.0])
    """
    z = ndtri((1 + check_number(confidence, "confidence", 0, 1, "neither")) / 2)
    report = accuracy_report(y_true, y_pred, class_names=class_names)
    counts = report.confusion.T
    sizes = counts.sum(axis=1, keepdims=True)
    areas = _checked_areas(mapped_area, report.classes, sizes[:, 0], report.class_names)

    shares = counts / np.maximum(sizes, 1)
    variances = np.where(sizes > 1, shares * (1 - shares) / (sizes - 1).clip(1), 0.25)
    cells, spreads = areas[:, None] * shares, areas[:, None] ** 2 * variances
    area, own = cells.sum(axis=0), spreads.diagonal()
    divisor = np.where(area > 0, area, np.nan)
    producers = cells.diagonal() / divisor
    others = (spreads - np.diag(own)).sum(axis=0)
    is_mapped = np.where(areas > 0, 1, np.nan)
    return AreaEstimates(
        report.classes,
        areas,
        area,
        z * np.sqrt(own + others),
        shares.diagonal() * is_mapped,
        z * np.sqrt(variances.diagonal()) * is_mapped,
        producers,
        z * np.sqrt((1 - producers) ** 2 * own + producers**2 * others) / divisor,
        float(cells.trace() / areas.sum()),
        float(z * np.sqrt(own.sum()) / areas.sum()),
        confidence,
        report.class_names,
    )


def _checked_areas(
    given: Any, classes: Array, sizes: Array, names: Mapping[Any, str]
) -> Array:
    """Return the mapped area of each class, or 0 if no point lies in it."""
    sampled = classes[sizes > 0].tolist()
    if not hasattr(given, "items"):
        if np.shape(given) != (len(sampled),):
            raise ValueError(
                f"mapped_area has shape {np.shape(given)}, but y_pred holds the "
                f"{len(sampled)} labels {sampled}. Pass a dict from label to area."
            )
        given = dict(zip(sampled, given, strict=True))
    areas = {key: check_number(area, "mapped_area") for key, area in given.items()}
    if missing := [label for label in sampled if not areas.get(label)]:
        raise ValueError(f"y_pred holds {missing}, which have no area in mapped_area.")

    if unseen := [key for key, area in areas.items() if area and key not in sampled]:
        share = sum(areas[key] for key in unseen) / sum(areas.values())
        warnings.warn(
            f"No sample point is mapped as {[names.get(key, key) for key in unseen]}, "
            f"so the estimates leave out that {100 * share:.3g}% of the map.",
            stacklevel=3,
        )
    if lone := [names.get(key, key) for key in classes[sizes == 1].tolist()]:
        warnings.warn(
            f"Only one sample point is mapped as each of {lone}, so the intervals "
            "assume the largest variance there.",
            stacklevel=3,
        )
    return np.array([areas.get(label, 0.0) for label in classes.tolist()]) * (sizes > 0)
