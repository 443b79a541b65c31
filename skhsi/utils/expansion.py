"""Sums of the kernel ``Σ w_v / (1 + γ |x_v - c_v|²)`` about some centres ``c``.

Points are ``(n_views, n_points, n_components)``. The regressions inside
AutoClassifier and AutoRegressor are such sums.
"""

from dataclasses import dataclass

import numpy as np

from skhsi.utils.arrays import Array, kernel_input, row_norms
from skhsi.utils.compiled import kernel
from skhsi.utils.gaussian_process import normal_equations, solve_normal_equations

# BLAS rounds alike only in products of one shape, so every block is padded to this.
BLOCK_ROWS = 128
BLOCK_CENTRES = 128
# A point's distance from the mean is taken to this power, since unusual ground also
# varies more.
LENGTH_POWER = 0.5


def draw_in(points: Array) -> Array:
    """Shorten the long points and lengthen the short ones, along the last axis."""
    lengths = row_norms(points.reshape(-1, points.shape[-1]))
    factors = np.where(lengths > 0, lengths, 1) ** (LENGTH_POWER - 1)
    return np.asarray(points * factors.reshape(*points.shape[:-1], 1))


def squared_distances(kernels: Array) -> Array:
    """Return ``γ |x − c|²`` from the values of a kernel with one view."""
    return np.asarray(np.maximum(1 / np.maximum(kernels, 1e-30) - 1, 0))


@dataclass(frozen=True)
class Centres:
    """Some centres, in the form that makes each view's distances one product."""

    factors: Array

    @classmethod
    def of(cls, points: Array, weights: Array, gamma: float) -> "Centres":
        """Store ``(−2γc, γ, 1 + γ|c|²) / w``, to be multiplied by ``(x, |x|², 1)``."""
        squares = (points**2).sum(axis=2, keepdims=True)
        columns = [-2 * points, np.ones_like(squares), squares + 1 / gamma]
        factors = np.concatenate(columns, axis=2) * (gamma / weights[:, None, None])
        return cls(np.ascontiguousarray(factors))

    def __len__(self) -> int:
        return int(self.factors.shape[1])

    def kernel(self, points: Array) -> Array:
        """Return ``(n_points, n_centres)``."""
        values = np.empty((len(self), points.shape[1]))
        _fill_kernel(kernel_input(points, float), kernel_input(self.factors), values)
        return values.T

    def regress(
        self, points: Array, targets: Array, weights: Array, penalty: Array
    ) -> Array:
        """Minimise ``Σ w |target − k(x) A|² + tr(Aᵀ penalty A)`` over ``A``."""
        equations = normal_equations(
            lambda rows: self.kernel(points[:, rows]), targets, weights
        )
        return solve_normal_equations(equations, penalty)


@dataclass(frozen=True)
class Expansion:
    """A fitted sum of kernels, with a column of coefficients for each output."""

    centres: Centres
    coefficients: Array

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """Return each point's scores, and its kernel with the closest centre."""
        dtype, n_points = points.dtype, points.shape[1]
        scores = np.empty((n_points, self.coefficients.shape[1]), dtype)
        closest = np.empty(n_points, dtype)
        _fill_scores(
            kernel_input(points),
            kernel_input(self.centres.factors, dtype),
            kernel_input(self.coefficients, dtype),
            scores,
            closest,
        )
        return scores, closest


@kernel
def _extend(points: Array, start: int, out: Array) -> None:
    """Fill ``out``'s columns with ``(x, |x|², 1)`` of the points from ``start`` on."""
    n_views, n_points, width = points.shape
    out[:] = 0
    for view in range(n_views):
        for row in range(min(BLOCK_ROWS, n_points - start)):
            for column in range(width):
                out[view, column, row] = points[view, start + row, column]
        for column in range(width):
            for row in range(BLOCK_ROWS):
                out[view, width, row] += out[view, column, row] ** 2
        out[view, width + 1] = 1


@kernel
def _block_kernel(extended: Array, factors: Array, first: int, work: Array) -> Array:
    """Return the kernel of the centres from ``first`` on, as rows, with a block."""
    count = min(BLOCK_CENTRES, factors.shape[1] - first)
    terms, total = work[0, :count], work[1, :count]
    one = work.dtype.type(1)
    for view in range(len(factors)):
        np.dot(factors[view, first : first + count], extended[view], terms)
        for centre in range(count):
            for row in range(BLOCK_ROWS):
                earlier = total[centre, row] if view else work.dtype.type(0)
                total[centre, row] = earlier + one / terms[centre, row]
    return total


@kernel
def _fill_kernel(points: Array, factors: Array, out: Array) -> None:
    extended = np.empty((len(points), points.shape[2] + 2, BLOCK_ROWS), points.dtype)
    work = np.empty((2, BLOCK_CENTRES, BLOCK_ROWS), points.dtype)
    for start in range(0, points.shape[1], BLOCK_ROWS):
        _extend(points, start, extended)
        for first in range(0, len(out), BLOCK_CENTRES):
            block = _block_kernel(extended, factors, first, work)
            for centre in range(len(block)):
                for row in range(min(BLOCK_ROWS, points.shape[1] - start)):
                    out[first + centre, start + row] = block[centre, row]


@kernel
def _fill_scores(
    points: Array, factors: Array, coefficients: Array, scores: Array, closest: Array
) -> None:
    extended = np.empty((len(points), points.shape[2] + 2, BLOCK_ROWS), points.dtype)
    work = np.empty((2, BLOCK_CENTRES, BLOCK_ROWS), points.dtype)
    for start in range(0, len(scores), BLOCK_ROWS):
        _extend(points, start, extended)
        sums = np.zeros((coefficients.shape[1], BLOCK_ROWS), points.dtype)
        largest = np.zeros(BLOCK_ROWS, points.dtype)
        for first in range(0, len(coefficients), BLOCK_CENTRES):
            block = _block_kernel(extended, factors, first, work)
            sums += np.dot(coefficients[first : first + len(block)].T, block)
            for centre in range(len(block)):
                for row in range(BLOCK_ROWS):
                    value, best = block[centre, row], largest[row]
                    largest[row] = value if value > best else best
        for row in range(min(BLOCK_ROWS, len(scores) - start)):
            closest[start + row] = largest[row]
            for code in range(len(sums)):
                scores[start + row, code] = sums[code, row]
