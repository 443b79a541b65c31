"""Whether the zeros of a label raster that says nothing of them are a class."""

import numpy as np
from scipy.spatial.distance import cdist

from skhsi.io._problems import warn
from skhsi.scene import Pixels, Scene
from skhsi.utils.arrays import Array
from skhsi.utils.sampling import subsample

# Around drawn fields, the background lies on at least this share of all borders.
MIN_BORDER_SHARE = 0.9
# Where more neighbours than this differ, there are no patches to judge by.
MAX_BORDERS = 0.4
# Zeros are one kind of ground if this share of them is nearer to their own mean
# spectrum than to any class's. Unlabelled ground is of many kinds.
MIN_OWN_SHARE = 0.75
N_SAMPLED, MIN_SAMPLED = 128, 16


def check_zeros(
    origin: object, labels: Array, is_zero: Array, scene: Scene | None
) -> None:
    """Doubt zeros that lie as one more class would, rather than as a background.

    ``labels`` is 0 there and where there is no data. Both are images of one shape.
    """
    if _lie_as_background(labels, is_zero):
        return
    choice = "Pass unlabelled=0 if it is not a class, or unlabelled=[] if it is."
    if scene is not None:
        zeros = _sample(scene, is_zero)
        if not len(zeros):  # They only mark where the scene has no data.
            return
        classes = [_sample(scene, labels == c) for c in np.unique(labels[labels != 0])]
        if _are_one_kind(zeros, classes):
            raise ValueError(
                f"{origin} does not show whether 0 is a class: its "
                f"{is_zero.sum():,} pixels lie among the classes, and have a spectrum "
                f"of their own. {choice}"
            )
    warn(
        f"{origin}: 0 is taken for unlabelled, although its pixels lie among the "
        f"classes rather than around them. {choice}"
    )


def _lie_as_background(labels: Array, is_zero: Array) -> bool:
    n_zeros, is_known = np.count_nonzero(is_zero), is_zero | (labels != 0)
    if not n_zeros or 2 * n_zeros >= np.count_nonzero(is_known):
        return True
    n_pairs = n_borders = n_at_zero = 0
    for one, other in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        pairs = is_known[one] & is_known[other]
        n_pairs += int(pairs.sum())
        n_borders += int(np.sum(pairs & (labels[one] != labels[other])))
        n_at_zero += int(np.sum(pairs & (is_zero[one] != is_zero[other])))
    is_speckled = n_borders > MAX_BORDERS * n_pairs
    return is_speckled or n_at_zero >= MIN_BORDER_SHARE * n_borders


def _sample(scene: Scene, cells: Array) -> Array:
    """Return the spectra of a few of the valid pixels under some cells of the map."""
    lookup = scene.georeference.lookup if scene.georeference else None
    if lookup is not None and lookup.shape == cells.shape:
        index = lookup[cells & (lookup >= 0)]
    else:
        index = np.flatnonzero(cells)
    index = index[scene.mask.flat[index]]
    return np.asarray(Pixels(scene, index[subsample(len(index), N_SAMPLED)]), float)


def _are_one_kind(zeros: Array, classes: list[Array]) -> bool:
    means = [group.mean(axis=0) for group in (zeros, *classes) if len(group)]
    own_share = np.mean(cdist(zeros, means).argmin(axis=1) == 0)
    return len(zeros) >= MIN_SAMPLED and len(means) > 1 and own_share >= MIN_OWN_SHARE
