"""A regressor's errors on plots that it has not seen."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit
from sklearn.base import clone
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d

from skhsi.base import check_count, check_values, require_pixels
from skhsi.metrics._held_out import TooFewRegionsError
from skhsi.metrics._text import table
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.gaussian_process import NORMAL_QUANTILE
from skhsi.utils.pipelines import last_step
from skhsi.utils.regions import (
    deal_folds,
    find_plots,
    gather_plots,
    renumber,
)

# With fewer, a fold would learn from next to nothing.
MIN_PLOTS = 5


@dataclass(frozen=True, eq=False)
class RegressionReport:
    """Held-out predictions, one for each plot, and their errors. Print it for a table.

    Attributes
    ----------
    rows : ndarray of shape (n_plots,)
        Each plot's first row in ``X``.
    measured, predicted : ndarray of shape (n_plots,)
        A plot's prediction is the mean over its pixels.
    deviations : ndarray of shape (n_plots,)
        The same of the predicted deviations. NaN if the model gives none.
    regions, folds : ndarray of shape (n_plots,)
    coverage : float
        The share of a plot's pixels whose 90% interval holds its value, averaged over
        the plots. NaN if the model gives no deviations.

    See Also
    --------
    regression_report : Makes one.
    skhsi.plot.plot_predictions : Draws one.

    References
    ----------
    D. R. Roberts et al., "Cross-validation strategies for data with temporal, spatial,
    hierarchical, or phylogenetic structure", Ecography 40, 913–929, 2017.
    """

    rows: Array
    measured: Array
    predicted: Array
    deviations: Array
    regions: Array
    folds: Array
    coverage: float

    @property
    def errors(self) -> Array:
        """Predicted less measured."""
        return np.asarray(self.predicted - self.measured)

    @property
    def rmse(self) -> float:
        """The root of the mean squared error."""
        return float(np.sqrt(np.mean(self.errors**2)))

    @property
    def rmse_interval(self) -> tuple[float, float]:
        """A 95% interval, on a log scale, that takes regions as the observations."""
        squares = self.errors**2
        strays = np.bincount(self.regions, squares - squares.mean())
        spread = np.sqrt(strays @ strays * len(strays) / (len(strays) - 1))
        reach = stdtrit(len(strays) - 1, 0.975) * spread / (2 * squares.sum() or 1)
        return self.rmse * float(np.exp(-reach)), self.rmse * float(np.exp(reach))

    @property
    def mae(self) -> float:
        """The mean absolute error."""
        return float(np.abs(self.errors).mean())

    @property
    def bias(self) -> float:
        """The mean error."""
        return float(self.errors.mean())

    @property
    def r2(self) -> float:
        """One less the mean squared error over the values' variance, or NaN if 0."""
        varies = np.ptp(self.measured) > 0
        return float(1 - self.rmse**2 / self.measured.var()) if varies else np.nan

    @property
    def baseline_rmse(self) -> float:
        """The RMSE of predicting the mean of the other folds, with no spectra."""
        sums, sizes = np.bincount(self.folds, self.measured), np.bincount(self.folds)
        means = (sums.sum() - sums) / (sizes.sum() - sizes)
        return float(np.sqrt(np.mean((means[self.folds] - self.measured) ** 2)))

    def __str__(self) -> str:
        low, high = self.rmse_interval
        rows = [
            ("RMSE", f"{self.rmse:.4g}", f"(95%: {low:.3g} to {high:.3g})"),
            ("RMSE of the mean, with no spectra", f"{self.baseline_rmse:.4g}"),
            ("Mean absolute error", f"{self.mae:.4g}"),
            ("Bias (predicted - measured)", f"{self.bias:.3g}"),
            ("R squared", f"{self.r2:.3f}"),
        ]
        if not np.isnan(self.coverage):
            rows.append(("Within the 90% interval", f"{self.coverage:.0%}"))
        return (
            f"{len(self.rows):,} plots in {self.regions.max() + 1:,} regions, held out "
            f"in {self.folds.max() + 1} folds\n{table(rows[0], rows[1:])}"
        )


def regression_report(
    model: Any,
    X: Pixels,
    y: Any,
    *,
    groups: Any = None,
    n_splits: int = 5,
    random_state: Seed = 0,
) -> RegressionReport:
    """Estimate a regressor's errors on new ground, from spatial folds.

    Each plot is predicted by a copy of the model that was trained without its region:
    itself and the plots that lie unusually close, as
    :class:`~skhsi.model_selection.RegionKFold` finds them. Every plot counts alike,
    whatever its size.

    Parameters
    ----------
    model : regressor
    X : Pixels of shape (n_pixels, n_bands)
    y : array-like of shape (n_pixels,)
    groups : array-like of shape (n_pixels,), optional
        Each row's plot, as :func:`~skhsi.io.read_samples` gives them. By default a plot
        is a patch of adjacent pixels that have one value.
    n_splits : int, default=5
        The number of folds, or of regions if that is less.
    random_state : int, RandomState or None, default=0
        Varies which regions share a fold.

    Returns
    -------
    RegressionReport

    Raises
    ------
    TooFewRegionsError
        If there are fewer than five plots.

    See Also
    --------
    held_out_report : The same for a classifier.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeCV
    >>> from skhsi.datasets import make_mixed_scene
    >>> data = make_mixed_scene(3, shape=(30, 30), random_state=0)
    >>> X, y = data.scene.labelled(data.abundances[..., 0])
    >>> report = regression_report(RidgeCV(), X[::11], y[::11])
    >>> report.r2 > 0.9, report.rmse < report.baseline_rmse
    (True, True)
    """
    pixels = require_pixels(model, X)
    values, area = check_values(model, pixels, y), int(pixels.scene.mask.sum())
    if groups is None:
        plots = find_plots(pixels.positions, values, area)
    else:
        check_consistent_length(values, groups)
        plots = renumber(column_or_1d(groups))
    _, rows, sizes = np.unique(plots, return_index=True, return_counts=True)
    if len(rows) < MIN_PLOTS:
        raise TooFewRegionsError(
            f"Folds need {MIN_PLOTS} plots or more, but there are {len(rows)}."
        )
    regions = gather_plots(pixels.positions, plots, area)[rows]
    count = min(check_count(n_splits, "n_splits", 2), regions.max() + 1)
    random = check_random_state(random_state)
    folds = deal_folds(regions, np.zeros_like(regions), count, random)

    predicted, deviations = outputs = np.empty((2, len(values)))
    for fold in range(count):
        is_test = folds[plots] == fold
        fitted = clone(model).fit(pixels[~is_test], values[~is_test])
        outputs[:, is_test] = _predict(fitted, pixels[is_test])
    is_covered = np.abs(predicted - values) <= NORMAL_QUANTILE * deviations
    measured, predicted, deviations, covered = (
        np.bincount(plots, column) / sizes for column in (values, *outputs, is_covered)
    )
    coverage = np.nan if np.isnan(deviations).any() else float(covered.mean())
    return RegressionReport(
        rows, measured, predicted, deviations, regions, folds, coverage
    )


def _predict(model: Any, X: Pixels) -> tuple[Array, Array]:
    """Return the predictions, and their deviations or else NaN."""
    model = getattr(model, "best_estimator_", model)
    if "return_std" in inspect.signature(last_step(model).predict).parameters:
        predicted, deviations = model.predict(X, return_std=True)
        return predicted, deviations
    return np.ravel(model.predict(X)), np.full(len(X), np.nan)
