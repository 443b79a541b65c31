"""Training labels with their regions and weights, and samples of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_array, compute_class_weight

from skhsi.base import check_number, check_option
from skhsi.utils.arrays import Array
from skhsi.utils.regions import renumber


@dataclass(frozen=True)
class Labels:
    """Each row's class code, region, fold and weight."""

    codes: Array
    regions: Array
    folds: Array
    weights: Array
    n_classes: int

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> "Labels":
        columns = self.codes, self.regions, self.folds, self.weights
        codes, regions, folds, weights = (column[rows] for column in columns)
        return Labels(codes, regions, folds, weights, self.n_classes)

    @property
    def targets(self) -> Array:
        """The class indicators, less their mean over the classes."""
        return np.eye(self.n_classes)[self.codes] - 1 / self.n_classes

    def tempered(self, power: float) -> Array:
        """Return weights under which a class's n rows in a region count as n^power."""
        parts = renumber(self.regions * self.n_classes + self.codes)
        return np.asarray(self.weights * np.bincount(parts)[parts] ** (power - 1.0))

    def spread_order(self, random: np.random.RandomState) -> Array:
        """Shuffle rows so that any leading part is spread over classes and regions.

        It has each class, and within that each region, by the root of its size.
        """
        waits = random.standard_exponential(len(self)) / self.tempered(0.5)
        order = np.lexsort((waits, self.codes))
        sizes = np.bincount(self.codes)
        ranks = np.arange(len(self)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        keys = ranks / np.sqrt(np.repeat(sizes, sizes))
        return np.asarray(order[np.argsort(keys, kind="stable")])


def split_weights(
    classes: Array, codes: Array, sample_weight: Any, class_weight: Any
) -> tuple[Array, Array]:
    """Return each row's weight within its class, and a factor on each class's odds."""
    weights = np.ones(len(codes))
    if sample_weight is not None:
        weights = check_array(
            sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight"
        )
        if weights.shape != codes.shape or weights.min() < 0:
            raise ValueError(
                f"sample_weight must hold a number of 0 or more for each of the "
                f"{len(codes)} rows; got shape {weights.shape}, from {weights.min():g}."
            )
    totals = np.bincount(codes, weights)
    means = totals / np.maximum(np.bincount(codes, weights > 0), 1)
    if isinstance(class_weight, Mapping):
        factors = compute_class_weight(dict(class_weight), classes=classes, y=classes)
        for factor in factors:
            check_number(factor, "class_weight")
    elif class_weight is None:
        factors = np.ones(len(classes))
    else:
        check_option(class_weight, "class_weight", ("balanced",))
        factors = 1 / np.where(totals > 0, totals, 1)
    odds = means * factors
    if not odds.any():
        raise ValueError("Every label's sample_weight or class_weight is zero.")
    return weights / np.where(means > 0, means, 1)[codes], odds / odds.max()
