"""Classifiers that smooth a pixelwise classification along the image's edges."""

from functools import partial
from math import ceil, sqrt
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import Tags

from skhsi.base import (
    check_count,
    check_labels,
    check_number,
    check_pixels,
    map_rows,
    require_pixels,
)
from skhsi.classification._base import ScoringClassifier, Summary, blind_to_length
from skhsi.classification._representation.btc import BTC
from skhsi.classification._smoothing.filters import (
    guided_filter,
    weighted_least_squares,
)
from skhsi.classification._smoothing.voting import VoteSmoother
from skhsi.classification._svm import StandardisedSVC
from skhsi.preprocessing import PCAFusion
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array

# WLS tiles overlap by this times the root of lam, which scales its smoothing length.
WLS_MARGIN = 50
# A winner that rebuilds none of its pixel still outweighs the absent classes.
LEAST_VOTE = 1e-6
MAX_DEFAULT_ATOMS = 64


class EPFClassifier(ScoringClassifier):
    """Smooth any classifier's map with an edge-preserving filter.

    The method of Kang, Li and Benediktsson (2014). The classifier labels each pixel.
    Each class's one-hot map then goes through a guided filter, and the largest
    value wins. The guide is the scene's first principal component, divided by five
    of its standard deviations rather than by its range. It needs ``Pixels``.

    Parameters
    ----------
    estimator : classifier, default=None
        It is cloned, and is given ``Pixels``, so it may be spatial itself. None is
        ``SVC(C=100)`` on standardised bands.
    radius : int, default=3
        The filter's windows reach this many pixels from their centres.
    eps : float, default=1e-3
        Edges of the guide whose variance in a window is below this are smoothed over.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    estimator_ : classifier
        The fitted pixelwise classifier.

    See Also
    --------
    BTCWLSClassifier : Smooths residuals, by weighted least squares.
    AutoClassifier : Chooses how much to smooth from the labels.

    References
    ----------
    Kang, Li and Benediktsson, "Spectral-spatial hyperspectral image classification with
    edge-preserving filtering", IEEE Transactions on Geoscience and Remote Sensing 52,
    2014.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> epf = EPFClassifier().fit(X[::37], y[::37])
    >>> epf.score(X, y) > epf.estimator_.score(X, y)
    True
    """

    def __init__(
        self, estimator: Any = None, *, radius: int = 3, eps: float = 1e-3
    ) -> None:
        self.estimator = estimator
        self.radius = radius
        self.eps = eps

    def fit(self, X: Any, y: Any) -> Self:
        """Train the classifier on the rows, and learn the guide from their scene."""
        radius = check_count(self.radius, "radius", 0)
        eps = check_number(self.eps, "eps", closed="neither")
        estimator = (
            StandardisedSVC() if self.estimator is None else clone(self.estimator)
        )
        if not is_classifier(estimator):
            raise TypeError(f"estimator must be a classifier; got {estimator}.")
        smooth = partial(guided_filter, radius=radius, eps=eps)
        guide = _train(self, estimator, X, y)
        self._smoother = VoteSmoother(
            self.estimator_, _label_votes, guide, smooth, 2 * radius
        )
        return self

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        pixels = check_pixels(self, X, reset=False)
        return self._smoother(pixels, summary)


class BTCWLSClassifier(ScoringClassifier):
    """Smooth the residual maps of :class:`BTC` by weighted least squares.

    The method of Toksöz and Ulusoy (2016). A class's map ``f`` holds its residual
    where it won, and elsewhere 1, the residual of no atoms. The smoothed map
    minimises ``Σ (u − f)² + lam Σ (Δu)² / (|Δg|^exponent + 1e-4)`` over adjacent valid
    pixels, with ``g`` the guide of :class:`EPFClassifier`. A class scores ``1 − u``.

    An image over 256 pixels across is solved on a fixed grid of overlapping tiles,
    which keeps time and memory linear. It needs ``Pixels``.

    Parameters
    ----------
    n_atoms : int, optional
        See :class:`BTC`. By default a third of the bands or a quarter of the training
        rows, whichever is less, and at most 64.
    alpha : float, default=1e-8
        BTC's ridge. With many atoms and almost no ridge BTC errs more often, but at
        random rather than field by field, and smoothing removes such errors.
    lam : float, default=0.4
        Larger values smooth further.
    exponent : float, default=0.9
        Larger values favour the guide's flat areas more over its edges.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    estimator_ : BTC
        The fitted pixelwise classifier.

    See Also
    --------
    BTC : The pixelwise classifier.
    EPFClassifier : Smooths the map of any classifier.

    References
    ----------
    Toksöz and Ulusoy, "Hyperspectral image classification via basic thresholding
    classifier", IEEE Transactions on Geoscience and Remote Sensing 54, 2016.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> wls = BTCWLSClassifier().fit(X[::37], y[::37])
    >>> wls.score(X, y) > wls.estimator_.score(X, y)
    True
    """

    def __init__(
        self,
        n_atoms: int | None = None,
        alpha: float = 1e-8,
        *,
        lam: float = 0.4,
        exponent: float = 0.9,
    ) -> None:
        self.n_atoms = n_atoms
        self.alpha = alpha
        self.lam = lam
        self.exponent = exponent

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows as atoms, and learn the guide from their scene."""
        lam = check_number(self.lam, "lam")
        exponent = check_number(self.exponent, "exponent")
        smooth = partial(weighted_least_squares, lam=lam, exponent=exponent)
        reach = ceil(WLS_MARGIN * sqrt(lam))
        n_rows, n_bands = require_pixels(self, X).shape
        default = max(min(n_bands // 3, n_rows // 4, MAX_DEFAULT_ATOMS), 1)
        btc = BTC(default if self.n_atoms is None else self.n_atoms, self.alpha)
        guide = _train(self, btc, X, y)
        self._smoother = VoteSmoother(btc, _residual_votes, guide, smooth, reach)
        return self

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        pixels = check_pixels(self, X, reset=False)
        return self._smoother(pixels, summary)

    def __sklearn_tags__(self) -> Tags:
        return blind_to_length(super().__sklearn_tags__())


def _train(model: Any, voter: Any, X: Any, y: Any) -> PCAFusion:
    """Fit a model's pixelwise classifier, and return the guide."""
    pixels = check_pixels(model, X, reset=True)
    model.classes_, codes = check_labels(model, pixels, y)
    model.estimator_ = voter.fit(pixels, model.classes_[codes])
    return PCAFusion(1).fit(pixels)


def _label_votes(estimator: Any, pixels: Pixels) -> Array:
    classes = np.unique(estimator.classes_)
    labels = np.ravel(estimator.predict(pixels))
    strays = np.setdiff1d(labels, classes)
    if len(strays):
        raise ValueError(
            f"The estimator predicted {strays.tolist()}, which it was not trained "
            "on. EPFClassifier needs a class for every pixel: turn off rejection."
        )
    codes = np.searchsorted(classes, labels)
    return np.column_stack([codes, np.ones(len(codes))])


def _residual_votes(btc: BTC, pixels: Pixels) -> Array:
    residuals_of = btc._residual_function()

    def vote(block: Array) -> Array:
        residuals = residuals_of(block)
        strengths = np.maximum(1 - residuals.min(axis=1), LEAST_VOTE)
        return np.column_stack([residuals.argmin(axis=1), strengths])

    return map_rows(vote, pixels)
