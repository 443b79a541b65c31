"""Neighbours among any subset of an image's pixels, and averages over them."""

import numpy as np

from skhsi.unmixing._auto import constants
from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel

STEPS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def adjacent_rows(coords: Array) -> Array:
    """Return ``(n, 8)``: the rows of ``coords`` that touch each one, or −1."""
    width = coords[:, 1].max() + 2  # The spare column keeps image rows apart.
    places = coords[:, 0] * width + coords[:, 1]
    order = np.argsort(places, kind="stable")
    ordered = places[order]
    table = np.empty((len(coords), len(STEPS)), np.intp)
    for column, (down, right) in enumerate(STEPS):
        wanted = ordered + down * width + right
        found = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
        table[order, column] = np.where(ordered[found] == wanted, order[found], -1)
    return table


def sample_tiles(coords: Array, size: int, rng: np.random.RandomState) -> Array:
    """Return ``size`` sorted rows in small random tiles, which keep neighbours."""
    side = constants.MIN_PATCH
    tiles = coords[:, 0] // side * (coords[:, 1].max() // side + 1)
    tiles += coords[:, 1] // side
    # Adjacent rows mostly share a tile, so only the changes need sorting.
    distinct = np.unique(tiles[np.append(True, tiles[1:] != tiles[:-1])])
    tiles = np.searchsorted(distinct, tiles)
    turns = np.take(rng.permutation(len(distinct)), tiles, out=tiles)
    return np.sort(np.argpartition(turns, size - 1)[:size])


def chi_squared_limit(n_axes: int) -> float:
    """Return a squared length that noise of unit variance seldom passes."""
    return n_axes + constants.NOISE_MARGIN * float(np.sqrt(2 * n_axes))


def average_alike(
    points: Array, neighbours: Array, variance: float
) -> tuple[Array, Array]:
    """Average each point with the neighbours that differ from it by noise alone.

    Edges and small objects survive, and a mean of linear mixtures is still one. Each
    pass reaches twice as far as the last, and tolerates only the noise that is left.
    Returns the means, and roughly the variance of each.
    """
    limit = chi_squared_limit(points.shape[1])
    variances = np.full(len(points), variance)
    for _ in range(constants.N_PASSES if neighbours.size else 0):
        points, variances = _average(points, variances, neighbours, limit)
        onward = np.take_along_axis(neighbours, neighbours, axis=0)
        neighbours = np.where(neighbours < 0, -1, onward)
    return points, variances


@kernel
def _average(
    points: Array, variances: Array, neighbours: Array, limit: float
) -> tuple[Array, Array]:
    n_points, n_axes = points.shape
    means, left = np.empty((n_points, n_axes)), np.empty(n_points)
    for row in range(n_points):
        total = 1 / variances[row]
        for axis in range(n_axes):
            means[row, axis] = total * points[row, axis]
        for slot in range(neighbours.shape[1]):
            other = neighbours[row, slot]
            if other < 0:
                continue
            distance = 0.0
            for axis in range(n_axes):
                distance += (points[row, axis] - points[other, axis]) ** 2
            if distance < limit * (variances[row] + variances[other]):
                weight = 1 / variances[other]
                total += weight
                for axis in range(n_axes):
                    means[row, axis] += weight * points[other, axis]
        left[row] = 1 / total
        for axis in range(n_axes):
            means[row, axis] /= total
    return means, left
