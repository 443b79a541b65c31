"""Gauss-Newton fits of the bilinear model, many pixels side by side.

A pixel's unknowns are its amounts c and then its strength g. In the kernels the last
axis runs over pixels, so that every loop over it fills the vector registers.
"""

import numpy as np

from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.compiled import kernel
from skhsi.utils.pivoting import solve_nonnegative
from skhsi.utils.projection import project

# Straying this far in total brightness, or in strength, doubles a pixel's cost.
BRIGHTNESS_SPREAD = 0.5
STRENGTH_SPREAD = 10.0
# A pixel is done when no amount would move by more than this.
TOLERANCE = 1e-3
# Where the error is large, full steps can zigzag. Late ones that stall are halved.
FULL_STEPS, MAX_STEPS, STALL = 12, 200, 0.99
# The fit is made in the endmembers' span, and this many axes of their products.
ADDED_AXES = 8
# The number of pixels that are fitted side by side.
LANES = 64


class BilinearSolver:
    """Fits ``x = Σ cᵢ eᵢ + g Σ_{i<j} cᵢ cⱼ eᵢ eⱼ`` with c, g ≥ 0, row by row.

    It minimises ``‖error‖² (1 + ((Σ c − 1) / 0.5)² + (g peak / 10)²)``, with peak the
    endmembers' largest value. The factor settles what the error leaves open, and
    moves no exact fit.
    """

    def __init__(self, endmembers: Array) -> None:
        self.peak = float(np.abs(endmembers).max()) or 1.0
        spectra = endmembers / self.peak
        pairs = spectra[:, None] * spectra * (1 - np.eye(len(spectra)))[..., None]
        own = np.linalg.qr(spectra.T)[0].T
        products = pairs[np.triu_indices(len(spectra), 1)]
        added = np.linalg.svd(products - products @ own.T @ own, full_matrices=False)[2]
        self.axes = np.linalg.qr(np.vstack([own, added[:ADDED_AXES]]).T)[0].T
        self.spectra, self.pairs = spectra @ self.axes.T, pairs @ self.axes.T

    def __call__(self, spectra: Array) -> tuple[Array, int]:
        """Return each row's c and then ``g peak``, and how many did not converge."""
        inside = project(spectra, self.axes / self.peak)
        power = np.einsum("ij,ij->i", spectra, spectra, dtype=float) / self.peak**2
        outside = np.maximum(power - row_norms(inside) ** 2, 1e-14 * power)
        count = len(self.spectra)
        unknowns = np.tile(np.append(np.full(count, 1 / count), 0), (len(inside), 1))
        n_unfinished = _fit(self.spectra, self.pairs, inside, outside, unknowns)
        unknowns[power == 0] = 0
        return unknowns, n_unfinished


def mix_bilinearly(amounts: Array, strength: Array | float, endmembers: Array) -> Array:
    """Return ``Σ cᵢ eᵢ + g Σ_{i<j} cᵢ cⱼ eᵢ eⱼ`` for each row of amounts."""
    linear = amounts @ endmembers
    return linear + strength * (linear**2 - amounts**2 @ endmembers**2) / 2


