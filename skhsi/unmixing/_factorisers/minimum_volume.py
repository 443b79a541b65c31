"""The simplex that trades its volume against the distance of points outside it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments
from skhsi.utils.sampling import subsample
from skhsi.utils.threads import run_blocks

Penalty = Callable[[Array], tuple[float, Array]]

BLOCK = 4096
# The points for each vertex in the fits that warm up the descent.
WARM_UP_POINTS = 400
# A share of the spread, which keeps a flat start or flat data from being singular.
LEAST_SPREAD = 0.01
# The first warm-up's weight × variance, as a share of the thinnest axis's variance.
SOFTEST = 0.02
SOFTNESS_STEP = 10
N_WARM_UPS = 6
WARM_UP_STEPS = 75
WARM_UP_TOL = 1e-5


class Misfit:
    """Half the mean squared distance from points to a simplex, and its gradient."""

    def __init__(self, points: Array) -> None:
        self.points = points
        self.guesses: dict[int, Array] = {}

    def __call__(self, vertices: Array) -> tuple[float, Array]:
        solve = AbundanceSolver(vertices)

        def measure(block: slice) -> tuple[float, Array]:
            points = self.points[block]
            abundances = solve.from_products(
                points @ solve.axes.T, self.guesses.get(block.start)
            )
            self.guesses[block.start] = abundances
            residuals = abundances @ vertices - points
            return np.vdot(residuals, residuals), abundances.T @ residuals

        n_points = len(self.points)
        squares, gradients = zip(*run_blocks(measure, n_points, BLOCK), strict=True)
        return sum(squares) / (2 * n_points), np.sum(gradients, axis=0) / n_points


def volume_penalty(vertices: Array, covariance: Array) -> tuple[float, Array]:
    """Return ``½ (log det M + tr M⁻¹ S)``, less a constant, and its gradient.

    M is the vertices' covariance and S the points'. The first term is the log-volume.
    The second stops it from falling without end as a side collapses: their sum is
    least where the vertices are spread as the points are.
    """
    centred = vertices - vertices.mean(axis=0)
    spread = centred.T @ centred / len(centred) + LEAST_SPREAD * covariance
    inverse = np.linalg.inv(spread)
    ratio = inverse @ covariance
    value = (np.trace(ratio) - np.linalg.slogdet(ratio)[1] - len(ratio)) / 2
    return float(value), centred @ (inverse - ratio @ inverse) / len(centred)


def minimum_volume_simplex(
    points: Array,
    start: Array,
    variance: float,
    weight: float,
    *,
    constraint: Penalty | None = None,
    max_iter: int = 500,
    tol: float = 1e-6,
) -> tuple[Array, Array]:
    """Minimise ``(misfit + constraint) / variance + weight × volume_penalty``.

    The abundances are eliminated exactly, and L-BFGS moves the ``(p, p − 1)``
    vertices. Returns them, and the objective at the start and after each iteration.
    """
    objective = _Objective(points, variance, weight, constraint)
    history = [objective(start)[0]]
    if not start.size:
        return start, np.array(history)
    # With little noise the problem is stiff, and has poor local minima. The first
    # iteration therefore follows the solution down from a softer fit, on few points.
    few = points[subsample(len(points), WARM_UP_POINTS * len(start))]
    softness = SOFTEST * points.var(axis=0).min() / variance
    warmed = start
    for _ in range(N_WARM_UPS):
        if softness <= weight:
            break
        softer = _Objective(few, variance, softness, constraint)
        warmed = _descend(
            softer, warmed, min(max_iter // 4, WARM_UP_STEPS), WARM_UP_TOL
        )[0]
        softness /= SOFTNESS_STEP
    if warmed is not start and (value := objective(warmed)[0]) < history[0]:
        start = warmed
        history.append(value)
    vertices, values = _descend(objective, start, max_iter + 1 - len(history), tol)
    return vertices, np.array(history + values)


@dataclass
class _Objective:
    points: Array
    variance: float
    weight: float
    constraint: Penalty | None

    def __post_init__(self) -> None:
        self.misfit = Misfit(self.points)
        floor = LEAST_SPREAD * self.variance * np.eye(self.points.shape[1])
        self.covariance = Moments.of(self.points).covariance + floor

    def __call__(self, vertices: Array) -> tuple[float, Array]:
        error, gradient = self.misfit(vertices)
        if self.constraint is not None:
            excess, excess_gradient = self.constraint(vertices)
            error, gradient = error + excess, gradient + excess_gradient
        volume, volume_gradient = volume_penalty(vertices, self.covariance)
        value = error / self.variance + self.weight * volume
        return value, gradient / self.variance + self.weight * volume_gradient


def _descend(
    objective: _Objective, start: Array, max_iter: int, tol: float
) -> tuple[Array, list[float]]:
    # Steps in units of each axis's spread are about equally stiff.
    scale = np.sqrt(objective.points.var(axis=0) + objective.variance)
    # L-BFGS's tolerance is relative only for values above one. Each axis adds its own.
    unit = (objective.weight or 1.0) * start.shape[1]
    values: list[float] = []

    def in_steps(step: Array) -> tuple[float, Array]:
        value, gradient = objective(start + step.reshape(start.shape) * scale)
        return value / unit, (gradient * scale).ravel() / unit

    def record(intermediate_result: OptimizeResult) -> None:
        values.append(intermediate_result.fun * unit)

    if max_iter < 1:
        return start, values
    options = {"maxiter": max_iter, "ftol": tol, "gtol": 0, "maxcor": 20}
    step = minimize(
        in_steps,
        np.zeros(start.size),
        jac=True,
        method="L-BFGS-B",
        callback=record,
        options=options,
    ).x
    return start + step.reshape(start.shape) * scale, values
