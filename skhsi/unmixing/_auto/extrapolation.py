"""Endmembers that lie beyond the purest pixels."""

import numpy as np
from scipy.optimize import nnls

from skhsi.unmixing._factorisers.minimum_volume import minimum_volume_simplex
from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.moments import principal_axes

# Noise alone spills 0.5 at most, when every face is crossed half the time.
MAX_SPILL = 0.6
# Points past a true face have a mean squared distance of 2/3 of the noise variance
# if they were spread evenly inside, and of all of it if they lay on the face.
EVEN_OVERSHOOT = 0.75
PILED_OVERSHOOT = 1.05
# The weight on the log-volume that is unbiased for evenly spread points.
EVEN_WEIGHT = 0.5
MAX_DOUBLINGS = 4
MAX_HALVINGS = 2
# A doubling that leaves less than this share of the thinnest side has collapsed it.
COLLAPSE = 0.75
# Each purest pixel counts as this share of the points, so a small object keeps its
# corner.
ANCHOR = 0.002
# Where materials vary, the thinnest side needs this many times their variance.
MIN_THICKNESS = 3.0
# Dividing by brightness would blow up the noise of pixels below this share of it.
DARK = 0.2
# Less noise than this share of the thinnest side's variance only adds stiffness.
SHARPEST = 1e-5
MAX_POINTS = 12_000
MAX_ITERATIONS = 100


def extrapolate(
    points: Array,
    variances: Array,
    purest: Array,
    is_exact: bool,
    rng: np.random.RandomState,
) -> Array | None:
    """Return a wider cone than that of ``purest``, if the points call for one.

    ``variances`` is each point's noise, and ``is_exact`` tells that nothing else
    separates the points from linear mixtures.
    """
    count = len(purest)
    least_variance = variances.min()
    spilled = spill(points, purest, least_variance)
    if count == 1 or spilled <= MAX_SPILL:
        return None
    chosen = np.sort(rng.permutation(len(points))[:MAX_POINTS])
    anchors = purest.repeat(int(ANCHOR * len(chosen)) + 1, axis=0)
    few = np.vstack([points[chosen], anchors])
    noise = np.append(variances[chosen] / variances.mean(), np.ones(len(anchors)))
    values, axes = principal_axes(
        points.T @ points / len(points) + anchors.T @ anchors / len(few)
    )
    misfit = values[count:].max(initial=least_variance)
    if not is_exact and values[count - 1] < MIN_THICKNESS * misfit:
        return None
    axes = axes[:count] * np.sign(few.mean(axis=0) @ axes[0])
    rotated, start = few @ axes.T, purest @ axes.T
    if start[:, 0].min() <= 0:  # No plane across the first axis cuts every edge.
        return None
    is_lit = rotated[:, 0] > DARK * rotated[:, 0].mean()
    rotated = rotated[is_lit]
    flat, start = rotated[:, 1:] / rotated[:, :1], start[:, 1:] / start[:, :1]
    noise = misfit * noise[is_lit] / rotated[:, 0] ** 2
    noise = np.maximum(noise, SHARPEST * flat.var(axis=0).min())

    simplex = _tightest_simplex(flat, noise, start, is_exact)
    if simplex is None:
        return None
    vertices = np.insert(simplex, 0, 1, axis=1) @ axes
    # Where materials vary, a cone that leaves some spill has chased their variation.
    if spill(points, vertices, least_variance) > (spilled if is_exact else MAX_SPILL):
        return None
    return _summing_to_one(points, vertices)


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


def _tightest_simplex(
    points: Array, variances: Array, start: Array, is_exact: bool
) -> Array | None:
    """Return the smallest simplex whose faces are overshot as noise would do it.

    Where the model is not exact, the variance is too rough to tune the weight by.
    It then stays fixed, and blurred faces mean that there is no simplex to find.
    """

    def fit(vertices: Array, weight: float) -> tuple[Array, float]:
        vertices, _ = minimum_volume_simplex(
            points, vertices, variances.mean(), weight, max_iter=MAX_ITERATIONS
        )
        depths = _depths(points, vertices) / np.sqrt(variances)[:, None]
        past = depths[depths < 0]
        return vertices, float(past @ past / max(len(past), 1))

    vertices, overshoot = fit(start, EVEN_WEIGHT)
    if not is_exact:
        return vertices if overshoot <= EVEN_OVERSHOOT else None
    if overshoot > EVEN_OVERSHOOT:
        for step in range(1, MAX_HALVINGS + 1):
            vertices, overshoot = fit(start, EVEN_WEIGHT / 2**step)
            if overshoot <= EVEN_OVERSHOOT:
                break
        return vertices
    for step in range(1, MAX_DOUBLINGS + 1):
        tighter, overshoot = fit(vertices, EVEN_WEIGHT * 2**step)
        has_collapsed = _thickness(tighter) < COLLAPSE * _thickness(vertices)
        if overshoot > PILED_OVERSHOOT or has_collapsed:
            break
        vertices = tighter
    return vertices


def _depths(points: Array, vertices: Array) -> Array:
    """Return each point's distance inside each face of a simplex."""
    to_shares = np.linalg.pinv(np.insert(vertices, 0, 1, axis=1))
    slopes = row_norms(to_shares[1:].T)
    return (points @ to_shares[1:] + to_shares[0]) / np.where(slopes > 0, slopes, 1)


def _thickness(vertices: Array) -> float:
    return float(np.diag(_depths(vertices, vertices)).min())


def _summing_to_one(points: Array, vertices: Array) -> Array:
    """Give each vertex the length at which abundances come closest to a sum of one."""
    amounts = AbundanceSolver(vertices, "nonnegative")(points)
    gains = nnls(amounts, np.ones(len(points)))[0]
    return vertices / np.maximum(gains, gains.max() / 100)[:, None]
