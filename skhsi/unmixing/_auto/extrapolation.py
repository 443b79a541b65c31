"""Endmembers that lie beyond the purest pixels."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import chdtri

from skhsi.unmixing._auto import constants
from skhsi.unmixing._factorisers.minimum_volume import minimum_volume_simplex
from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.moments import principal_axes
from skhsi.utils.sampling import subsample


def extrapolate(
    points: Array,
    variances: Array,
    purest: Array,
    is_exact: bool,
    rng: np.random.RandomState,
) -> Array | None:
    """Return a wider cone than that of ``purest``, if too many points lie outside it.

    ``variances`` is each point's noise, and ``is_exact`` says that the points are
    linear mixtures plus that noise. If not, a wider cone might only be fitting the
    materials' variation. It is then kept only if that variation can be measured, and
    is far less than the variance along the cone's thinnest axis.
    """
    count, least_variance = len(purest), variances.min()
    if count == 1 or (not is_exact and points.shape[1] < 2 * count):
        return None
    spilled = spill(points, purest, least_variance)
    if spilled <= constants.MAX_SPILL:
        return None
    chosen = subsample(len(points), constants.N_CELLS * count**2, rng)
    # Each purest pixel weighs as much as a cell, so a small object keeps its corner.
    anchors = purest.repeat(len(chosen) // constants.N_CELLS + 1, axis=0)
    few = np.vstack([points[chosen], anchors])
    values, axes = principal_axes(few.T @ few / len(few))
    misfit = values[count:].max(initial=least_variance)
    if not is_exact and values[count - 1] < constants.CLIFF * misfit:
        return None
    axes = axes[:count] * np.sign(few.mean(axis=0) @ axes[0])
    if (purest @ axes[0]).min() <= 0:  # No plane across the first axis cuts every edge.
        return None
    shares = np.append(variances[chosen] / variances.mean(), np.ones(len(anchors)))
    cone = _tightest_cone(few @ axes.T, misfit * shares, purest @ axes.T, is_exact)
    if cone is None:
        return None
    # Minimising the volume pulls in a vertex with few points near it, such as a small
    # object's. So the cone is also tried with such vertices put back.
    amounts = np.linalg.lstsq(cone.T, axes @ purest.T, None)[0]
    is_drawn_in = np.diag(amounts) > amounts.sum(axis=0)
    cones = cone @ axes, np.where(is_drawn_in[:, None], purest, cone @ axes)
    spills = [spill(points, each, least_variance) for each in cones]
    if min(spills) >= spilled:
        return None
    return _summing_to_one(points, cones[int(np.argmin(spills))])


def spill(points: Array, vertices: Array, least_variance: float) -> float:
    """Return how far the points lie outside the vertices' cone, within its span.

    It is their mean squared distance for each face, over the largest variance that
    the span leaves out. Noise alone gives ½ at most, when every point is on every face.
    """
    count = len(vertices)
    axes = np.linalg.svd(vertices)[2]
    inside, across = points @ axes[:count].T, points @ axes[count:].T
    corners = vertices @ axes[:count].T
    outside = inside - AbundanceSolver(corners, "nonnegative")(inside) @ corners
    misfit = np.linalg.eigvalsh(across.T @ across / len(points))
    excess = np.vdot(outside, outside) / (len(points) * count)
    return float(excess / misfit.max(initial=least_variance))


def _tightest_cone(
    points: Array, variances: Array, start: Array, is_exact: bool
) -> Array | None:
    """Fit a minimum-volume simplex where the points' rays cut the plane ``x₀ = 1``.

    A weight of ½ on the volume is unbiased for evenly spread points. Points that are
    concentrated on the faces hold them too far out, so the weight is raised until the
    points overshoot the faces by their own noise. Where materials vary, ``variances``
    are too uncertain for that, and a fit that is overshot at ½ is rejected.
    """
    # Dividing by brightness would blow up the noise of dark pixels.
    is_lit = points[:, 0] > np.median(points[:, 0]) / constants.NOISE_MARGIN
    points, variances = points[is_lit], variances[is_lit] / points[is_lit, 0] ** 2
    flat = points[:, 1:] / points[:, :1]

    def fit(vertices: Array, weight: float) -> tuple[Array, float]:
        vertices, _ = minimum_volume_simplex(flat, vertices, variances.mean(), weight)
        depths = _depths(flat, vertices) / np.sqrt(variances)[:, None]
        outside = depths[depths < 0]
        # It is 1 if the points outside are as far out as noise would put them.
        overshoot = np.median(outside**2) / chdtri(1, 1 / 2) if len(outside) else 0.0
        return vertices, float(overshoot)

    weight, corners = 1 / 2, start[:, 1:] / start[:, :1]
    vertices, overshoot = fit(corners, weight)
    if not is_exact and overshoot > 1:
        return None
    # The weight never needs to pass the points' spread, in deviations of the noise.
    heaviest = np.sqrt(flat.var(axis=0).sum() / variances.mean()) * is_exact
    while overshoot < 1 and weight < heaviest:
        weight *= 2
        tighter, excess = fit(vertices, weight)
        step = (1 - overshoot) / (max(excess, 1) - overshoot)
        vertices, overshoot = vertices + step * (tighter - vertices), excess
    return np.insert(vertices, 0, 1, axis=1)


def _depths(points: Array, vertices: Array) -> Array:
    """Return each point's distance inside each face of a simplex."""
    to_shares = np.linalg.pinv(np.insert(vertices, 0, 1, axis=1))
    slopes = row_norms(to_shares[1:].T)
    return (points @ to_shares[1:] + to_shares[0]) / np.where(slopes > 0, slopes, 1)


def _summing_to_one(points: Array, vertices: Array) -> Array:
    """Give each vertex the length at which abundances come closest to a sum of one."""
    amounts = AbundanceSolver(vertices, "nonnegative")(points)
    gains = nnls(amounts, np.ones(len(points)))[0]
    return vertices / np.where(gains > 0, gains, gains.max())[:, None]
