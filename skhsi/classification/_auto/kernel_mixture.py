"""Gaussian-process regression of class indicators, on a learned mixture of kernels.

Rows are seen through several views, each a set of columns. The kernel is
``Σ w_v / (1 + γ |x_v - x'_v|²)``, and the labels' likelihood chooses the ``w_v``.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.utils import gen_batches

from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

GAMMA = 0.4
N_WEIGHT_STEPS = 15
# The first view keeps a share of the weight whatever the labels say: as much as this
# many labels would carry, since a few cannot rank the views, and never less than a
# tenth, since labels that lie together cannot show what serves far from them.
PRIOR_LABELS = 20
FIRST_SHARE = 0.1
MIN_WEIGHT = 1e-12
MIN_NOISE = 1e-3
# These bound the cubic costs: of learning the weights, and of the final solve.
MAX_WEIGHT_ROWS = 512
MAX_CENTRES = 2048
KERNEL_ROWS = 64


@dataclass(frozen=True)
class KernelMixture:
    """A fitted model. ``views`` are slices of the columns of ``centres``."""

    views: list[slice]
    weights: Array
    centres: Array
    coefficients: Array
    sharpness: float = 1

    def kernel(self, rows: Array) -> Array:
        """Return the mixed kernel between some rows and the centres."""
        return _mixed_kernel(rows, self.centres, self.views, self.weights)

    def probabilities(self, rows: Array) -> Array:
        """Return ``(n_rows, n_classes)``, summing to one along each row."""
        scores = self.kernel(rows) @ self.coefficients
        return np.asarray(softmax(self.sharpness * scores, axis=1))


def fit_kernel_mixture(
    rows: Array, codes: Array, views: list[slice], random: np.random.RandomState
) -> KernelMixture:
    """Fit to rows whose views each have a total variance of about one."""
    n_classes = codes.max() + 1
    targets = np.eye(n_classes)[codes] - 1 / n_classes
    order = _balanced_order(codes, random)
    few, centres = np.sort(order[:MAX_WEIGHT_ROWS]), np.sort(order[:MAX_CENTRES])
    weights, noise = _learn_weights(rows[few], targets[few], views)

    gram = _mixed_kernel(rows[centres], rows[centres], views, weights)
    inverse = _inverse(gram + noise * np.eye(len(gram)))
    coefficients = inverse @ targets[centres]
    left_out = targets[centres] - coefficients / np.diag(inverse)[:, None]
    sharpness = _calibrate(left_out, codes[centres])
    model = KernelMixture(views, weights, rows[centres], coefficients, sharpness)
    if len(rows) > len(centres):
        coefficients = _fit_all_rows(model, gram, rows, targets, noise)
    return replace(model, coefficients=coefficients)


def _mixed_kernel(
    rows: Array, centres: Array, views: list[slice], weights: Array
) -> Array:
    # Two more columns make one product give (1 + γ distance²) / weight outright.
    factors = []
    for view, weight in zip(views, weights, strict=True):
        left, right = rows[:, view].astype(float), centres[:, view].astype(float)
        left = np.column_stack([left, (left**2).sum(axis=1), np.ones(len(left))])
        lengths = (right**2).sum(axis=1) + 1 / GAMMA
        right = np.vstack([-2 * right.T, np.ones(len(right)), lengths])
        factors.append((left * (GAMMA / weight), right))
    kernel = np.zeros((len(rows), len(centres)))

    def fill(block: slice) -> None:
        for left, right in factors:
            term = left[block] @ right
            kernel[block] += np.reciprocal(term, out=term)

    run_blocks(fill, len(rows), KERNEL_ROWS)
    return kernel


def _learn_weights(
    rows: Array, targets: Array, views: list[slice]
) -> tuple[Array, float]:
    """Return the views' weights, which sum to one, and the noise variance.

    Each step scales a kernel's weight by the root of the ratio of the two terms of
    the likelihood's gradient, ``tr(AᵀK_v A) / tr(K⁻¹K_v)`` with ``A = K⁻¹Y``.
    """
    identity = np.eye(len(rows))
    kernels = [_mixed_kernel(rows, rows, [view], np.ones(1)) for view in views]
    stack = np.array([*kernels, identity])
    weights = np.append(np.full(len(views), 1 / len(views)), 10 * MIN_NOISE)
    for _ in range(N_WEIGHT_STEPS if targets.any() else 0):
        inverse = _inverse(np.tensordot(weights, stack, 1) + MIN_NOISE * identity)
        dual = inverse @ targets
        explained = np.maximum(np.tensordot(stack, dual @ dual.T), np.finfo(float).tiny)
        weights *= np.sqrt(explained / np.tensordot(stack, inverse))
        weights /= weights[:-1].sum()
    share = max(FIRST_SHARE, PRIOR_LABELS / (PRIOR_LABELS + len(rows)))
    hedged = (1 - share) * np.maximum(weights[:-1], MIN_WEIGHT)
    hedged[0] += share
    return hedged, MIN_NOISE + float(weights[-1])


def _fit_all_rows(
    model: KernelMixture, gram: Array, rows: Array, targets: Array, noise: float
) -> Array:
    """Solve the ridge problem of every row within the span of the centres' kernels."""
    factor = cholesky(gram + MIN_NOISE**2 * np.eye(len(gram)), lower=True)
    normal = noise * np.eye(len(gram))
    moment = np.zeros((len(gram), targets.shape[1]))
    for batch in gen_batches(len(rows), MAX_CENTRES):
        features = solve_triangular(factor, model.kernel(rows[batch]).T, lower=True)
        normal += features @ features.T
        moment += features @ targets[batch]
    solution = cho_solve((cholesky(normal, lower=True), True), moment)
    return np.asarray(solve_triangular(factor, solution, lower=True, trans="T"))


def _calibrate(left_out: Array, codes: Array) -> float:
    """Return the softmax factor under which left-out labels are likeliest.

    As in Platt's method, one label's worth of doubt keeps it finite when all are right.
    A class's only label cannot be predicted without itself, and is passed over.
    """
    n_classes = left_out.shape[1]
    usable = np.bincount(codes)[codes] > 1
    if not usable.any():
        left_out, usable = np.eye(n_classes)[codes], ~usable
    doubt = 1 / (usable.sum() + 1)
    wanted = (1 - doubt) * np.eye(n_classes)[codes[usable]] + doubt / n_classes

    def loss(sharpness: float) -> float:
        return -float(
            (wanted * log_softmax(sharpness * left_out[usable], axis=1)).sum()
        )

    return float(minimize_scalar(loss, bounds=(0.1, 100), options={"xatol": 1e-8}).x)


def _balanced_order(codes: Array, random: np.random.RandomState) -> Array:
    """Shuffle rows so that any leading part has each class by the root of its size."""
    keys = np.empty(len(codes))
    for code, count in enumerate(np.bincount(codes)):
        keys[codes == code] = random.permutation(count) / np.sqrt(count)
    return np.argsort(keys, kind="stable")


def _inverse(matrix: Array) -> Array:
    lower, _ = lapack.dpotri(cholesky(matrix, lower=True), lower=True)
    return np.asarray(lower + np.tril(lower, -1).T)
