"""Yu and Huang's spectral-spatial classifier as one estimator."""

from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.utils import Tags

from skhsi.base import check_count, check_labels, check_pixels
from skhsi.classification._base import blind_to_length
from skhsi.classification._representation.btc import BTC
from skhsi.preprocessing import DEFAULT_SCALES, DTRF, SPCA, PCAFusion
from skhsi.utils.arrays import Array
from skhsi.utils.domain_transform import Scale

PAPER_GROUP_SIZE = 5
MIN_GROUPS = 8
MIN_COMPONENTS = 5
# With fewer labels for each feature than this, whitening is only partial.
LABELS_TO_WHITEN_A_FEATURE = 4
PARTIAL_WHITENING = 0.75


class SPCADTRFClassifier(ClassifierMixin, BaseEstimator):
    """Classify pixels by their spectra and surroundings: SPCA, DTRF, PCAFusion, BTC.

    This is Yu and Huang's method. The first three steps learn from the whole scene and
    use no label. It needs ``Pixels``.

    It fills in a scene whose fields each hold some labels. **It does not carry to new
    ground**: on fields with no label it scores far below a plain SVM, since its
    features tell fields apart better than classes. Use :class:`AutoClassifier` there.

    Parameters
    ----------
    group_size : int or "auto", default="auto"
        The paper's k: the number of bands that each SPCA feature stands for. "auto"
        is the paper's 5 from 40 bands up. With fewer, it is the largest that leaves 8
        features, or else 1.
    n_components : int or "auto", default="auto"
        The paper's p: the number of whitened, fused features, capped at their rank.
        Its fixed 120 does badly with few labels, because whitening magnifies the
        last, noisy components. "auto" is 5 plus half the number of labels, and below
        4 labels for each stacked feature it whitens only to the power 0.75.
    scales : sequence of (float, float), default=((10, 0.5), (50, 0.6), (200, 0.7))
        See :class:`~skhsi.preprocessing.DTRF`.
    n_atoms : int or "auto", default="auto"
    alpha : float, default=1e-4
        See :class:`BTC`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    group_size_, n_components_, n_atoms_ : int
        The k, p and M in use.
    pipeline_ : Pipeline
        The four fitted steps.

    See Also
    --------
    AutoClassifier : Also serves ground that has no label.
    BTC : The last step.

    References
    ----------
    Yu and Huang, "Hyperspectral image classification based on SPCA and domain transform
    recursive filtering", Computer Engineering and Applications.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> SPCADTRFClassifier().fit(X[::37], y[::37]).score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        group_size: int | str = "auto",
        n_components: int | str = "auto",
        *,
        scales: Sequence[Scale] = DEFAULT_SCALES,
        n_atoms: int | str = "auto",
        alpha: float = 1e-4,
    ) -> None:
        self.group_size = group_size
        self.n_components = n_components
        self.scales = scales
        self.n_atoms = n_atoms
        self.alpha = alpha

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the features from the scene, and the classes from the rows."""
        pixels = check_pixels(self, X, reset=True)
        self.classes_, codes = check_labels(self, pixels, y)
        self.group_size_ = self._group_size(pixels.shape[1])
        spca = SPCA(self.group_size_)
        features = make_pipeline(spca, DTRF(self.scales, data_range=1))
        stacked = features.fit_transform(pixels)
        fusion = self._fusion(*stacked.shape)
        btc = BTC(self.n_atoms, self.alpha)
        btc.fit(fusion.fit_transform(stacked), self.classes_[codes])
        self.pipeline_ = make_pipeline(*features, fusion, btc)
        self.n_components_ = fusion.n_components_
        self.n_atoms_ = btc.n_atoms_
        return self

    def _group_size(self, n_bands: int) -> int:
        if self.group_size != "auto":
            return check_count(self.group_size, "group_size")
        return min(max(n_bands // MIN_GROUPS, 1), PAPER_GROUP_SIZE)

    def _fusion(self, n_labels: int, n_features: int) -> PCAFusion:
        if self.n_components != "auto":
            return PCAFusion(check_count(self.n_components, "n_components"))
        has_enough = n_labels >= LABELS_TO_WHITEN_A_FEATURE * n_features
        whiten = True if has_enough else PARTIAL_WHITENING
        return PCAFusion(MIN_COMPONENTS + n_labels // 2, whiten=whiten)

    def decision_function(self, X: Any) -> Array:
        """Return the negated residuals, as :meth:`BTC.decision_function` does."""
        pixels = check_pixels(self, X, reset=False)
        return self.pipeline_.decision_function(pixels)

    def predict(self, X: Any) -> Array:
        """Return the class of each pixel."""
        pixels = check_pixels(self, X, reset=False)
        return self.pipeline_.predict(pixels)

    def __sklearn_tags__(self) -> Tags:
        return blind_to_length(super().__sklearn_tags__())
