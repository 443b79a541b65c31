"""Searches for the purest pixels, among points in a few dimensions."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.skewers import extremes

MAX_SWEEPS = 50


def homogeneous(coordinates: Array) -> Array:
    """Append a constant to centred coordinates, so that affine spans become linear."""
    height = row_norms(coordinates).max() or 1.0
    return np.column_stack([coordinates, np.full(len(coordinates), height)])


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
            return picks
        picks[gains.argmax()] = candidates[gains.argmax()]
    warnings.warn(
        "N-FINDR's swaps did not converge. The data may hold fewer endmembers.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return picks


def largest_simplex(coordinates: Array) -> Array:
    """Run N-FINDR from a greedy start, on ``(n, p − 1)`` centred coordinates."""
    points = homogeneous(coordinates)
    return nfindr_picks(points, greedy_picks(points, points.shape[1]))
