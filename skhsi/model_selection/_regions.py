"""Folds of whole labelled regions."""

import warnings
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d

from skhsi.base import check_count, refuse_image, require_pixels
from skhsi.model_selection._strata import strata
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.regions import (
    deal_folds,
    find_plots,
    find_regions,
    gather_in_blocks,
    gather_plots,
    renumber,
)


class RegionKFold(BaseCrossValidator):
    """K folds of whole regions, which test a model on ground that it has not seen.

    The pixels of one field are nearly one observation, so a field must not lie on
    both sides of a split. Each region goes whole to one fold, chosen so that every
    class is spread as evenly as its regions allow. Every pixel is tested once.

    ======================  ==========================================================
    The labels are          A region is
    ======================  ==========================================================
    polygons                an 8-connected patch of one class
    scattered points        a point, with any of its class that lie unusually close
    wall to wall            one of about 20 square blocks. A patch goes whole to the
                            block of its middle, unless it is over two blocks long.
    continuous, or absent   a clump of plots; blocks, if one clump has most of them.
                            A plot, whose pixels share one value, is never cut.
    given with ``groups``   a group
    ======================  ==========================================================

    "Unusually close" is about a third of the spacing that the labels would have if
    spread evenly over the scene. Points that lie in clumps, as a few in each of a few
    fields do, join over about the distance from a typical pixel to its nearest label.
    Labels are wall to wall if over a third of the classes' outlines meet other labels.
    No region spans two images.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2.
    random_state : int, RandomState or None, default=0
        Varies which regions share a fold.

    Warns
    -----
    UserWarning
        If a class lies in one region, so that the fold that tests it cannot learn it.

    See Also
    --------
    SpatialBlockKFold : Blocks with a buffer, which cut through fields.
    skhsi.metrics.accuracy_report : Takes :meth:`regions`, for an interval.

    References
    ----------
    Roberts et al., "Cross-validation strategies for data with temporal, spatial,
    hierarchical, or phylogenetic structure", Ecography 40, 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> labels = np.array([[1, 1, 0, 2, 2, 0, 1, 1, 1, 0, 2]])
    >>> X, y = Scene(np.ones((1, 11, 3))).labelled(labels)
    >>> RegionKFold(2).regions(X, y).tolist()
    [0, 0, 2, 2, 1, 1, 1, 3]
    >>> [len(set(y[test])) for train, test in RegionKFold(2).split(X, y)]
    [2, 2]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, n_splits: int = 5, *, random_state: Seed = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return check_count(self.n_splits, "n_splits", 2)

    def regions(self, X: Any, y: Any = None, groups: Any = None) -> Array:
        """Return each row's region, from 0. The arguments are :meth:`split`'s."""
        refuse_image(self, X)
        if groups is not None:
            check_consistent_length(X, groups)
            return renumber(column_or_1d(groups))
        pixels = require_pixels(self, X)
        classes, codes = strata(self, X, y)
        area = int(np.count_nonzero(pixels.scene.mask))
        if len(classes) == 1 and _varies(y):
            plots = find_plots(pixels.positions, column_or_1d(y), area)
            return gather_plots(pixels.positions, plots, area, self.get_n_splits())
        regions = find_regions(pixels.positions, codes, area)
        sizes = np.bincount(regions)
        if len(classes) == 1 and (
            2 * sizes.max() > len(codes) or len(sizes) < self.get_n_splits()
        ):
            return gather_in_blocks(pixels.positions, regions)
        return regions

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the row numbers of each training set and test set, in order.

        Parameters
        ----------
        X : Pixels of shape (n_pixels, n_bands)
            With ``groups``, any array-like.
        y : array-like of shape (n_pixels,), optional
            Class labels or continuous targets.
        groups : array-like of shape (n_pixels,), optional
            Each row's region, such as its polygon's number or ``X.image_index``.
        """
        n_splits, regions = self.get_n_splits(), self.regions(X, y, groups)
        if regions.max() + 1 < n_splits:
            raise ValueError(
                f"The rows lie in {regions.max() + 1} regions, too few for {n_splits} "
                "folds. Lower n_splits, or label more regions."
            )
        classes, codes = strata(self, X, y)
        random = check_random_state(self.random_state)
        folds = deal_folds(regions, codes, n_splits, random)
        _warn_of_untrained_classes(classes, codes, folds)
        for fold in range(n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _varies(y: Any) -> bool:
    """Return whether ``y`` is one column, of several values."""
    values = np.asarray(y)
    return values.shape[1:] in ((), (1,)) and bool((values != values.flat[0]).any())


def _warn_of_untrained_classes(classes: Array, codes: Array, folds: Array) -> None:
    is_present = np.zeros((len(classes), folds.max() + 1), bool)
    is_present[codes, folds] = True
    if len(lone := classes[is_present.sum(axis=1) < 2]):
        warnings.warn(
            f"Not every class can be in every fold: the classes {lone.tolist()} have "
            "too few regions, and score 0 in the fold that tests them. Label a second "
            "region of each, or leave them out of the score.",
            stacklevel=3,
        )
