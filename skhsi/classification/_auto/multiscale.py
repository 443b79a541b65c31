"""Components smoothed at several scales, all within one set of edges."""

from collections.abc import Sequence

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.domain_transform import Scale, domain_transform

# Ranges are in units of the median step between neighbours in the guide.
CLEANING_SCALE = (4.0, 2.0)
N_CLEANINGS = 3


def multiscale_stack(
    cube: Array, mask: Array, n_components: int, scales: Sequence[Scale]
) -> Array:
    """Stack the first bands as they are and at each scale, guided by the other bands.

    The guide is cleaned first, by filtering it under its own last result: noise then
    no longer slows the filter within a region, while weak edges still stop it. The
    first scale keeps the raw guide, since cleaning can shift a border by a pixel.
    """
    guide = noisy = cube[..., n_components:].astype(np.float32)
    for _ in range(N_CLEANINGS):
        guide = domain_transform(noisy, mask, [CLEANING_SCALE], guide)
    components = cube[..., :n_components].astype(np.float32)
    stack = np.empty((*mask.shape, 1 + len(scales), n_components), np.float32)
    stack[:, :, 0] = components
    for position, scale in enumerate(scales, start=1):
        edges = noisy if position == 1 else guide
        stack[:, :, position] = domain_transform(components, mask, [scale], edges)
    return stack.reshape(*mask.shape, -1)
