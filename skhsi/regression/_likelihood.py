"""The covariance of one view's Gaussian process, and its most probable settings."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from skhsi.utils.arrays import Array
from skhsi.utils.expansion import Centres
from skhsi.utils.gaussian_process import invert

# The settings are logarithms, but for the two powers. Each has a normal prior, and a
# step over which the likelihood changes about as much as over the others'.
PRIOR_MEANS, PRIOR_DEVIATIONS, STEPS = np.transpose(
    [
        (-1.6, 2.0, 1.0),  # The kernel's metric: its total
        (0.7, 0.25, 0.2),  # and its power.
        (-0.7, 3.0, 1.5),  # The slopes' variances: their total
        (0.7, 0.25, 0.2),  # and their power.
        (0.0, 2.0, 1.0),  # The kernel's amplitude.
        (-2.5, 3.0, 0.5),  # The noise.
    ]
)
# Within these bounds, in the prior's deviations, the covariance can be factorised.
MAX_DEVIATIONS = 4
MIN_NOISE = 1e-7
# The kernel reads only the leading components, and the slopes read them all.
KERNEL_COMPONENTS = 48
MAX_EVALUATIONS = 30
# The search stops once a step gains less than this in log-likelihood. SciPy's tolerance
# is relative, so the loss is lifted by a constant that dwarfs it.
TOLERANCE, LIFT = 0.2, 1e6


@dataclass(frozen=True)
class Covariance:
    """``1 + Σ s_j z_j z'_j + a / (1 + Σ m_j (z_j − z'_j)²)``, on whitened components.

    The metric ``m`` and the slopes' variances ``s`` are each proportional to a power
    of the components' own variances. A power of 1 is the plain spectrum, and 0 gives
    a faint feature as much say as the brightness.
    """

    settings: Array
    log_variances: Array

    @property
    def metric(self) -> Array:
        return _profile(self.log_variances[:KERNEL_COMPONENTS], *self.settings[:2])

    @property
    def slope_variances(self) -> Array:
        return _profile(self.log_variances, *self.settings[2:4])

    @property
    def amplitude(self) -> float:
        return float(np.exp(self.settings[4]))

    @property
    def noise(self) -> float:
        return float(np.exp(self.settings[5])) + MIN_NOISE

    def points(self, scores: Array) -> Array:
        """Return the components that the kernel reads, in units of its width."""
        return np.asarray(scores[:, :KERNEL_COMPONENTS] * np.sqrt(self.metric))

    def centres(self, scores: Array) -> tuple[Centres, Array]:
        """Return some rows as the kernel's centres, and its values among them."""
        points = self.points(scores)[None]
        centres = Centres.of(points, np.ones(1), 1.0)
        return centres, centres.kernel(points).T

    def matrix(self, scores: Array, gram: Array, weights: Array | float = 1) -> Array:
        """Return the covariance of some measurements, given their kernel ``gram``."""
        total = (scores * self.slope_variances) @ scores.T
        total += self.amplitude * gram
        total += 1
        total.flat[:: len(total) + 1] += self.noise / weights
        return np.asarray(total)

    def loss(self, scores: Array, targets: Array) -> tuple[float, Array]:
        """Return the negative log-likelihood, and its gradient in the settings.

        That is ``tr(G ∂K)``, with ``G = (K⁻¹ − ααᵀ) / 2`` and ``α = K⁻¹ y``.
        """
        gram = self.centres(scores)[1]
        inverse, log_determinant = invert(self.matrix(scores, gram))
        dual = inverse @ targets
        # Each by_x is twice the gradient in x, or in its logarithm.
        by_matrix = inverse - np.outer(dual, dual)
        by_noise = np.trace(by_matrix) * np.exp(self.settings[5])
        by_slopes = np.sum(scores * (by_matrix @ scores), axis=0) * self.slope_variances
        by_matrix *= gram
        by_amplitude = by_matrix.sum() * self.amplitude
        by_matrix *= gram
        leading = scores[:, :KERNEL_COMPONENTS]
        spreads = np.sum(leading * (by_matrix @ leading), axis=0)
        spreads -= by_matrix.sum(axis=1) @ leading**2
        by_metric = 2 * self.amplitude * self.metric * spreads
        gradient = [
            *self._chain(by_metric, self.metric),
            *self._chain(by_slopes, self.slope_variances),
            by_amplitude,
            by_noise,
        ]
        return (log_determinant + targets @ dual) / 2, np.array(gradient) / 2

    def _chain(self, by_logs: Array, profile: Array) -> tuple[float, float]:
        """Carry a gradient in a profile's logarithms to its total and its power."""
        logs = self.log_variances[: len(profile)]
        return by_logs.sum(), by_logs @ (logs - np.average(logs, weights=profile))


def _profile(log_variances: Array, log_total: float, power: float) -> Array:
    shares = np.exp(power * (log_variances - log_variances[0]))
    return np.asarray(shares * (np.exp(log_total) / shares.sum()))


def most_probable(start: Covariance, scores: Array, targets: Array) -> Covariance:
    """Maximise the prior times the likelihood of some independent measurements."""

    def covariance(steps: Array) -> Covariance:
        return Covariance(PRIOR_MEANS + STEPS * steps, start.log_variances)

    def loss(steps: Array) -> tuple[float, Array]:
        value, gradient = covariance(steps).loss(scores, targets)
        z_scores = steps / spans
        value += z_scores @ z_scores / 2 + LIFT
        return value, gradient * STEPS + z_scores / spans

    spans = PRIOR_DEVIATIONS / STEPS
    best = minimize(
        loss,
        (start.settings - PRIOR_MEANS) / STEPS,
        jac=True,
        bounds=np.outer(spans, [-MAX_DEVIATIONS, MAX_DEVIATIONS]),
        options={"maxfun": MAX_EVALUATIONS, "ftol": TOLERANCE / LIFT},
    )
    return covariance(best.x)
