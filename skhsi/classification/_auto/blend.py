"""How far to trust each regression, judged on labels that it did not see."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from skhsi.classification._auto.labels import Labels
from skhsi.classification._auto.local import Opinion
from skhsi.utils.arrays import Array

# What the factors are when the labels say nothing, and how far they are expected to
# stray: the local scores' beside a label and anywhere, then each spectral view's.
PRIOR_MEANS = (9.0, 1.0, 0.8, 2.0, 0.2)
PRIOR_DEVIATIONS = (3.0, 1.5, 1.5, 1.5, 1.5)
# All but the first sum to the sharpness on new ground. That is held more firmly, since
# twenty held-out regions show the shares far better than they show the sum.
SHARPNESS, SHARPNESS_DEVIATION = 4.0, 0.4
# The share of held-out labels whose distances count as tested.
TESTED_SHARE = 0.9
# It keeps a radius above 0 where labels repeat each other.
MARGIN = 0.005
# As evidence, a region of n pixels counts as n to this power.
REGION_POWER = 0.4
# A label left out on its own counts for less, since its neighbours repeat it.
LONE_WEIGHT = 0.3


@dataclass(frozen=True)
class Blend:
    """Logits ``(a·near + b)·local + (1 − near) Σ c_v·spectral_v``; all are ``≥ 0``.

    Nearness is a half at ``radius``, which most labels are within of another. Past
    ``horizon``, which most held-out regions were within, the logits fade toward 0.
    """

    factors: Array
    radius: float
    horizon: float

    def nearness(self, distances: Array) -> Array:
        """Return 1 at a label, falling toward 0 with the distance from all of them."""
        return self.radius / (self.radius + distances)

    def terms(self, local: Opinion, spectral: Array) -> list[Array]:
        """Return what the factors multiply, each ``(n_rows, n_classes)``."""
        near = self.nearness(local.distances)[:, None]
        return [near * local.scores, local.scores, *(1 - near) * spectral]

    def __call__(self, local: Opinion, spectral: Array) -> Array:
        pairs = zip(self.factors.tolist(), self.terms(local, spectral), strict=True)
        trust = np.minimum((1 - local.distances) / (1 - self.horizon), 1) ** 2
        return np.asarray(trust[:, None] * sum(factor * term for factor, term in pairs))


def fit_blend(
    alone: Opinion, together: Opinion, spectral: Array, labels: Labels, testable: Array
) -> Blend:
    """Return the most probable factors, given opinions of labels that were left out.

    Labels left out ``alone`` show what happens beside other labels. Those left out
    ``together`` with their regions, as for ``spectral``, show what happens on new
    ground. Only the ``testable`` rows had any of their class left to learn from.
    """
    count = 2 + len(spectral)
    means, deviations = np.array([PRIOR_MEANS, PRIOR_DEVIATIONS])[:, :count]
    radius, horizon = np.quantile(
        [alone.distances, together.distances], TESTED_SHARE, 1
    )
    prior = Blend(means, float(radius) + MARGIN, min(float(horizon), 1 - MARGIN))
    sizes = np.bincount(labels.regions)[labels.regions]
    evidence = labels.weights * sizes ** (REGION_POWER - 1.0)
    has_twin = np.bincount(labels.codes)[labels.codes] > 1
    weights = np.concatenate([LONE_WEIGHT * evidence * has_twin, evidence * testable])
    terms = np.concatenate(
        [prior.terms(opinion, spectral) for opinion in (alone, together)], axis=1
    )
    truth = np.eye(labels.n_classes)[np.tile(labels.codes, 2)] * weights[:, None]
    # The prior is that ``beliefs @ factors - expected`` is standard normal.
    beliefs = np.vstack([np.eye(count), np.arange(count) > 0])
    spreads = np.append(deviations, SHARPNESS_DEVIATION)
    beliefs, expected = (
        beliefs / spreads[:, None],
        np.append(means, SHARPNESS) / spreads,
    )

    def loss(factors: Array) -> tuple[float, Array]:
        logs = log_softmax(np.tensordot(factors, terms, 1), axis=1)
        errors = np.exp(logs) * weights[:, None] - truth
        strays = beliefs @ factors - expected
        value = strays @ strays / 2 - np.vdot(truth, logs)
        return value, np.tensordot(terms, errors) + strays @ beliefs

    options = {"ftol": 1e-13, "gtol": 1e-7}
    best = minimize(loss, means, jac=True, bounds=[(0, None)] * count, options=options)
    return replace(prior, factors=best.x)
