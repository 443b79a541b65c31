"""The baseline that sees positions and no spectra."""

from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from skhsi.base import check_labels, check_pixels
from skhsi.utils.arrays import Array
from skhsi.utils.threads import run_blocks

QUERIES_PER_BLOCK = 4096


class NearestPixelClassifier(ClassifierMixin, BaseEstimator):
    """Give each pixel the label of the nearest training pixel in the image.

    It never looks at a spectrum, so its score tells how much of a split can be
    solved from position alone. Report it beside any spatial method. Positions
    mean nothing in another scene, which ``predict`` therefore refuses.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    coords_ : ndarray of shape (n_training_pixels, 2)
        The training pixels' rows and columns, row by row.

    See Also
    --------
    skhsi.model_selection.RegionKFold : A split on which position tells less.

    References
    ----------
    Liang, Zhou, Qian, Wen, Bai and Gao, "On the sampling strategy for evaluation of
    spectral-spatial methods in hyperspectral image classification", IEEE Transactions
    on Geoscience and Remote Sensing 55, 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> scene = Scene(np.ones((1, 6, 3)))
    >>> X, y = scene.labelled([[1, 0, 0, 0, 0, 2]])
    >>> NearestPixelClassifier().fit(X, y).predict(scene.pixels()).tolist()
    [1, 1, 1, 2, 2, 2]
    """

    depends_on_units = False

    def fit(self, X: Any, y: Any) -> Self:
        """Remember where the training pixels lie.

        Parameters
        ----------
        X : Pixels of shape (n_pixels, n_bands)
        y : array-like of shape (n_pixels,)
        """
        pixels = check_pixels(self, X, reset=True)
        self.classes_, codes = check_labels(self, pixels, y)
        # Ties are common on a grid, and must not depend on the order of the rows.
        order = np.lexsort((codes, pixels.flat_index))
        self.coords_, self._codes = pixels.positions[order], codes[order]
        self._fingerprint = pixels.scene.fingerprint
        return self

    def predict(self, X: Any) -> Array:
        """Return the label of each row of ``X``, ``Pixels`` of the training scene."""
        pixels = check_pixels(self, X, reset=False)
        if pixels.scene.fingerprint != self._fingerprint:
            raise ValueError(
                "NearestPixelClassifier was fitted on another scene. It knows only "
                "positions, which mean nothing in this one."
            )
        tree, coords = KDTree(self.coords_), pixels.positions
        nearest = run_blocks(
            lambda rows: tree.query(coords[rows])[1], len(coords), QUERIES_PER_BLOCK
        )
        return self.classes_[self._codes[np.concatenate(nearest)]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
