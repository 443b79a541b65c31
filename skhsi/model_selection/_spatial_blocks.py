"""Folds that keep training and test pixels apart in the image."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from skhsi.base import check_count, require_pixels
from skhsi.model_selection._strata import strata
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.regions import deal_folds

# Fewer blocks balance the classes badly; more lose too much to the buffers.
BLOCKS_PER_FOLD = 12
BUFFERS_PER_SIDE = 4


class SpatialBlockKFold(BaseCrossValidator):
    """K folds made of square blocks, with a buffer around the test pixels.

    Each block goes whole to one fold, chosen so that every class is spread as
    evenly as its blocks allow. Every pixel is tested once. One fold, with blocks
    of 4 pixels and a buffer of 1 (``T`` test, ``.`` left out, ``#`` training)::

        TTTT.###########
        TTTT.###########
        TTTT.###########
        TTTT.##......###
        .....##.TTTT.###
        #######.TTTT.###

    Positions come from the ``Pixels`` being split, so the splitter also works as
    the inner ``cv`` of a nested search.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds, at least 2.
    block_size : int, optional
        A block's side in pixels. Larger blocks make a harder test. By default it
        is the largest that gives each fold about a dozen blocks, but no less than
        four buffers unless some fold would then be empty.
    buffer : int, default=2
        No training pixel is within this many rows and columns of a test pixel.
        A recursive filter reaches further than any buffer, which therefore
        lessens the overlap between the two sets and does not remove it.
    random_state : int, RandomState or None, default=0
        Varies which blocks share a fold.

    Warns
    -----
    UserWarning
        If a class is missing from some training set or test set.

    See Also
    --------
    RegionKFold : Holds out whole fields. Blocks cut through them, and so flatter a
        model that is meant for new ground.

    References
    ----------
    Roberts et al., "Cross-validation strategies for data with temporal, spatial,
    hierarchical, or phylogenetic structure", Ecography 40, 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> pixels = Scene(np.ones((4, 12, 3))).pixels()
    >>> for train, test in SpatialBlockKFold(3, block_size=4, buffer=1).split(pixels):
    ...     assert len(test) == 16 and len(train) in (24, 28)
    """

    def __init__(
        self,
        n_splits: int = 5,
        *,
        block_size: int | None = None,
        buffer: int = 2,
        random_state: Seed = 0,
    ) -> None:
        self.n_splits = n_splits
        self.block_size = block_size
        self.buffer = buffer
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds."""
        return check_count(self.n_splits, "n_splits", 2)

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the row numbers of each training set and test set, in order.

        Parameters
        ----------
        X : Pixels of shape (n_pixels, n_bands)
        y : array-like of shape (n_pixels,), optional
            The class labels. Without them, or with continuous targets, only the
            folds' sizes are balanced.
        groups : ignored
        """
        coords = require_pixels(self, X).positions
        buffer = check_count(self.buffer, "buffer", 0)
        classes, codes = strata(self, X, y)
        folds = deal_folds(
            self._blocks(coords, buffer),
            codes,
            self.get_n_splits(),
            check_random_state(self.random_state),
        )
        splits = [
            _buffered_split(coords, folds == fold, buffer)
            for fold in range(self.n_splits)
        ]
        _warn_of_missing_classes(splits, classes, codes)
        yield from splits

    def _blocks(self, coords: Array, buffer: int) -> Array:
        n_splits = self.get_n_splits()
        if len(coords) < n_splits:
            raise ValueError(f"{len(coords)} pixels cannot fill {n_splits} folds.")
        if self.block_size is None:
            return _default_blocks(coords, n_splits, buffer)
        blocks = _number_blocks(coords, check_count(self.block_size, "block_size"))
        if blocks.max() + 1 < n_splits:
            raise ValueError(
                f"The pixels lie in {blocks.max() + 1} blocks of side "
                f"{self.block_size}, too few for {n_splits} folds. Lower block_size "
                "or n_splits."
            )
        return blocks


def _number_blocks(coords: Array, side: int) -> Array:
    """Return each pixel's block, counting only the blocks that hold a pixel."""
    down, across = (coords // side).T
    return np.unique(down * (across.max() + 1) + across, return_inverse=True)[1]


def _default_blocks(coords: Array, n_splits: int, buffer: int) -> Array:
    """Shrink the blocks until there are enough for each fold.

    They shrink below a few buffers' width only if some fold would have no block.
    """
    side = int(np.ptp(coords, axis=0).max()) // 2 + 1
    least_side = max(BUFFERS_PER_SIDE * buffer, 1)
    while True:
        blocks = _number_blocks(coords, side)
        wanted = n_splits * (BLOCKS_PER_FOLD if side > least_side else 1)
        if blocks.max() + 1 >= wanted or side == 1:
            return blocks
        side = max(side * 7 // 8, least_side) if side > least_side else side - 1


def _buffered_split(coords: Array, is_test: Array, buffer: int) -> tuple[Array, Array]:
    test, others = np.flatnonzero(is_test), np.flatnonzero(~is_test)
    distances, _ = KDTree(coords[test]).query(
        coords[others], p=np.inf, distance_upper_bound=buffer + 0.5
    )
    train = others[distances > buffer]
    if not len(train):
        raise ValueError(
            f"A buffer of {buffer} pixels leaves a fold with nothing to train on. "
            "Lower buffer, or raise block_size or n_splits."
        )
    return train, test


def _warn_of_missing_classes(
    splits: list[tuple[Array, Array]], classes: Array, codes: Array
) -> None:
    findings = []
    for role, sets in zip(("training", "test"), zip(*splits, strict=True), strict=True):
        counts = [np.bincount(codes[rows], minlength=len(classes)) for rows in sets]
        missing = classes[~np.all(counts, axis=0)]
        if len(missing):
            findings.append(f"some {role} sets lack the classes {missing.tolist()}")
    if findings:
        warnings.warn(
            f"Not every class can be in every fold: {', and '.join(findings)}. Their "
            "pixels lie in too few blocks. A class scores 0 where it is not trained "
            "on. A smaller block_size, buffer or n_splits spreads them further.",
            stacklevel=3,
        )
