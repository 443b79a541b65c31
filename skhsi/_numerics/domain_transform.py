"""The recursive form of the domain transform filter (Gastal and Oliveira, 2011).

A recursion along image rows cannot be vectorised along them. So each band is
stored by anti-diagonals: a pixel's left and upper neighbours then both lie in the
previous diagonal, and every step of every sweep is a loop over adjacent memory.
"""

from collections.abc import Callable, Sequence

import numpy as np

from skhsi._numerics.arrays import Array, read_only
from skhsi._numerics.compiled import inline, kernel
from skhsi._numerics.threads import run_blocks, serial_blas

Scale = tuple[float, float]

N_PASSES = 3
# √2 / σ₁ is this over sigma_spatial. σ halves with each pass, which squares weights.
FIRST_DECAY = np.sqrt(2 * (4**N_PASSES - 1) / 3) / 2 ** (N_PASSES - 1)
BANDS_AT_ONCE = 16
PIXELS_AT_ONCE = 8192


def filter_reach(scales: Sequence[Scale]) -> int:
    """Return a distance beyond which a pixel has little weight, even with no edge."""
    return int(np.ceil(2 * max(sigma_spatial for sigma_spatial, _ in scales)))


def domain_transform(
    cube: Array,
    mask: Array,
    scales: Sequence[Scale],
    guide: Array | None = None,
) -> Array:
    """Filter each band at each scale, and stack the results scale by scale.

    Each band guides itself, unless ``guide``, ``(rows, cols, channels)``, gives one
    Euclidean distance for all. Masked pixels stop the filter and come out as 0.
    """
    n_rows, n_cols, n_bands = cube.shape
    layout = _Diagonals(mask, cube.dtype)
    table = read_only(np.ascontiguousarray(cube).reshape(-1, n_bands))
    output = np.empty((len(table), len(scales) * n_bands), cube.dtype)
    width = -(-n_bands // -(-n_bands // BANDS_AT_ONCE))
    width = min(width + width % 2, n_bands)
    bands = np.zeros((width, layout.size), cube.dtype)
    filtered = np.empty_like(bands)
    shared = None if guide is None else layout.guide_steps(guide)

    def filter_group(first: int, count: int, scale: Scale, column: int) -> None:
        common = None if shared is None else _weights(shared.copy(), scale)

        def filter_band(block: slice) -> None:
            band = bands[block.start]
            if common is None:
                weights = _weights(layout.band_steps(band), scale)
            else:
                weights = common
            filtered[block.start] = band
            _sweep(filtered[block.start], weights, layout.runs)

        run_blocks(filter_band, count, 1)
        layout.move(_scatter, filtered[:count], output, column + first)

    with serial_blas():
        for first in range(0, n_bands, width):
            count = min(width, n_bands - first)
            layout.move(_gather, bands[:count], table, first)
            for position, scale in enumerate(scales):
                filter_group(first, count, scale, position * n_bands)
    return output.reshape(n_rows, n_cols, -1)


def _weights(steps: Array, scale: Scale) -> Array:
    """Turn steps between neighbours into the first pass's feedback, in place."""
    sigma_spatial, sigma_range = scale
    with np.errstate(over="ignore", under="ignore"):
        steps *= steps.dtype.type(-FIRST_DECAY / sigma_range)
        steps -= steps.dtype.type(FIRST_DECAY / sigma_spatial)
        np.exp(steps, out=steps)
    # Fourth powers of smaller weights would be subnormal, which is very slow.
    steps *= steps > np.finfo(steps.dtype).eps / 16
    return steps


class _Diagonals:
    """Where each pixel lies when an image is stored by anti-diagonals.

    ``runs`` has a row for each diagonal but the first: its start, its length, and
    the starts of its left and of its upper neighbours.
    """

    def __init__(self, mask: Array, dtype: np.dtype) -> None:
        n_rows, n_cols = self.shape = mask.shape
        diagonals = np.arange(n_rows + n_cols - 1)
        top = np.maximum(diagonals - n_cols + 1, 0)
        lengths = np.minimum(diagonals, n_rows - 1) - top + 1
        # Whole vectors leave no scalar remainder. The gap keeps runs from overlapping.
        vector = 8 if min(n_rows, n_cols) >= 32 else 1
        lengths = -(-lengths // vector) * vector
        ends = np.cumsum(lengths + vector) + vector
        starts = ends - lengths - vector
        origins = starts - top
        left = origins[:-1] + top[1:]
        runs = np.column_stack([starts[1:], lengths[1:], left, left - 1])
        self.runs = runs.astype(np.uint64)
        self.size = int(ends[-1])

        windows = np.lib.stride_tricks.sliding_window_view(origins, n_cols)
        self.grid = windows + np.arange(n_rows)[:, None]
        self.places = np.where(mask, self.grid, -1).ravel()
        self.walls = np.full((2, self.size), np.inf, dtype)
        self.walls[0, self.grid[:, 1:][mask[:, 1:] & mask[:, :-1]]] = 0
        self.walls[1, self.grid[1:][mask[1:] & mask[:-1]]] = 0

    def move(
        self, mover: Callable[..., None], planes: Array, table: Array, column: int
    ) -> None:
        """Run ``_gather`` or ``_scatter`` over all pixels."""
        run_blocks(
            lambda block: mover(planes, table[block], self.places[block], column),
            len(table),
            PIXELS_AT_ONCE,
        )

    def band_steps(self, band: Array) -> Array:
        """Return each pixel's distance to its left and to its upper neighbour."""
        steps = self.walls.copy()
        _add_steps(band, self.runs, steps)
        return steps

    def guide_steps(self, guide: Array) -> Array:
        """Return the same for an image of several channels."""
        steps = self.walls.copy()
        guide = np.where((self.places >= 0).reshape(*self.shape, 1), guide, 0)
        steps[0, self.grid[:, 1:]] += np.linalg.norm(np.diff(guide, axis=1), axis=2)
        steps[1, self.grid[1:]] += np.linalg.norm(np.diff(guide, axis=0), axis=2)
        return steps


@kernel
def _gather(planes: Array, table: Array, places: Array, column: int) -> None:
    for pixel, place in enumerate(places):
        if place >= 0:
            for band in range(len(planes)):
                planes[band, place] = table[pixel, np.uint64(column + band)]


@kernel
def _scatter(planes: Array, table: Array, places: Array, column: int) -> None:
    for pixel, place in enumerate(places):
        # Masked pixels read place 0, which is padding and so holds 0.
        source = np.uint64(max(place, 0))
        for band in range(len(planes)):
            table[pixel, np.uint64(column + band)] = planes[band, source]


@kernel
def _add_steps(band: Array, runs: Array, steps: Array) -> None:
    for axis in range(2):
        for run in range(len(runs)):
            start, before = runs[run, 0], runs[run, 2 + axis]
            for i in range(runs[run, 1]):
                steps[axis, start + i] += abs(band[start + i] - band[before + i])


@inline
def _feedback(weight: float, n_squarings: int) -> float:
    weight = weight * weight if n_squarings > 0 else weight
    return weight * weight if n_squarings > 1 else weight


@kernel
def _sweep(band: Array, weights: Array, runs: Array) -> None:
    """Run ``F[n] += w[n] (F[n-1] - F[n])`` and its mirror, along rows, then columns."""
    for n_squarings in range(N_PASSES):
        for axis in range(2):
            for run in range(len(runs)):
                start, before = runs[run, 0], runs[run, 2 + axis]
                for i in range(runs[run, 1]):
                    weight = _feedback(weights[axis, start + i], n_squarings)
                    band[start + i] += weight * (band[before + i] - band[start + i])
            for run in range(len(runs) - 1, -1, -1):
                start, before = runs[run, 0], runs[run, 2 + axis]
                for i in range(runs[run, 1]):
                    weight = _feedback(weights[axis, start + i], n_squarings)
                    band[before + i] += weight * (band[start + i] - band[before + i])
