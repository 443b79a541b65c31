"""Endmembers that lie beyond the purest pixels."""

import numpy as np

from skhsi._numerics.abundances import AbundanceSolver
from skhsi._numerics.arrays import Array, row_norms
from skhsi._numerics.minimum_volume import minimum_volume_simplex
from skhsi._numerics.moments import principal_axes

# Noise alone spills at most this far: each face is crossed half the time.
MAX_SPILL = 0.5
# Points past a true face have a mean squared distance of 2/3 of the noise variance
# if they were spread evenly inside, and 1 if they lay on it.
MAX_OVERSHOOT = 0.9
# The weight on the log-volume that is unbiased for evenly spread points.
EVEN_WEIGHT = 0.5
MAX_DOUBLINGS = 4
MAX_HALVINGS = 2
# A purest pixel this many deviations outside the simplex is a small object.
STRAY = 5.0
# Dividing by brightness would blow up the noise of pixels below this share of it.
DARK = 0.2
# Sharper faces than this share of the thinnest side's variance only add stiffness.
SHARPEST = 1e-5
MAX_POINTS = 12_000
MAX_ITERATIONS = 100


def spill(points: Array, vertices: Array, least_variance: float) -> float:
    """Return how far the points lie outside the vertices' cone, within its span.

    It is their mean squared distance for each face, over the largest variance that
    the span leaves out.
    """
    count = len(vertices)
    axes = np.linalg.svd(vertices)[2]
    inside, across = points @ axes[:count].T, points @ axes[count:].T
    corners = vertices @ axes[:count].T
    outside = inside - AbundanceSolver(corners, "nonnegative")(inside) @ corners
    misfit = np.linalg.eigvalsh(across.T @ across / len(points))
    excess = np.vdot(outside, outside) / (len(points) * count)
    return float(excess / misfit.max(initial=least_variance))


def extrapolate(
    points: Array,
    purest: Array,
    least_variance: float,
    is_exact: bool,
    rng: np.random.RandomState,
) -> tuple[Array, Array]:
    """Return vertices that enclose the points, and which differ from ``purest``.

    The weight on the volume is the largest at which points overshoot the faces by no
    more than noise would. Where the linear model is not exact, the noise is known too
    roughly for that: the weight stays fixed, and blurred faces reject the result.
    """
    count = len(purest)
    unchanged = purest, np.zeros(count, bool)
    values, axes = principal_axes(points.T @ points / len(points))
    axes = axes[:count] * np.sign(points.mean(axis=0) @ axes[0])
    rotated, start = points @ axes.T, purest @ axes.T
    if start[:, 0].min() <= 0:  # No plane cuts this cone in a simplex.
        return unchanged
    rotated = rotated[rotated[:, 0] > DARK * rotated[:, 0].mean()]
    rotated = rotated[np.sort(rng.permutation(len(rotated))[:MAX_POINTS])]
    flat, start = rotated[:, 1:] / rotated[:, :1], start[:, 1:] / start[:, :1]
    variance = values[count:].max(initial=least_variance) * np.mean(rotated[:, 0] ** -2)
    variance = max(variance, SHARPEST * flat.var(axis=0).min())

    def fit(vertices: Array, weight: float) -> tuple[Array, bool]:
        vertices, _ = minimum_volume_simplex(
            flat, vertices, variance, weight, max_iter=MAX_ITERATIONS
        )
        depths = _depths(flat, vertices)
        past = depths[depths < 0]
        return vertices, bool(past @ past <= MAX_OVERSHOOT * variance * len(past))

    vertices, is_sharp = fit(start, EVEN_WEIGHT)
    if not is_exact and not is_sharp:
        return unchanged
    if is_exact and is_sharp:
        for step in range(1, MAX_DOUBLINGS + 1):
            tighter, is_sharp = fit(vertices, EVEN_WEIGHT * 2**step)
            if not is_sharp:
                break
            vertices = tighter
    elif is_exact:
        for step in range(1, MAX_HALVINGS + 1):
            vertices, is_sharp = fit(start, EVEN_WEIGHT / 2**step)
            if is_sharp:
                break
    moved = _depths(start, vertices).min(axis=1) > -STRAY * np.sqrt(variance)
    enclosing = np.insert(vertices, 0, 1, axis=1) @ axes
    return np.where(moved[:, None], enclosing, purest), moved


def _depths(points: Array, vertices: Array) -> Array:
    """Return each point's distance inside each face of a simplex."""
    to_shares = np.linalg.pinv(np.insert(vertices, 0, 1, axis=1))
    slopes = np.maximum(row_norms(to_shares[1:].T), np.finfo(float).tiny)
    return (points @ to_shares[1:] + to_shares[0]) / slopes
