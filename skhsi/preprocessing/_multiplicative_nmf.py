"""Lee and Seung's multiplicative NMF, and a ranking of its components by noise."""

from functools import partial

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils import gen_batches

from skhsi.utils.arrays import Array, unit_rows
from skhsi.utils.compiled import kernel
from skhsi.utils.moments import principal_axes
from skhsi.utils.threads import run_blocks, serial_blas

# A variance below this share of the largest, or of what it first was, is rounding.
NEGLIGIBLE = 1e-11
# This many rows' weights stay in a core's cache from one update to the next.
BLOCK = 256


@serial_blas()
def fit_basis(rows: Array, rank: int, n_iter: int, dtype: DTypeLike = float) -> Array:
    """Return unit spectra ``H``, at most the data's rank, with ``rows ≈ W H``.

    They start as the absolute values of the leading singular vectors. The updates
    are made in ``dtype``.
    """
    powers, axes = principal_axes(rows.T @ rows)
    rank = min(rank, max(int((powers > NEGLIGIBLE * powers[0]).sum()), 1))
    rows = (rows / (rows.max() or 1)).astype(dtype)
    basis = np.abs(axes[:rank]).astype(dtype)
    weights = encode(rows, basis, 0)

    def update_weights(gram: Array, block: slice) -> tuple[Array, Array]:
        part = weights[block]
        _update(part, rows[block] @ basis.T, part @ gram)
        return part.T @ rows[block], part.T @ part

    for _ in range(n_iter):
        step = partial(update_weights, basis @ basis.T)
        parts = zip(*run_blocks(step, len(rows), 4 * BLOCK), strict=True)
        wanted, overlaps = (np.sum(part, axis=0) for part in parts)
        _update(basis, wanted, overlaps @ basis)
    return unit_rows(basis.astype(np.float64))


def encode(rows: Array, basis: Array, n_iter: int) -> Array:
    """Return each row's weights after a fixed number of updates, in the rows' type.

    No stopping test looks across rows, so a result does not depend on the batch.
    """
    basis = basis.astype(rows.dtype)
    gram = basis @ basis.T
    products = np.maximum(rows, 0) @ basis.T
    weights = products / np.maximum(gram.sum(axis=1), np.finfo(rows.dtype).tiny)
    for block in gen_batches(len(rows), BLOCK):
        part, wanted = weights[block], products[block]
        for _ in range(n_iter):
            _update(part, wanted, part @ gram)
    return np.asarray(weights)


@kernel
def _update(factor: Array, wanted: Array, fitted: Array) -> None:
    """Multiply by ``wanted / fitted``. Flat views of C-ordered arrays vectorise."""
    factor, wanted, fitted = factor.reshape(-1), wanted.reshape(-1), fitted.reshape(-1)
    for i in range(len(factor)):
        if fitted[i] > 0:
            factor[i] *= wanted[i] / fitted[i]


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
