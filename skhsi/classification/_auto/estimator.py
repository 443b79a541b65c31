"""The classifier that needs no tuning."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state

from skhsi.base import check_labels, check_pixels, map_rows
from skhsi.classification._auto.features import learn_features
from skhsi.classification._auto.kernel_mixture import fit_kernel_mixture
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.threads import serial_blas

# A block's kernel against 2,048 centres takes 16 MB.
BLOCK_SIZE = 1024


class AutoClassifier(ClassifierMixin, BaseEstimator):
    """Classify pixels with as much spatial smoothing as the labels bear out.

    Each pixel is seen in five views: the principal components of its band groups, as
    they are and smoothed at four scales within the edges of the scene's
    :class:`~skhsi.preprocessing.MNF` components. The number of components and the
    size of an edge come from the whole scene, without labels. A Gaussian process then
    regresses the class indicators on the kernel ``Σ w_v / (1 + γ |x_v - x'_v|²)``,
    whose weights ``w_v`` climb the likelihood of the training labels. Where smoothing
    hurts, the unsmoothed view gets most of the weight. It needs ``Pixels``.

    Parameters
    ----------
    random_state : int, RandomState or None, default=0
        Picks the 512 labels that set the weights, and the 2,048 on which kernels
        are centred, if there are more. Every label enters the final fit.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    scales_ : tuple of (float, float)
        Each view's ``(sigma_spatial, sigma_range)``, in pixels and in MNF noise
        deviations. The first, ``(0, 0)``, is the unsmoothed spectrum. It stands
        alone if no two adjacent pixels differ.
    scale_weights_ : ndarray of shape (n_views,)
        The views' weights, which sum to one.
    smoothing_ : float
        The total weight of the smoothed views.
    n_components_ : int
        The number of components in each view.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> model = AutoClassifier().fit(X[::37], y[::37])
    >>> model.score(X, y) > 0.95, model.smoothing_ > 0.5
    (True, True)
    """

    def __init__(self, *, random_state: Seed = 0) -> None:
        self.random_state = random_state

    @serial_blas()  # NumPy's and SciPy's BLAS take turns, and each would spin.
    def fit(self, X: Any, y: Any) -> Self:
        """Learn the views from the scene, and their weights from the labels."""
        random = check_random_state(self.random_state)
        pixels = check_pixels(self, X, reset=True)
        self.classes_, codes = check_labels(self, pixels, y)
        self._filters, self._views = pixels.scene.cached(learn_features)
        rows = map_rows(self._views, self._stack(pixels))
        self._model = fit_kernel_mixture(rows, codes, self._views.columns, random)

        step = self._filters.step
        smoothed = [(reach, edge * step) for reach, edge in self._filters.scales]
        self.scales_ = ((0.0, 0.0), *smoothed)
        self.scale_weights_ = self._model.weights
        self.smoothing_ = float(self.scale_weights_[1:].sum())
        self.n_components_ = self._filters.n_components
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return ``(n_pixels, n_classes)``, calibrated by leaving out each label.

        They are too confident far from training pixels that lie close together.
        """
        pixels = check_pixels(self, X, reset=False)
        return map_rows(
            lambda rows: self._probabilities(rows).astype(pixels.dtype),
            self._stack(pixels),
            BLOCK_SIZE,
        )

    def predict(self, X: Any) -> Array:
        """Return the most probable class of each pixel."""
        stack = self._stack(check_pixels(self, X, reset=False))
        codes = map_rows(
            lambda rows: self._probabilities(rows).argmax(axis=1), stack, BLOCK_SIZE
        )
        return self.classes_[codes]

    def _stack(self, pixels: Pixels) -> Pixels:
        return pixels.on(self._filters(pixels.scene))

    def _probabilities(self, stacked: Array) -> Array:
        return self._model.probabilities(self._views(stacked))
