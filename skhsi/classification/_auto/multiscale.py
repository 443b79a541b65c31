"""Components smoothed at several scales, all within one set of edges.

This is the domain transform's recursive filter under a joint guide. All channels then
share each weight, so the loops run over a pixel's channels, in place.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel
from skhsi.utils.domain_transform import FIRST_DECAY, N_PASSES, Scale
from skhsi.utils.threads import run_blocks

# Ranges are in units of the median step between neighbours in the guide.
CLEANING_SCALE = (8.0, 1.5)
N_CLEANINGS = 2
N_SHORT_SCALES = 2
# Lines are swept in bundles that stay in the cache for the way back.
BUNDLE = 16
# A weight below exp(-20) is nothing, and its powers would be slow denormal numbers.
MAX_DECAY = 20


def multiscale_stack(
    cube: Array, mask: Array, n_components: int, scales: Sequence[Scale]
) -> Array:
    """Stack the first bands as they are and at each scale, guided by the other bands.

    The guide is cleaned first, by filtering it under its own last result: noise then
    no longer slows the filter within a region, while weak edges still stop it. The
    short scales keep the raw guide, since cleaning can shift a border by a pixel.
    """
    components, guide = cube[..., :n_components], cube[..., n_components:]
    raw = cleaned = guide_steps(guide, mask)
    for _ in range(N_CLEANINGS):
        smoothed = joint_filter(guide, [cleaned], [CLEANING_SCALE])
        cleaned = guide_steps(smoothed[:, :, 0], mask)
        del smoothed
    steps = [raw if i < N_SHORT_SCALES else cleaned for i in range(len(scales))]
    return joint_filter(components, steps, scales, n_copies=1).reshape(*mask.shape, -1)


def guide_steps(guide: Array, mask: Array) -> Array:
    """Return each pixel's distance from the one above and the one to its left.

    It is ``(2, rows, cols)``, and infinite at the border and at masked pixels.
    """
    steps = np.full((2, *mask.shape), np.inf, np.float32)
    measure = partial(_measure_steps, guide, np.array(mask, order="C"), steps)
    run_blocks(lambda rows: measure(rows.start, rows.stop), len(mask), 4 * BUNDLE)
    return steps


def joint_filter(
    image: Array, steps: Sequence[Array], scales: Sequence[Scale], n_copies: int = 0
) -> Array:
    """Filter at each scale, with its own steps, to ``(rows, cols, layers, channels)``.

    The first ``n_copies`` layers are the image as it is. Masked pixels must be finite.
    """
    n_rows, n_cols, n_channels = image.shape
    stack = np.empty((n_rows, n_cols, n_copies + len(scales), n_channels), np.float32)
    weights = np.empty((2, n_rows, n_cols, len(scales)), np.float32)

    def start(rows: slice) -> None:
        stack[rows] = image[rows, :, None]
        for layer, (sigma_spatial, sigma_range) in enumerate(scales):
            decay = steps[layer][:, rows] * np.float32(FIRST_DECAY / sigma_range)
            decay += np.float32(FIRST_DECAY / sigma_spatial)
            weights[:, rows, :, layer] = np.where(decay < MAX_DECAY, np.exp(-decay), 0)

    def along_rows(rows: slice) -> None:
        if not number:
            start(rows)
        for row in range(rows.start, rows.stop):
            _sweep(stack, weights[1], number, row * n_cols, 1, n_cols, 1)

    def down_columns(cols: slice) -> None:
        width = cols.stop - cols.start
        _sweep(stack, weights[0], number, cols.start, n_cols, n_rows, width)

    for number in range(N_PASSES):  # noqa: B007  (the two functions read it)
        run_blocks(along_rows, n_rows, BUNDLE)
        run_blocks(down_columns, n_cols, BUNDLE)
    return stack


@kernel
def _measure_steps(guide: Array, mask: Array, steps: Array, top: int, end: int) -> None:
    for row in range(top, end):
        for col in range(mask.shape[1]):
            for axis in range(2):
                above, left = row + axis - 1, col - axis
                if above >= 0 and left >= 0 and mask[row, col] and mask[above, left]:
                    square = np.float32(0)
                    for channel in range(guide.shape[2]):
                        step = guide[row, col, channel] - guide[above, left, channel]
                        square += step * step
                    steps[axis, row, col] = np.sqrt(square)


@kernel
def _sweep(
    stack: Array,
    weights: Array,
    n_squarings: int,
    first: int,
    stride: int,
    length: int,
    width: int,
) -> None:
    """Run ``F[n] += w[n] (F[n-1] - F[n])`` and its mirror on ``width`` adjacent lines.

    The first line's pixels are at the flat indices ``first + n · stride``.
    """
    values, feedback = stack.reshape(-1), weights.reshape(-1)
    n_layers, n_channels = stack.shape[2:]
    n_scales = weights.shape[2]
    for turn in range(2 * (length - 1)):
        is_forward = turn < length - 1
        n = turn + 1 if is_forward else 2 * (length - 1) - turn
        for later in range(first + n * stride, first + n * stride + width):
            target = later if is_forward else later - stride
            source = later - stride if is_forward else later
            for scale in range(n_scales):
                weight = feedback[np.uint64(later * n_scales + scale)]
                for _ in range(n_squarings):
                    weight *= weight
                layer = n_layers - n_scales + scale
                here = np.uint64((target * n_layers + layer) * n_channels)
                there = np.uint64((source * n_layers + layer) * n_channels)
                for i in range(np.uint64(n_channels)):
                    values[here + i] += weight * (values[there + i] - values[here + i])
