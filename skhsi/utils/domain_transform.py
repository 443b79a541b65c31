"""The recursive form of the domain transform filter (Gastal and Oliveira, 2011).

A recursion along image rows cannot be vectorised along them. So each band is
stored by anti-diagonals: a pixel's left and upper neighbours then both lie in the
previous diagonal, and every step of every sweep is a loop over adjacent memory.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from skhsi.utils.arrays import Array, kernel_input
from skhsi.utils.compiled import inline, kernel
from skhsi.utils.threads import run_blocks, serial_blas

Scale = tuple[float, float]

N_PASSES = 3
# √2 / σ₁ is this over sigma_spatial. σ halves with each pass, which squares weights.
FIRST_DECAY = np.sqrt(2 * (4**N_PASSES - 1) / 3) / 2 ** (N_PASSES - 1)
BANDS_AT_ONCE = 20
# From this many pixels, the workspace is kept below the size of the input.
LARGE_IMAGE = 2**19
PIXELS_AT_ONCE = 8192
# Pixels move to and from the diagonals in patches, whose lines stay in the cache.
ROWS_AT_ONCE, STRIP_WIDTH = 32, 32


def filter_reach(scales: Sequence[Scale]) -> int:
    """Return a distance beyond which a pixel has little weight, even with no edge."""
    return int(np.ceil(2 * max(sigma_spatial for sigma_spatial, _ in scales)))


def domain_transform(cube: Array, mask: Array, scales: Sequence[Scale]) -> Array:
    """Filter each band at each scale, and stack the results scale by scale.

    Each band guides itself. Masked pixels stop the filter and come out as 0.
    """
    n_rows, n_cols, n_bands = cube.shape
    layout = _Diagonals(mask, cube.dtype)
    cube = kernel_input(cube)
    output = np.empty((n_rows, n_cols, len(scales), n_bands), cube.dtype)
    width = _group_width(n_bands, mask.size)
    bands = np.zeros((width, layout.size), cube.dtype)
    filtered = np.empty((width, len(scales), layout.size), cube.dtype)
    rates = (FIRST_DECAY / np.array(scales)).astype(cube.dtype)

    def filter_band(block: slice) -> None:
        weights = layout.weights(bands[block.start], rates)
        _sweep(bands[block.start], weights, layout.runs, filtered[block.start])

    with serial_blas():
        for first in range(0, n_bands, width):
            count = min(width, n_bands - first)
            layout.move(_gather, bands[:count], cube, first)
            run_blocks(filter_band, count, 1)
            layout.move(_scatter, filtered[:count], output, first)
    return output.reshape(n_rows, n_cols, -1)


def _group_width(n_bands: int, n_pixels: int) -> int:
    """Split the bands, to bound the memory, into groups that two threads can share."""
    least_groups = 2 if n_pixels < LARGE_IMAGE else 4
    width = math.ceil(n_bands / max(least_groups, math.ceil(n_bands / BANDS_AT_ONCE)))
    return min(width + width % 2, n_bands)


class _Diagonals:
    """Where each pixel lies when an image is stored by anti-diagonals.

    ``runs`` has a row for each diagonal but the first: its start, its length, and
    the starts of its left and of its upper neighbours.
    """

    def __init__(self, mask: Array, dtype: np.dtype) -> None:
        n_rows, n_cols = mask.shape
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
        grid = windows + np.arange(n_rows)[:, None]
        self.places = np.where(mask, grid, -1)
        self.walls = np.full((2, self.size), np.inf, dtype)
        self.walls[0, grid[:, 1:][mask[:, 1:] & mask[:, :-1]]] = 0
        self.walls[1, grid[1:][mask[1:] & mask[:-1]]] = 0

    def move(
        self, mover: Callable[..., None], planes: Array, image: Array, first: int
    ) -> None:
        """Run ``_gather`` or ``_scatter`` over all pixels."""
        run_blocks(
            lambda rows: mover(planes, image[rows], self.places[rows], first),
            len(image),
            max(ROWS_AT_ONCE, PIXELS_AT_ONCE // image.shape[1]),
        )

    def weights(self, guide: Array, rates: Array) -> Array:
        """Return the first pass's feedback, by scale, from the left and from above."""
        weights = np.empty((len(rates), *self.walls.shape), guide.dtype)
        _fill_weights(guide, self.runs, self.walls, rates, weights)
        return weights


