"""The classifier that needs no tuning."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state

from skhsi.base import check_labels, check_pixels, map_rows
from skhsi.classification._auto.features import learn_features
from skhsi.classification._auto.labels import Labels
from skhsi.classification._auto.model import N_FOLDS, fit_model
from skhsi.classification._auto.weights import logit_offsets, split_weights
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.regions import deal_folds, find_regions
from skhsi.utils.threads import serial_blas

BLOCK_SIZE = 1024
MAX_LABELS = 8192


class AutoClassifier(ClassifierMixin, BaseEstimator):
    """Classify pixels, both beside their labels and on ground that has none.

    Each pixel is seen in five views: its principal components as they are, and
    smoothed at four scales within the scene's edges. A *local* kernel regression on
    all five views recognises the fields that hold labels. Smoother *spectral*
    regressions, on the three sharpest views, carry to other fields. The logits are::

        (a · near + b) · local + (1 − near) · Σ c_v · spectral_v

    ``near`` falls from 1 to 0 as a pixel's views move away from every label's, so
    it means the same in another scene. The factors are those under which labels are
    likeliest when their whole regions are held out, as by
    :class:`~skhsi.model_selection.RegionKFold`. They settle the smoothing and the
    calibration at once. Further away than those regions were, the logits fade. It needs
    ``Pixels``.

    Parameters
    ----------
    class_weight : dict, "balanced" or None, default=None
        Multiplies each class's odds. "balanced" is the inverse of its share of the
        labels. The model counts classes nearly alike already, so as far as weights
        only offset the classes' sizes, they act by their cube root.
    random_state : int, RandomState or None, default=0
        Deals the regions into folds. It also picks the 1,024 labels on which kernels
        are centred and the 8,192 that enter the fit, if there are more; these are
        spread over the classes and regions.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    scales_ : tuple of (float, float)
        Each view's ``(sigma_spatial, sigma_range)``, in pixels and in MNF noise
        deviations. The first, ``(0, 0)``, is the unsmoothed spectrum. It stands
        alone if no two adjacent pixels differ.
    scale_weights_ : ndarray of shape (n_views,)
        The views' weights on ground like the held-out regions. They sum to one.
    smoothing_ : float
        The total weight of the smoothed views.
    n_components_ : int
        The number of components in each view.

    See Also
    --------
    SPCADTRFClassifier : Fills in a labelled scene, by Yu and Huang's method.
    skhsi.model_selection.RegionKFold : Measures the accuracy on new ground.

    References
    ----------
    Rasmussen and Williams, "Gaussian Processes for Machine Learning", MIT Press, 2006.

    Gastal and Oliveira, "Domain transform for edge-aware image and video processing",
    ACM Transactions on Graphics 30, 2011.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> model = AutoClassifier().fit(X[::37], y[::37])
    >>> model.score(X, y) > 0.95, model.smoothing_ > 0.5
    (True, True)
    """

    def __init__(
        self,
        *,
        class_weight: Mapping[Any, float] | str | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.class_weight = class_weight
        self.random_state = random_state

    @serial_blas()  # NumPy's and SciPy's BLAS take turns, and each would spin.
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the views from the scene, and the rest from the labels.

        Parameters
        ----------
        X : Pixels of shape (n_pixels, n_bands)
        y : array-like of shape (n_pixels,)
        sample_weight : array-like of shape (n_pixels,), optional
            How much each label counts; only the ratios matter, and 0 leaves a label
            out. A class's mean weight acts as its ``class_weight``.
        """
        random = check_random_state(self.random_state)
        pixels = check_pixels(self, X, reset=True)
        self.classes_, codes = check_labels(self, pixels, y)
        weights, odds = split_weights(
            self.classes_, codes, sample_weight, self.class_weight
        )
        self._possible = np.flatnonzero(odds)
        kept = np.flatnonzero(weights * odds[codes])
        pixels, codes = pixels[kept], np.searchsorted(self._possible, codes[kept])
        self._log_odds = logit_offsets(odds[self._possible], np.bincount(codes))

        area = int(np.count_nonzero(pixels.scene.mask))
        regions = find_regions(pixels.positions, codes, area)
        folds = deal_folds(regions, codes, N_FOLDS, random)
        labels = Labels(codes, regions, folds, weights[kept], len(self._possible))
        chosen = labels.spread_order(random)[:MAX_LABELS]
        self._filters, views = pixels.scene.cached(learn_features)
        rows = np.asarray(self._stack(pixels[chosen]), float)
        self._model = fit_model(views, rows, labels[chosen])

        step = self._filters.step
        smoothed = [(reach, edge * step) for reach, edge in self._filters.scales]
        self.scales_ = ((0.0, 0.0), *smoothed)
        self.scale_weights_ = self._model.view_weights
        self.smoothing_ = float(self.scale_weights_[1:].sum())
        self.n_components_ = self._filters.n_components
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return ``(n_pixels, n_classes)``, which flatten with distance from labels."""

        def probabilities(logits: Array) -> Array:
            table = np.zeros((len(logits), len(self.classes_)), logits.dtype)
            table[:, self._possible] = softmax(logits, axis=1)
            return table

        return self._summarise(X, probabilities)

    def predict(self, X: Any) -> Array:
        """Return the most probable class of each pixel."""
        codes = self._summarise(X, lambda logits: logits.argmax(axis=1))
        return self.classes_[self._possible][codes]

    def _stack(self, pixels: Pixels) -> Pixels:
        return pixels.on(self._filters(pixels.scene))

    def _summarise(self, X: Any, summary: Callable[[Array], Array]) -> Array:
        pixels = check_pixels(self, X, reset=False)
        dtype, log_odds = pixels.dtype, self._log_odds.astype(pixels.dtype)
        return map_rows(
            lambda rows: summary(
                self._model(rows.astype(dtype, copy=False)) + log_odds
            ),
            self._stack(pixels),
            BLOCK_SIZE,
        )
