"""Searches for the purest pixels, among points in a few dimensions."""

import numpy as np

from skhsi._numerics.arrays import Array, row_norms, unit_rows
from skhsi._numerics.compiled import kernel
from skhsi._numerics.threads import run_blocks

BLOCK = 8192
MAX_SWEEPS = 50


def homogeneous(coordinates: Array) -> Array:
    """Append a constant to centred coordinates, so that affine spans become linear."""
    height = row_norms(coordinates).max() or 1.0
    return np.column_stack([coordinates, np.full(len(coordinates), height)])


def extremes(points: Array, directions: Array) -> tuple[Array, Array]:
    """Return the indices and values of each direction's lowest and highest points.

    Both have shape ``(2, n_directions)``. Ties go to the first point.
    """
    columns = np.ascontiguousarray(directions.T)

    def search(block: slice) -> tuple[Array, Array]:
        indices = np.zeros((2, len(directions)), np.int64)
        values = np.full((2, len(directions)), np.inf)
        _running_minima(points[block] @ columns, indices, values)
        return indices + block.start, values

    size = max(256, BLOCK * 8 // max(len(directions), 8))
    indices, values = map(
        np.array, zip(*run_blocks(search, len(points), size), strict=True)
    )
    best = values.argmin(axis=0)[None]
    lowest = np.take_along_axis(values, best, 0)[0]
    return np.take_along_axis(indices, best, 0)[0], lowest * [[1], [-1]]


@kernel
def _running_minima(heights: Array, indices: Array, values: Array) -> None:
    for point in range(heights.shape[0]):
        for direction in range(heights.shape[1]):
            height = heights[point, direction]
            if height < values[0, direction]:
                values[0, direction], indices[0, direction] = height, point
            if -height < values[1, direction]:
                values[1, direction], indices[1, direction] = -height, point


def farthest(points: Array, directions: Array) -> Array:
    """Return, for each direction, the point with the largest absolute projection."""
    indices, values = extremes(points, directions)
    return np.where(values[1] >= -values[0], indices[1], indices[0])


def vca_picks(points: Array, n_runs: int, rng: np.random.RandomState) -> Array:
    """Return the ``(n_runs, p)`` picks of several runs of VCA on ``(n, p)`` points."""
    size = points.shape[1]
    picks = np.empty((n_runs, size), np.intp)
    spanned = np.broadcast_to(points.mean(axis=0), (n_runs, 1, size))
    for step in range(size):
        basis = np.linalg.qr(spanned.transpose(0, 2, 1))[0]
        directions = rng.standard_normal((n_runs, size, 1))
        directions -= basis @ (basis.transpose(0, 2, 1) @ directions)
        picks[:, step] = farthest(points, directions[..., 0])
        spanned = points[picks[:, : step + 1]]
    return picks


def greedy_picks(points: Array, n_picks: int) -> Array:
    """Pick, in turn, the point farthest from the span of the earlier picks."""
    distances = np.einsum("ij,ij->i", points, points)
    picks: list[int] = []
    for _ in range(n_picks):
        picks.append(int(distances.argmax()))
        distances -= (points @ newest_axis(points[picks])) ** 2
        distances[picks] = -np.inf
    return np.array(picks)


def newest_axis(vectors: Array) -> Array:
    """Return the unit direction that the last vector adds to the others' span."""
    return np.linalg.qr(vectors.T.astype(np.float64))[0][:, -1]


def nfindr_picks(points: Array, start: Array) -> Array:
    """Swap vertices among ``(n, p)`` homogeneous points until no swap adds volume."""
    picks = start.copy()
    for _ in range(MAX_SWEEPS * len(picks)):
        # By Cramer's rule, these are the factors by which a swap scales the volume.
        barycentric = np.linalg.pinv(points[picks]).T
        candidates = farthest(points, barycentric)
        gains = np.abs(np.einsum("ij,ij->i", points[candidates], barycentric))
        if gains.max() <= 1 + 1e-9:
            break
        picks[gains.argmax()] = candidates[gains.argmax()]
    return picks


def largest_simplex(coordinates: Array) -> Array:
    """Run N-FINDR from a greedy start, on ``(n, p − 1)`` centred coordinates."""
    points = homogeneous(coordinates)
    return nfindr_picks(points, greedy_picks(points, points.shape[1]))


def skewers(n_skewers: int, n_dimensions: int, rng: np.random.RandomState) -> Array:
    """Return random unit directions."""
    return unit_rows(rng.standard_normal((n_skewers, n_dimensions)))
