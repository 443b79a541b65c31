"""Random splits that draw from each class separately."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from skhsi.base import check_count, check_labels, check_number, refuse_image
from skhsi.utils.arrays import Array, Seed


class PerClassShuffleSplit(BaseCrossValidator):
    """Train on a random fraction or count of each class, and test on the rest.

    This is the usual protocol of hyperspectral papers. Every class is in every
    training set, and in every test set unless it has a single label.

    Training and test pixels end up side by side, which flatters spatial methods:
    report :class:`~skhsi.classification.NearestPixelClassifier` and a
    :class:`RegionKFold` score beside any such figure.

    Parameters
    ----------
    n_splits : int, default=10
        The number of independent draws.
    train_size : float or int, default=0.1
        A float is the fraction of each class, rounded to the nearest pixel. An
        int is the count for each class; a class with fewer than twice that many
        labels gives half of them, rounded down.
    random_state : int, RandomState or None, default=None
        An int gives the same splits at every call.

    See Also
    --------
    RegionKFold : Holds out whole regions.
    SpatialBlockKFold : Holds out blocks.

    References
    ----------
    Liang, Zhou, Qian, Wen, Bai and Gao, "On the sampling strategy for evaluation of
    spectral-spatial methods in hyperspectral image classification", IEEE Transactions
    on Geoscience and Remote Sensing 55, 2017.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.repeat([0, 1, 2], [100, 6, 1])
    >>> splitter = PerClassShuffleSplit(train_size=5, random_state=0)
    >>> train, test = next(splitter.split(np.zeros((107, 3)), y))
    >>> np.bincount(y[train]).tolist()
    [5, 3, 1]
    """

    def __init__(
        self, n_splits: int = 10, *, train_size: float = 0.1, random_state: Seed = None
    ) -> None:
        self.n_splits = n_splits
        self.train_size = train_size
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits."""
        return check_count(self.n_splits, "n_splits")

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the row numbers of each training set and test set, in order.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
        y : array-like of shape (n_pixels,)
            The class labels.
        groups : ignored
        """
        refuse_image(self, X)
        _, codes = check_labels(self, X, y)
        sizes = np.bincount(codes)
        quotas = self._quotas(sizes)
        if quotas.sum() == len(codes):
            raise ValueError("No class has two labels, so none is left for testing.")
        members = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
        random = check_random_state(self.random_state)
        for _ in range(self.get_n_splits()):
            is_train = np.zeros(len(codes), bool)
            for rows, quota in zip(members, quotas, strict=True):
                is_train[random.choice(rows, quota, replace=False)] = True
            yield np.flatnonzero(is_train), np.flatnonzero(~is_train)

    def _quotas(self, sizes: Array) -> Array:
        if isinstance(self.train_size, Integral):
            wanted = np.minimum(check_count(self.train_size, "train_size"), sizes // 2)
        else:
            fraction = check_number(self.train_size, "train_size", 0, 1, "neither")
            wanted = np.minimum((fraction * sizes + 0.5).astype(int), sizes - 1)
        return np.maximum(wanted, 1)
