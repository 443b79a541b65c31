"""A prediction's standard deviation, learned from the errors on held-out regions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from skhsi.regression._samples import Samples
from skhsi.utils.arrays import Array
from skhsi.utils.gaussian_process import COVERAGE, NORMAL_QUANTILE

# The powers of the three predictors of error when the samples say nothing, and how far
# they are expected to stray.
PRIOR_MEANS, PRIOR_DEVIATIONS = np.array([(0.6, 1.0, 0.0), (0.2, 0.3, 0.7)])
POWER_BOUNDS = ((0.3, 1), (0, 1.5), (0, 2))
# Errors have heavy tails, so each is weaker evidence than a normal one would be.
EVIDENCE = 0.5
# An estimate near 0 is as unsure as one of this share of the typical value.
LEVEL_FLOOR = 0.2
# The settings and the weights were chosen on the same plots, which flatters their
# errors. The deviation is raised by this number over the number of plots.
OPTIMISM = 5


@dataclass(frozen=True)
class StackedPrediction:
    """The views' weighted mean, with their variance and their distance to a sample.

    A distance is squared, and 1 for a typical held-out sample.
    """

    values: Array
    disagreement: Array
    distances: Array


@dataclass(frozen=True)
class Deviation:
    """``σ² = c (1 + distance)^p (1 + disagreement / e²)^q (1 + |value| / floor)^r``.

    ``e²`` is the mean squared error.
    """

    squared_error: float
    floor: float
    powers: Array
    log_factor: float = 0.0

    def log_predictors(self, stacked: StackedPrediction) -> Array:
        """Return the logarithms of what the powers raise, ``(3, n)``."""
        return np.log(
            [
                1 + stacked.distances,
                1 + stacked.disagreement / self.squared_error,
                1 + np.abs(stacked.values) / self.floor,
            ]
        )

    def __call__(self, stacked: StackedPrediction) -> Array:
        log_variances = self.powers @ self.log_predictors(stacked) + self.log_factor
        return np.asarray(np.exp(log_variances / 2))


def fit_deviation(
    held_out: StackedPrediction, samples: Samples, n_plots: int
) -> Deviation:
    """Return the most probable powers, and a factor under which intervals hold."""
    typical = samples.mean(np.abs(samples.values)) or 1.0
    squares = (held_out.values - samples.values) ** 2 + (1e-12 * typical) ** 2
    prior = Deviation(samples.mean(squares), LEVEL_FLOOR * typical, PRIOR_MEANS)
    logs = prior.log_predictors(held_out)
    centred = logs.T - samples.mean(logs.T)
    evidence = EVIDENCE * samples.weights.sum() / 2

    def loss(powers: Array) -> tuple[float, Array]:
        """The negative log posterior, at the likeliest factor."""
        ratios = squares / prior.squared_error * np.exp(-centred @ powers)
        factor = samples.mean(ratios)
        z_scores = (powers - PRIOR_MEANS) / PRIOR_DEVIATIONS
        slopes = -samples.mean(ratios[:, None] * centred) / factor
        value = evidence * np.log(factor) + z_scores @ z_scores / 2
        return value, evidence * slopes + z_scores / PRIOR_DEVIATIONS

    powers = minimize(loss, PRIOR_MEANS, jac=True, bounds=POWER_BOUNDS).x
    ratios = squares * np.exp(-powers @ logs)
    # With heavy tails the mean square gives intervals that are too wide, and the
    # quantile a deviation that is too small.
    by_quantile = samples.quantile(ratios, COVERAGE) / NORMAL_QUANTILE**2
    factor = (np.sqrt(samples.mean(ratios)) + np.sqrt(by_quantile)) / 2
    factor *= 1 + OPTIMISM / n_plots
    return replace(prior, powers=powers, log_factor=2 * float(np.log(factor)))
