"""Training labels with their regions and weights, and samples of them."""

from dataclasses import dataclass

import numpy as np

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
