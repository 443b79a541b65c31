"""Where the materials lie in a simulated scene."""

import heapq

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import cdist

from skhsi.utils.arrays import Array

Shape = tuple[int, int]


def corner_abundances(shape: Shape) -> Array:
    """Return five maps, pure at the corners and the centre, that fall off linearly."""
    last = np.array(shape) - 1
    anchors = np.array([(0, 0), (0, last[1]), (last[0], 0), last, (last + 1) // 2])
    cones = _cones(_grid(shape) / last, anchors / last)
    return (cones / cones.sum(axis=1, keepdims=True)).reshape(*shape, 5)


def smooth_abundances(
    shape: Shape, count: int, ceiling: float, width: float, rng: np.random.Generator
) -> Array:
    """Return smooth maps that sum to one, each of which reaches the ceiling."""
    scores = 0.6 * smooth_noise(shape, count, width, rng).reshape(-1, count)
    ranked = np.sort(scores, axis=1)
    rivals = np.where(scores == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    leads = scores - rivals
    # A lead of 1 makes a pixel pure. A material that never has it is raised around
    # the place where it comes closest.
    peaks: list[int] = []
    for lead in leads.T.copy():
        lead[peaks] = -np.inf
        peaks.append(int(lead.argmax()))
    lifts = np.maximum(1.25 - leads[peaks, np.arange(count)], 0)
    grid = _grid(shape)
    cones = _cones(grid, grid[peaks], max(3 * width, 1))
    scores += lifts * np.sin(np.pi / 2 * cones) ** 2
    return _onto_capped_simplex(scores, ceiling).reshape(*shape, count)


def smooth_noise(
    shape: Shape, count: int, width: float, rng: np.random.Generator
) -> Array:
    """Return Gaussian random fields of unit variance, ``(rows, cols, count)``."""
    white = rng.standard_normal((*shape, count))
    fields = gaussian_filter(white, (width, width, 0), mode="wrap")
    fields -= fields.mean(axis=(0, 1))
    deviations = fields.std(axis=(0, 1))
    return fields / np.where(deviations > 0, deviations, 1)


def field_map(shape: Shape, count: int, rng: np.random.Generator) -> Array:
    """Return a map of rectangles numbered from 0, by cutting the largest in two."""
    fields = [(-shape[0] * shape[1], (0, 0), shape)]
    while len(fields) < count:
        _, corner, size = heapq.heappop(fields)
        axis = int(size[1] > size[0])
        cut = round(size[axis] * rng.uniform(0.3, 0.7))
        for offset, length in (0, cut), (cut, size[axis] - cut):
            start, extent = list(corner), list(size)
            start[axis] += offset
            extent[axis] = length
            height, width = extent
            heapq.heappush(
                fields, (-height * width, (start[0], start[1]), (height, width))
            )
    numbers = np.empty(shape, np.intp)
    for number, (_, (top, left), (height, width)) in enumerate(fields):
        numbers[top : top + height, left : left + width] = number
    return numbers


def _grid(shape: Shape) -> Array:
    return np.indices(shape).reshape(2, -1).T


def _cones(points: Array, anchors: Array, reach: float = np.inf) -> Array:
    """Return weights that fall from 1 at each anchor to 0 by the nearest other."""
    gaps = cdist(anchors, anchors)
    np.fill_diagonal(gaps, reach)
    return np.maximum(1 - cdist(points, anchors) / gaps.min(axis=0), 0)


def _onto_capped_simplex(scores: Array, ceiling: float) -> Array:
    """Return the nearest rows that sum to one and lie between 0 and the ceiling.

    They are ``clip(scores - shift, 0, ceiling)``. The sum is piecewise linear in the
    shift, with a knot wherever an entry leaves 0 or meets the ceiling.
    """
    knots = np.hstack([scores, scores - ceiling])
    order = np.argsort(-knots, axis=1)
    knots = np.take_along_axis(knots, order, axis=1)
    slopes = np.where(order < scores.shape[1], 1, -1).cumsum(axis=1)[:, :-1]
    sums = (slopes * -np.diff(knots, axis=1)).cumsum(axis=1)
    rows, piece = np.arange(len(scores)), (sums >= 1 - 1e-12).argmax(axis=1)
    shift = knots[rows, piece + 1] + (sums[rows, piece] - 1) / slopes[rows, piece]
    shares = np.clip(scores - shift[:, None], 0, ceiling)
    # Rounding would otherwise leave pure pixels a hair short of it.
    shares[shares < 1e-12] = 0
    shares[shares > ceiling - 1e-12] = ceiling
    return shares