@kernel
def _fit(
    spectra: Array,
    pairs: Array,
    inside: Array,
    outside: Array,
    unknowns: Array,
) -> int:
    """Improve ``unknowns`` in place. A lane that is done takes the next pixel."""
    (n_pixels, size), n_axes = unknowns.shape, inside.shape[1]
    # Each lane has a pixel, its best point so far, and the trial that is tested next.
    # "floor" is its squared error outside the axes, which no step can change.
    pixel, n_steps = np.full(LANES, -1), np.zeros(LANES, np.intp)
    target, floor = np.zeros((n_axes, LANES)), np.ones(LANES)
    point, trial = np.zeros((size, LANES)), np.zeros((size, LANES))
    cost, least = np.empty(LANES), np.empty(LANES)
    jacobian = np.empty((size + 1, n_axes, LANES))
    system = np.empty((size + 1, size, LANES))
    gram, linear = np.empty((size, size)), np.empty((1, size))
    proposal, no_ridge = np.empty((1, size)), np.zeros(1)
    n_started = n_done = n_unfinished = 0
    while n_done < n_pixels:
        for lane in range(LANES):
            if pixel[lane] < 0 and n_started < n_pixels:
                pixel[lane], n_steps[lane], least[lane] = n_started, 0, np.inf
                floor[lane] = outside[n_started]
                for axis in range(n_axes):
                    target[axis, lane] = inside[n_started, axis]
                for i in range(size):
                    trial[i, lane] = unknowns[n_started, i]
                n_started += 1
        _linearise(spectra, pairs, target, trial, jacobian)
        _normal_equations(jacobian, floor, trial, system, cost)
        for lane in range(LANES):
            row = pixel[lane]
            if row < 0:
                continue
            is_stalled = (
                n_steps[lane] >= FULL_STEPS and cost[lane] > STALL * least[lane]
            )
            is_better, move = cost[lane] <= least[lane], 0.0
            if is_better:
                least[lane] = cost[lane]
                for i in range(size):
                    linear[0, i], proposal[0, i] = system[size, i, lane], trial[i, lane]
                    for j in range(i + 1):
                        gram[i, j] = gram[j, i] = system[i, j, lane]
                solve_nonnegative(gram, linear, no_ridge, False, False, proposal)
            for i in range(size):
                if is_better:
                    point[i, lane], trial[i, lane] = trial[i, lane], proposal[0, i]
                if not is_better or is_stalled:
                    trial[i, lane] = (point[i, lane] + trial[i, lane]) / 2
                step = abs(trial[i, lane] - point[i, lane])
                # The strength acts through products of amounts, a quarter or so.
                move = max(move, step if i < size - 1 else step / 4)
            n_steps[lane] += 1
            if move <= TOLERANCE or n_steps[lane] == MAX_STEPS:
                for i in range(size):
                    unknowns[row, i] = trial[i, lane] if is_better else point[i, lane]
                pixel[lane] = -1
                n_done += 1
                n_unfinished += move > TOLERANCE
    return n_unfinished


@kernel
def _linearise(
    spectra: Array, pairs: Array, target: Array, point: Array, jacobian: Array
) -> None:
    """Write the model's derivative by each unknown, and then its residual."""
    count, n_axes = spectra.shape
    partners = np.empty(LANES)
    for axis in range(n_axes):
        for p in range(LANES):
            jacobian[count, axis, p], jacobian[count + 1, axis, p] = 0, target[axis, p]
        for i in range(count):
            for p in range(LANES):
                partners[p] = 0.0
            for j in range(count):
                if j != i:
                    pair = pairs[i, j, axis]
                    for p in range(LANES):
                        partners[p] += pair * point[j, p]
            own = spectra[i, axis]
            for p in range(LANES):
                scattered = point[count, p] * partners[p]
                jacobian[i, axis, p] = own + scattered
                jacobian[count, axis, p] += point[i, p] * partners[p] / 2
                jacobian[count + 1, axis, p] -= point[i, p] * (own + scattered / 2)


@kernel
def _normal_equations(
    jacobian: Array, floor: Array, point: Array, system: Array, cost: Array
) -> None:
    """Write the cost, and the lower half of ``H`` and then ``b`` of ``H x = b``."""
    size, n_axes = len(point), jacobian.shape[1]
    total, error, weight = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    for i in range(size + 1):
        for j in range(i + 1):
            for p in range(LANES):
                total[p] = 0.0
            for axis in range(n_axes):
                for p in range(LANES):
                    total[p] += jacobian[i, axis, p] * jacobian[j, axis, p]
            if j < size:
                for p in range(LANES):
                    system[i, j, p] = total[p]
    for p in range(LANES):
        error[p], total[p] = floor[p] + total[p], 0.0
    for i in range(size - 1):
        for p in range(LANES):
            total[p] += point[i, p]
    for p in range(LANES):
        factor = 1 + ((total[p] - 1) / BRIGHTNESS_SPREAD) ** 2
        factor += (point[size - 1, p] / STRENGTH_SPREAD) ** 2
        cost[p], weight[p] = error[p] * factor, error[p] / factor
    for i in range(size):
        for j in range(size):
            high, low = max(i, j), min(i, j)
            for p in range(LANES):
                system[size, i, p] += system[high, low, p] * point[j, p]
    for i in range(size - 1):
        for j in range(i + 1):
            for p in range(LANES):
                system[i, j, p] += weight[p] / BRIGHTNESS_SPREAD**2
        for p in range(LANES):
            system[size, i, p] += weight[p] / BRIGHTNESS_SPREAD**2
    for p in range(LANES):
        system[size - 1, size - 1, p] += weight[p] / STRENGTH_SPREAD**2
