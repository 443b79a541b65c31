"""Components smoothed at several scales, all within one set of edges."""

from collections.abc import Sequence

import numpy as np

from skhsi._numerics.arrays import Array
from skhsi._numerics.domain_transform import Scale, domain_transform

# Ranges are in units of the median step between neighbours in the guide.
CLEANING_SCALE = (4.0, 2.0)
N_CLEANINGS = 3


def multiscale_stack(
    cube: Array,
    mask: Array,
    *,
    n_unfiltered: int,
    n_guides: int,
    step: float,
    scales: Sequence[Scale],
) -> Array:
    """Keep the first ``n_unfiltered`` bands, and add the others at each scale.

    The first ``n_guides`` of the others guide them all. The guide is cleaned first,
    by filtering it under its own last result: noise then no longer slows the filter
    within a region, while weak edges between regions still stop it.
    """
    components = cube[..., n_unfiltered:].astype(np.float32)
    guide = noisy = components[..., :n_guides] / np.float32(step)
    for _ in range(N_CLEANINGS):
        guide = domain_transform(noisy, mask, [CLEANING_SCALE], guide)
    width = components.shape[2]
    stack = np.empty((*mask.shape, n_unfiltered + len(scales) * width), np.float32)
    stack[..., :n_unfiltered] = cube[..., :n_unfiltered]
    for position, scale in enumerate(scales):
        start = n_unfiltered + position * width
        stack[..., start : start + width] = domain_transform(
            components, mask, [scale], guide
        )
    return stack
