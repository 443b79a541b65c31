"""From pixels' scores to a ranked list of objects."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from skhsi.scene import Pixels
from skhsi.utils.arrays import Array


def find_objects(
    pixels: Pixels,
    scores: ArrayLike,
    threshold: ArrayLike,
    names: Sequence[str] | Array | None = None,
) -> dict[str, Array]:
    """Join the pixels that score above a threshold into objects, best first.

    Pixels that touch, even at a corner, are one object. Each target has its own.

    Parameters
    ----------
    pixels : Pixels
    scores : array-like of shape (n_pixels, n_targets) or (n_pixels,)
        As a detector's ``transform`` gives them.
    threshold : float or array-like of shape (n_targets,)
        Such as the detector's ``threshold_``.
    names : sequence of str, optional
        Such as its ``get_feature_names_out()``. By default the targets are numbered.

    Returns
    -------
    dict of ndarray of shape (n_objects,)
        The columns ``rank`` (from 1), ``target``, ``score`` and ``n_pixels``. The score
        is that of the object's best pixel, which is at ``row`` and ``col``, and in
        ``image`` if there are several. ``pandas.DataFrame`` makes a table of them.

    See Also
    --------
    skhsi.io.write_points : Saves them for a GIS.

    Examples
    --------
    >>> from skhsi import Scene
    >>> pixels = Scene(np.ones((1, 5, 3))).pixels()
    >>> objects = find_objects(pixels, [2, 3, 0, 0, 7], threshold=1)
    >>> objects["col"].tolist(), objects["n_pixels"].tolist()
    ([4, 1], [1, 2])
    """
    if not isinstance(pixels, Pixels):
        raise TypeError("Objects need each pixel's place: pass scene.pixels().")
    columns = np.atleast_2d(np.transpose(scores))
    labels = np.arange(len(columns)) if names is None else np.asarray(names, object)
    if columns.shape != (len(labels), len(pixels)):
        raise ValueError(
            f"Expected scores of {len(pixels)} pixels and {len(labels)} targets; got "
            f"shape {np.shape(scores)}."
        )
    levels = np.broadcast_to(threshold, len(columns))
    found = [_peaks(pixels, *pair) for pair in zip(columns, levels, strict=True)]
    best, sizes = np.hstack(found)
    targets = np.repeat(np.arange(len(found)), [each.shape[1] for each in found])
    order = np.argsort(-columns[targets, best], kind="stable")
    best, sizes, targets = best[order], sizes[order], targets[order]
    rows, cols = pixels[best].coords.T
    objects = {
        "rank": np.arange(1, len(best) + 1),
        "target": labels[targets],
        "score": columns[targets, best],
        "n_pixels": sizes,
        "row": rows,
        "col": cols,
    }
    if len(pixels.scene.source.images) > 1:
        objects["image"] = pixels[best].image_index
    return objects


def _peaks(pixels: Pixels, scores: Array, level: float) -> Array:
    """Return, as two rows, the position of each object's best pixel and its size."""
    chosen = np.flatnonzero(scores > level)
    chosen = chosen[np.argsort(-scores[chosen], kind="stable")]
    index, image = pixels.flat_index[chosen], np.zeros(pixels.scene.shape[:2], bool)
    image.flat[index] = True
    numbers = ndimage.label(image, np.ones((3, 3)))[0].flat[index]
    _, firsts, sizes = np.unique(numbers, return_index=True, return_counts=True)
    return np.vstack([chosen[firsts], sizes])
