"""A regression of amounts that are often exactly zero, on random hinge features."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd

from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

# Principal axes kept, besides one for each class.
N_AXES = 28
# 0 would leave the axes' variances as they are, and 1 make them equal.
WHITENING = 0.4
ROWS_PER_HINGE = 32
RIDGE = 5e-6
# Errors above this count by their size, not their square, as in a mean absolute error.
HUBER_LIMIT = 0.05
N_STEPS = 20
# This many rows of features stay in the cache between their two products.
BLOCK = 256
ROWS_PER_THREAD = 3000


class HingeRegression:
    """Predicts ``max(0, z A + max(0, z G + b) B + a)`` from principal components z.

    The hinges G and b are random. The rest minimises Huber's loss, in which a
    negative output for an amount of zero costs nothing, plus a ridge. That is convex.
    Where the amounts are linear in the spectra, A alone gives them.
    """

    def __init__(
        self,
        spectra: Array,
        amounts: Array,
        band_weights: Array,
        rng: np.random.Generator,
    ) -> None:
        mean = spectra.mean(axis=0)
        centred = (spectra - mean) * band_weights
        n_axes = min(N_AXES + amounts.shape[1], spectra.shape[1])
        _, sizes, axes = randomized_svd(
            centred, n_axes, n_iter=1, random_state=rng.integers(2**31)
        )
        self.axes = (axes * band_weights).T * sizes**-WHITENING
        self.axes /= np.sqrt(np.sum(sizes ** (2 - 2 * WHITENING)) / len(spectra))
        self.offset = -mean @ self.axes
        components = self._components(spectra)

        # Each hinge bends at one of the mixtures.
        n_hinges = len(spectra) // ROWS_PER_HINGE
        slopes = rng.normal(size=(n_axes, n_hinges)) / np.sqrt(n_hinges)
        bends = np.einsum("ij,ji->i", components[:n_hinges, :-1], slopes)
        self.hinges = np.vstack([slopes, -bends])
        features = np.hstack([components, (components @ self.hinges).clip(0)])
        ridges = np.r_[np.full(n_axes + 1, RIDGE / 10), np.full(n_hinges, RIDGE)]
        weights = _censored_huber(features, amounts, len(spectra) * ridges)
        self.linear, self.bent = np.split(weights, [n_axes + 1])

    def _components(self, spectra: Array) -> Array:
        """Return the principal components, and a column of ones."""
        components = np.ones((len(spectra), len(self.offset) + 1), spectra.dtype)
        components[:, :-1] = spectra @ self.axes.astype(spectra.dtype) + self.offset
        return components

    def __call__(self, spectra: Array) -> Array:
        """Return the amounts, before the negative ones are set to zero."""
        hinges, linear, bent = (
            weights.astype(spectra.dtype, copy=False)
            for weights in (self.hinges, self.linear, self.bent)
        )
        components = self._components(spectra)
        hidden = components @ hinges
        # NumPy compares with a row of zeros thrice as fast as with the number.
        np.maximum(hidden, np.zeros_like(hidden[0]), out=hidden)
        return hidden @ bent + components @ linear


def _censored_huber(features: Array, targets: Array, ridges: Array) -> Array:
    """Descend from the ridge solution, whose matrix bounds the Hessian."""

    def total(term: Callable[[slice], Array]) -> Array:
        return np.sum(run_blocks(term, len(features), ROWS_PER_THREAD), axis=0)

    def descent(weights: Array, rows: slice) -> Array:
        result = np.zeros_like(weights)
        for block in gen_batches(rows.stop - rows.start, BLOCK):
            part, wanted = features[rows][block], targets[rows][block]
            errors = wanted - np.maximum(part @ weights, 0)
            result += part.T @ errors.clip(-HUBER_LIMIT, HUBER_LIMIT)
        return result

    gram = total(lambda rows: features[rows].T @ features[rows])
    factor = cho_factor(gram + np.diag(ridges))
    weights = previous = cho_solve(factor, features.T @ targets)
    for step in range(N_STEPS):
        ahead = weights + step / (step + 3) * (weights - previous)
        slope = total(partial(descent, ahead)) - ridges[:, None] * ahead
        previous, weights = weights, ahead + cho_solve(factor, slope)
    return weights
