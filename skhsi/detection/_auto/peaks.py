"""How far each pixel stands above its surroundings, as part of something small.

Slice an image at every level. At each, a pixel lies in a connected patch, whose size is
the longer side of its bounding box. The pixel's peak height is the sum of the slices
beneath it, each weighted by its patch's size. Roads, shores and fields are long at
every level, and so get no height, however bright they are. This is a soft top-hat by
an attribute opening (Breen and Jones, 1996), computed on the max-tree.
"""

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.compiled import kernel

UNSEEN, MASKED = -1, -2


def peak_heights(
    image: Array, mask: Array, half_size: float, max_size: int, pits: bool = False
) -> Array:
    """Return the peaks' heights in float32, less the depths of the ``pits`` if asked.

    A patch of ``half_size`` counts half, and one of ``max_size`` not at all, so that no
    pixel further off than that has a say. A patch that the border or the mask cuts off
    is taken to be twice as large. Masked pixels join nothing, and get 0.
    """
    weights = 1 / (1 + (np.arange(max_size + 1) / half_size) ** 2)
    weights = (weights - weights[-1]).astype(np.float32)
    levels = np.pad(image.astype(np.float32, copy=False), 1)
    valid = np.flatnonzero(np.pad(mask, 1))
    rising = valid[np.argsort(levels.ravel()[valid])]
    heights = _heights(levels, rising[::-1].copy(), weights)
    if pits:
        heights += _heights(levels, rising, weights)
    return heights[1:-1, 1:-1]


@kernel
def _heights(levels: Array, order: Array, weights: Array) -> Array:
    """Join pixels into patches in the given order, and add up the weighted slices.

    A patch is known by its latest pixel. All that have reached the largest size are
    one patch, known by pixel 0, which is in the padding.
    """
    width, values, largest = levels.shape[1], levels.ravel(), len(weights) - 1
    patch = np.full(len(values), MASKED, np.int32)
    for pixel in order:
        patch[pixel] = UNSEEN
    patch[0] = 0
    is_cut = np.zeros(len(values), np.bool_)
    below = np.zeros(len(values), np.int32)
    # How far a patch reaches up, down, left and right of its latest pixel.
    boxes = np.zeros((len(values), 4), np.uint8)
    steps = (-width - 1, -width, 1 - width, -1, 1, width - 1, width, width + 1)
    for pixel in order:
        patch[pixel] = below[pixel] = pixel
        row, col = divmod(pixel, width)
        up = down = left = right = 0
        for step in steps:
            near = pixel + step
            root = patch[near]
            if root == UNSEEN:
                continue
            if root == MASKED or near == 0:
                is_cut[pixel] = True
                continue
            while patch[root] != root:
                patch[root] = patch[patch[root]]
                root = patch[root]
            patch[near] = root
            if root == 0:
                up = largest
            elif root != pixel:
                patch[root] = below[root] = pixel
                is_cut[pixel] |= is_cut[root]
                its_row, its_col = divmod(root, width)
                up = max(up, boxes[root, 0] + row - its_row)
                down = max(down, boxes[root, 1] + its_row - row)
                left = max(left, boxes[root, 2] + col - its_col)
                right = max(right, boxes[root, 3] + its_col - col)
        if max(up + down, left + right) + 1 >= largest:
            patch[pixel] = 0
        else:
            boxes[pixel, 0], boxes[pixel, 1] = up, down
            boxes[pixel, 2], boxes[pixel, 3] = left, right
    heights = np.zeros(len(values), np.float32)
    for pixel in order[::-1]:
        base, box = below[pixel], boxes[pixel]
        size = max(box[0] + box[1], box[2] + box[3]) + 1
        weight = weights[min(2 * size if is_cut[pixel] else size, largest)]
        heights[pixel] = heights[base] + weight * (values[pixel] - values[base])
    return heights.reshape(levels.shape)
