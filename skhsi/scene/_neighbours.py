"""Pairs of adjacent pixels."""

import numpy as np

from skhsi.scene._pixels import Pixels
from skhsi.utils.arrays import Array

MAX_PAIRS = 2**15


def neighbour_pairs(pixels: Pixels) -> tuple[Array, Array]:
    """Return the flat indices of pixels, and of a valid neighbour of each.

    It is the right neighbour or the lower one, alternating as on a chessboard. A large
    scene gives a fixed sample of its pairs.
    """
    mask, index = pixels.scene.mask, pixels.sample(MAX_PAIRS).flat_index
    if pixels.scene.source.is_tiled:
        index = index[np.concatenate(pixels.scene.source.group_by_tile(index))]
    rows, cols = np.divmod(index, mask.shape[1])
    padded = np.pad(mask, (0, 1))
    right, below = padded[rows, cols + 1], padded[rows + 1, cols]
    across = right & (~below | ((rows + cols) % 2 == 0))
    paired = right | below
    return index[paired], (index + np.where(across, 1, mask.shape[1]))[paired]