@kernel
def _gather(planes: Array, image: Array, places: Array, first: int) -> None:
    n_rows, n_cols = places.shape
    for left in range(0, n_cols, STRIP_WIDTH):
        for row in range(n_rows):
            for col in range(left, min(left + STRIP_WIDTH, n_cols)):
                place = places[row, col]
                if place >= 0:
                    for band in range(len(planes)):
                        planes[band, place] = image[row, col, np.uint64(first + band)]


@kernel
def _scatter(planes: Array, image: Array, places: Array, first: int) -> None:
    n_rows, n_cols = places.shape
    for left in range(0, n_cols, STRIP_WIDTH):
        for row in range(n_rows):
            for col in range(left, min(left + STRIP_WIDTH, n_cols)):
                # Masked pixels read place 0, which is padding and so holds 0.
                place = np.uint64(max(places[row, col], 0))
                for scale in range(planes.shape[1]):
                    for band in range(len(planes)):
                        value = planes[band, scale, place]
                        image[row, col, scale, np.uint64(first + band)] = value


@kernel
def _fill_weights(
    guide: Array, runs: Array, walls: Array, rates: Array, out: Array
) -> None:
    """Fill ``out`` with ``exp(-√2 d / σ₁)``. ``rates`` is that per pixel and step."""
    steps = np.empty(walls.shape[1], walls.dtype)
    for axis in range(2):
        for place in range(len(steps)):
            steps[place] = walls[axis, place]
        for run in range(len(runs)):
            start, before = runs[run, 0], runs[run, 2 + axis]
            for i in range(runs[run, 1]):
                steps[start + i] += abs(guide[start + i] - guide[before + i])
        for scale in range(len(rates)):
            per_pixel, per_step = rates[scale, 0], rates[scale, 1]
            for place in range(len(steps)):
                decay = per_pixel + per_step * steps[place]
                out[scale, axis, place] = _exp_of_minus(decay, out.dtype.type)


@inline
def _exp_of_minus(x: float, real: Callable[[float], float]) -> float:
    """Return ``exp(-x)`` within rounding of 1, in steps that vectorise as exp does not.

    It sums the series of ``u = exp(-x / 2ⁿ) - 1``, and squares ``1 + u`` n times.
    """
    n_squarings = 4 if real(1 + 1e-10) == 1 else 8
    y = x * real(-1 / 2**n_squarings)
    u = real(1 / 24) + y * (real(1 / 120) + y * real(1 / 720))
    u = y * (real(1) + y * (real(1 / 2) + y * (real(1 / 6) + y * u)))
    for _ in range(n_squarings):
        u *= u + real(2)
    return real(1) + u if x < real(40) else real(0)


@inline
def _feedback(weight: float, n_squarings: int) -> float:
    weight = weight * weight if n_squarings > 0 else weight
    return weight * weight if n_squarings > 1 else weight


@kernel
def _sweep(band: Array, weights: Array, runs: Array, filtered: Array) -> None:
    """Run ``F[n] += w[n] (F[n-1] - F[n])`` and its mirror, along rows, then columns."""
    for scale in range(len(filtered)):
        image = filtered[scale]
        for place in range(len(band)):
            image[place] = band[place]
        for sweep in range(2 * N_PASSES):
            n_squarings, axis = divmod(sweep, 2)
            feedback = weights[scale, axis]
            for run in range(len(runs)):
                start, before = runs[run, 0], runs[run, 2 + axis]
                for i in range(runs[run, 1]):
                    weight = _feedback(feedback[start + i], n_squarings)
                    image[start + i] += weight * (image[before + i] - image[start + i])
            for run in range(len(runs) - 1, -1, -1):
                start, before = runs[run, 0], runs[run, 2 + axis]
                for i in range(runs[run, 1]):
                    weight = _feedback(feedback[start + i], n_squarings)
                    image[before + i] += weight * (image[start + i] - image[before + i])
