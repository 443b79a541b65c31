"""Lee and Seung's multiplicative NMF, and a ranking of its components by noise."""

import numpy as np

from skhsi.utils.arrays import Array, unit_rows
from skhsi.utils.compiled import kernel
from skhsi.utils.moments import principal_axes

# Variances below this fraction of the largest are rounding, not a direction.
NEGLIGIBLE = 1e-11


def fit_basis(rows: Array, rank: int, n_iter: int) -> Array:
    """Return unit spectra ``H``, at most the data's rank, with ``rows ≈ W H``.

    They start as the absolute values of the leading singular vectors.
    """
    powers, axes = principal_axes(rows.T @ rows)
    rank = min(rank, max(int((powers > NEGLIGIBLE * powers[0]).sum()), 1))
    basis = np.abs(axes[:rank])
    weights = encode(rows, basis, 0)
    for _ in range(n_iter):
        _update(weights, rows @ basis.T, weights @ (basis @ basis.T))
        _update(basis, weights.T @ rows, (weights.T @ weights) @ basis)
    return unit_rows(basis)


def encode(rows: Array, basis: Array, n_iter: int) -> Array:
    """Return each row's weights after a fixed number of updates, in the rows' type.

    No stopping test looks across rows, so a result does not depend on the batch.
    """
    basis = basis.astype(rows.dtype)
    gram = basis @ basis.T
    products = np.maximum(rows, 0) @ basis.T
    weights = products / np.maximum(gram.sum(axis=1), np.finfo(rows.dtype).tiny)
    fitted = np.empty_like(weights)
    for _ in range(n_iter):
        _update(weights, products, np.matmul(weights, gram, out=fitted))
    return np.asarray(weights)


@kernel
def _update(factor: Array, wanted: Array, fitted: Array) -> None:
    for i in range(len(factor)):
        for j in range(factor.shape[1]):
            if fitted[i, j] > 0:
                factor[i, j] *= wanted[i, j] / fitted[i, j]


def rank_by_noise(signal: Array, noise: Array) -> tuple[Array, Array]:
    """Order features greedily, given the covariances of their values and errors.

    The next has the largest ratio of deviation to error, each counting only what
    the earlier features do not explain. Returns the order and each feature's ratio.
    """
    rest = np.array([signal, noise])
    floors = NEGLIGIBLE * np.einsum("kii->ki", rest) + np.finfo(float).tiny
    order, ratios = [], np.full(len(signal), -1.0)
    for _ in range(len(signal)):
        variances = np.maximum(np.einsum("kii->ki", rest), floors)
        is_new = variances[0] > floors[0]
        gains = np.sqrt(variances[0]) / np.sqrt(variances[1]) * is_new
        best = np.where(ratios < 0, gains, -1).argmax()
        order.append(best)
        ratios[best] = gains[best]
        for matrix, variance in zip(rest, variances[:, best], strict=True):
            matrix -= is_new[best] * np.outer(matrix[best], matrix[best] / variance)
    return np.array(order), ratios
