"""The local regression: a Gaussian process on all the views at once.

A smoothed view nearly names the field, so this is all but exact beside its labels,
and says little about other fields.
"""

from dataclasses import dataclass

import numpy as np

from skhsi.classification._auto.labels import Labels
from skhsi.utils.arrays import Array
from skhsi.utils.expansion import Centres, Expansion
from skhsi.utils.gaussian_process import closest_outside, held_out_errors, invert

GAMMA = 0.4
N_WEIGHT_STEPS = 15
# The first view keeps a share of the weight whatever the labels say: as much as this
# many labels would carry, since a few cannot rank the views, and never less than a
# tenth, since labels that lie together cannot show what serves far from them.
PRIOR_LABELS = 20
FIRST_SHARE = 0.1
# A view with less weight is not worth its time.
MIN_WEIGHT = 0.02
MIN_NOISE = 1e-3
# These bound the cubic costs: of learning the weights, and of the final solve.
MAX_WEIGHT_ROWS = 320
MAX_CENTRES = 1024


@dataclass(frozen=True)
class Opinion:
    """Scores, ``(n_rows, n_classes)``, and each row's distance from the labels.

    The distance is 1 less the kernel with the closest of them.
    """

    scores: Array
    distances: Array


@dataclass(frozen=True)
class LocalModel:
    """The views' weights, and the sum of kernels on those that have any."""

    weights: Array
    expansion: Expansion

    def __call__(self, points: Array) -> Opinion:
        scores, closest = self.expansion(points[self.weights > 0])
        return Opinion(scores, 1 - closest)


def fit_local(points: Array, labels: Labels) -> tuple[LocalModel, Opinion, Opinion]:
    """Fit to points whose views each have a total variance of about one.

    The leading rows become the centres. Their opinions are returned too: with each
    row's own label left out, and with its whole fold left out.
    """
    weights, noise = _learn_weights(
        points[:, :MAX_WEIGHT_ROWS], labels[:MAX_WEIGHT_ROWS]
    )
    points, first = points[weights > 0], labels[:MAX_CENTRES]
    centres = Centres.of(points[:, :MAX_CENTRES], weights[weights > 0], GAMMA)
    gram = centres.kernel(points[:, :MAX_CENTRES])
    inverse, _ = invert(gram + np.diag(noise / first.weights))
    coefficients = inverse @ first.targets

    alone, together = (
        Opinion(
            first.targets - held_out_errors(inverse, coefficients, folds),
            1 - closest_outside(gram, folds),
        )
        for folds in (np.arange(len(first)), first.folds)
    )

    if len(labels) > len(first):
        coefficients = centres.regress(
            points, labels.targets, labels.weights, noise * gram
        )
    return LocalModel(weights, Expansion(centres, coefficients)), alone, together


def _learn_weights(points: Array, labels: Labels) -> tuple[Array, float]:
    """Return the views' weights, which sum to one, and the noise variance.

    Each step scales a kernel's weight by the root of the ratio of the two terms of
    the likelihood's gradient, ``tr(AᵀK_v A) / tr(K⁻¹K_v)`` with ``A = K⁻¹Y``.
    """
    views, targets = points[:, None], labels.targets
    kernels = [Centres.of(view, np.ones(1), GAMMA).kernel(view) for view in views]
    stack = np.array([*kernels, np.diag(1 / labels.weights)])
    weights = np.append(np.full(len(views), 1 / len(views)), 10 * MIN_NOISE)
    for _ in range(N_WEIGHT_STEPS if targets.any() else 0):
        inverse, _ = invert(np.tensordot(weights, stack, 1) + MIN_NOISE * stack[-1])
        dual = inverse @ targets
        explained = np.maximum(np.tensordot(stack, dual @ dual.T), np.finfo(float).tiny)
        weights *= np.sqrt(explained / np.tensordot(stack, inverse))
        weights /= weights[:-1].sum()
    share = max(FIRST_SHARE, PRIOR_LABELS / (PRIOR_LABELS + len(labels)))
    hedged = (1 - share) * weights[:-1]
    hedged[0] += share
    hedged[hedged < MIN_WEIGHT] = 0
    return hedged / hedged.sum(), MIN_NOISE + float(weights[-1])
