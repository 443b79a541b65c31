"""The views' processes, weighted by their errors on held-out regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from skhsi.regression._deviation import Deviation, StackedPrediction, fit_deviation
from skhsi.regression._novelty import Novelty, fit_novelty
from skhsi.regression._process import MAX_CENTRES, Process, ViewPrediction, fit_process
from skhsi.regression._samples import Samples
from skhsi.regression._views import view_names
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

# The weights are drawn toward those for uncorrelated errors, as if by this many plots.
PRIOR_PLOTS = 30
# A view with less weight is not worth its time.
MIN_WEIGHT = 0.12
# It keeps a typical distance above float32's rounding.
MIN_DISTANCE = 1e-5


@dataclass(frozen=True)
class Stack:
    """The weighted mean of the views' predictions, within the quantity's bounds."""

    #: ``(n_views, 2)``, by view and scale.
    weights: Array
    #: Added to the estimates. The square of a mean root is less than the mean value.
    offsets: Array
    typical_distances: Array
    bounds: tuple[float, float]

    def __call__(self, predictions: Sequence[ViewPrediction]) -> StackedPrediction:
        estimates = np.concatenate([prediction.values for prediction in predictions])
        estimates += self.offsets.reshape(-1, 1)
        values = self.weights.ravel() @ estimates
        disagreement = self.weights.ravel() @ (estimates - values) ** 2
        factors = self.weights.sum(axis=1) / self.typical_distances
        distances = factors @ [prediction.distances for prediction in predictions]
        return StackedPrediction(values.clip(*self.bounds), disagreement, distances)


@dataclass(frozen=True)
class Model:
    """The map from spectra to estimates, their deviations and their novelty."""

    processes: dict[str, Process]
    stack: Stack
    deviation: Deviation
    novelty: Novelty

    def __call__(self, spectra: Array, n_outputs: int) -> Array:
        """Return the first ``n_outputs`` of those three, as columns."""
        stacked = self.stack([each(spectra) for each in self.processes.values()])
        columns = [stacked.values]
        if n_outputs > 1:
            columns.append(self.deviation(stacked))
        if n_outputs > 2:
            columns.append(self.novelty(spectra))
        return np.stack(columns, axis=1, dtype=spectra.dtype)


def fit_model(samples: Samples) -> Model:
    """Fit every view, and keep those that earn a weight."""
    at_centres = samples[:MAX_CENTRES]
    spectra = np.asarray(at_centres.spectra, float)
    names = view_names(spectra.shape[1])
    fits = run_blocks(
        lambda one: fit_process(names[one.start], samples, spectra), len(names), 1
    )
    errors = np.array([prediction.values - at_centres.values for _, prediction in fits])
    offsets = np.zeros(errors.shape[:2])
    offsets[:, 1] = -at_centres.mean(errors[:, 1].T)
    weights = stacking_weights(errors + offsets[..., None], at_centres.weights)
    kept = np.flatnonzero(weights.any(axis=1))
    held_out = [fits[view][1] for view in kept]
    typical = [at_centres.quantile(each.distances, 0.5) for each in held_out]
    stack = Stack(
        weights[kept],
        offsets[kept],
        np.maximum(typical, MIN_DISTANCE),
        natural_bounds(samples.values),
    )
    return Model(
        {names[view]: fits[view][0] for view in kept},
        stack,
        fit_deviation(stack(held_out), at_centres, samples.n_plots),
        fit_novelty(spectra, at_centres),
    )


def stacking_weights(errors: Array, row_weights: Array) -> Array:
    """Return the weights, at least 0 and summing to 1, of least squared error.

    ``errors`` is ``(n_views, n_scales, n_rows)``. Views of little weight get none.
    """
    columns = errors.reshape(-1, errors.shape[2]) / (np.abs(errors).max() or 1)
    products = (columns * row_weights) @ columns.T / row_weights.sum()
    products += np.diag(np.diag(products) * PRIOR_PLOTS / row_weights.sum() + 1e-30)
    # Up to its sum, the answer minimises |Lᵀw − L⁻¹1|², with LLᵀ those products.
    factor = cholesky(products, lower=True)
    ones = solve_triangular(factor, np.ones(len(factor)), lower=True)
    weights = nnls(factor.T, ones)[0].reshape(errors.shape[:2])
    weights[weights.sum(axis=1) < MIN_WEIGHT * weights.sum()] = 0
    return np.asarray(weights / weights.sum())


def natural_bounds(values: Array) -> tuple[float, float]:
    """Return 0 if no value is negative, and then 1 or 100 if that is the largest."""
    if values.min() < 0:
        return -np.inf, np.inf
    return 0.0, float(values.max()) if values.max() in (1, 100) else np.inf
