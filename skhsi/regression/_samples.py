"""Training rows, with the plots that they repeat and the regions that they share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, column_or_1d

from skhsi.scene import Pixels, Rows
from skhsi.utils.arrays import Array
from skhsi.utils.regions import find_plots, gather_plots, renumber

N_FOLDS = 5
# A plot's pixels are nearly one observation, so only some are kept: its share of this
# many, and at least a few.
ROWS_FOR_PLOTS = 512
MIN_ROWS_PER_PLOT = 3


@dataclass(frozen=True)
class Samples:
    """Rows in an order that has every plot once before any recurs."""

    spectra: Rows
    values: Array
    regions: Array
    #: How many rows of the same plot come before each one.
    ranks: Array
    #: The rows of a plot share a weight of one.
    weights: Array

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Array) -> "Samples":
        return Samples(*(column[rows] for column in vars(self).values()))

    @property
    def n_plots(self) -> int:
        """The number of separate measurements."""
        return int(np.count_nonzero(self.ranks == 0))

    @property
    def precisions(self) -> Array:
        """Weights in a fit. A plot's n rows count as √n: some noise averages out."""
        return np.sqrt(self.weights)

    def mean(self, values: Array) -> Any:
        """Average over the plots, along the first axis."""
        return self.weights @ values / self.weights.sum()

    def quantile(self, values: Array, share: float) -> float:
        """Return the value that this share of the plots do not exceed."""
        order = np.argsort(values)
        below = self.weights[order].cumsum() - self.weights[order] / 2
        return float(np.interp(share * self.weights.sum(), below, values[order]))


def arrange(
    X: Rows, values: Array, groups: Any, random: np.random.RandomState
) -> Samples:
    """Find the plots and the regions, thin the large plots, and shuffle."""
    plots, regions = _plots_and_regions(X, values, groups)
    shuffled = random.permutation(len(values))
    by_plot = shuffled[np.argsort(plots[shuffled], kind="stable")]
    sizes, ranks = np.bincount(plots), np.empty(len(values), int)
    ranks[by_plot] = np.arange(len(values)) - (sizes.cumsum() - sizes).repeat(sizes)
    quota = max(MIN_ROWS_PER_PLOT, ROWS_FOR_PLOTS // len(sizes))
    order = shuffled[np.argsort(ranks[shuffled], kind="stable")]
    order = order[ranks[order] < quota]
    weights = 1 / np.minimum(sizes, quota)[plots]
    return Samples(X, values, regions, ranks, weights)[order]


def _plots_and_regions(X: Rows, values: Array, groups: Any) -> tuple[Array, Array]:
    if groups is not None:
        check_consistent_length(values, groups)
        regions = renumber(column_or_1d(groups))
        if not regions.any():
            raise ValueError(
                "All the rows are in one group, so none can be held out to measure "
                "the errors. Give each plot or sample a group of its own."
            )
        return renumber(regions * len(values) + renumber(values)), regions
    if isinstance(X, Pixels):
        area = int(np.count_nonzero(X.scene.mask))
        plots = find_plots(X.positions, values, area)
        return plots, gather_plots(X.positions, plots, area)
    # Plain rows of one value may be pixels of a plot or scans of a sample. To hold them
    # out together costs little if they are not, unless the value is a common one.
    rows, ties = np.arange(len(values)), renumber(values)
    is_common = np.bincount(ties)[ties] * N_FOLDS > len(values)
    return rows, renumber(np.where(is_common, -1 - rows, ties))
