"""Two kinds of evidence that a pixel belongs to a small, unusual object."""

import numpy as np
from scipy.ndimage import gaussian_filter

from skhsi.detection._auto.constants import Constants
from skhsi.detection._auto.peaks import peak_heights
from skhsi.detection._auto.rings import ring_distances
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

BLUR_RADIUS = 2
# This much of the ring distance counts even where it is no peak, to rank the rest.
PLATEAU = 0.02


def evidence_reach(constants: Constants) -> int:
    """Return how far off a pixel can be that has a say in :func:`object_evidence`."""
    return constants.max_size + max(constants.max_size + BLUR_RADIUS, *constants.radii)


def object_evidence(
    features: Array, mask: Array, variances: Array, metric: Array, constants: Constants
) -> Array:
    """Return an image of contrast and of novelty, and then any further features.

    Contrast is the height of peaks and pits in the leading components, and novelty the
    distance from the most similar pixels nearby. Of each, only small peaks are kept.
    """
    max_size = constants.max_size

    def squared_contrast(one: slice) -> Array:
        plane, size = features[..., one.start], constants.component_size
        heights = peak_heights(plane, mask, size, max_size, pits=True)
        # Halfway between whitened components and those in the data's own scale.
        return np.asarray(heights**2 * float(variances[one.start]) ** 0.5)

    n_planes = min(constants.n_shape_components, len(variances))
    contrast = np.sqrt(sum(run_blocks(squared_contrast, n_planes, 1)))
    novelty = ring_distances(
        features[..., : len(metric)], mask, metric, constants.radii
    )
    maps = _blurred(contrast, mask, constants.blur), novelty
    peaks = run_blocks(
        lambda one: peak_heights(
            maps[one.start], mask, constants.object_size, max_size
        ),
        len(maps),
        1,
    )
    peaks[1] += PLATEAU * novelty
    return np.dstack([*peaks, features[..., len(metric) :]])


def _blurred(image: Array, mask: Array, deviation: float) -> Array:
    """Return the Gaussian mean of the valid pixels of an image that is 0 elsewhere."""
    total, weight = (
        gaussian_filter(plane, deviation, mode="constant", radius=BLUR_RADIUS)
        for plane in (image, mask.astype(np.float32))
    )
    return np.divide(total, weight, out=total, where=mask)
