"""Non-negative components, less the noisy ones."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state

from skhsi.base import (
    Preprocessor,
    Rows,
    check_count,
    check_labels,
    check_number,
    check_option,
    check_spectra,
    map_rows,
)
from skhsi.preprocessing._label_free import learn
from skhsi.preprocessing._multiplicative_nmf import encode, fit_basis, rank_by_noise
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.components import unexplained_covariance
from skhsi.utils.moments import Moments
from skhsi.utils.sampling import subsample

MAX_SAMPLES = 4096
# Negative values with more than this share of the squared norm are not mere noise.
MAX_NEGATIVE_SHARE = 0.1


class NMFRMSE(Preprocessor):
    """Factorise by NMF, rank the component images by an RMSE, and keep the best.

    The method of Sun (2016). ``X ≈ W H`` is fitted by multiplicative updates, on up
    to 4,096 pixels. The features are the kept columns of ``W``, best first, scaled
    to unit variance. Small negative values in ``X`` count as zero.

    The paper measures its RMSE against true abundances, which its own scene lacks,
    and does not say how components are paired with them. Two readings are offered.

    Parameters
    ----------
    n_components : int, default=100
        The rank of the factorisation, capped at that of the data.
    keep : float, default=0.1
        The fraction of ``n_components`` that is kept, rounded, and at least one.
    criterion : {"noise", "reference"}, default="noise"
        "noise" uses no label. A component's RMSE is the change in its image when
        the sensor's noise, estimated by regressing each band on the others, is added
        again. Components are kept one by one, for the largest ratio of deviation to
        RMSE beyond what the earlier ones explain.
        "reference" is the literal form. Each image is scaled to peak at 1, and its
        RMSE is to the closest column of ``y``. The largest are kept, as the paper says.
    n_iter : int, default=50
        The number of updates, in ``fit`` and in ``transform``. More rebuild the
        spectra better, their noise included.
    fit_on : {"scene", "rows"}, default="scene"
        Factorise the scene behind the rows, which uses no label, or only the rows.
        A plain array has only its rows.
    random_state : int, RandomState or None, default=0
        Seeds the sample and the added noise.

    Attributes
    ----------
    n_components_ : int
        The rank in use.
    components_ : ndarray of shape (n_components_, n_bands)
        ``H``, with rows of length one.
    scores_ : ndarray of shape (n_components_,)
        Each component's ratio or RMSE.
    kept_ : ndarray of shape (n_features_out,)
        The component behind each feature.
    scale_ : ndarray of shape (n_features_out,)
        The deviations by which the kept columns of ``W`` are divided.

    See Also
    --------
    MNF : Orders linear components by their noise, far faster.
    sklearn.decomposition.NMF : The factorisation alone.

    References
    ----------
    Sun, "Remote sensing image classification method based on nonnegative matrix
    factorization and root mean square error", 2016.

    Lee and Seung, "Algorithms for non-negative matrix factorization", Advances in
    Neural Information Processing Systems 13, 2001.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> data = make_field_scene(shape=(30, 30), n_bands=40, random_state=0)
    >>> X, y = data.scene.labelled(data.labels)
    >>> NMFRMSE(n_components=30).fit_transform(X).shape[1]
    3
    >>> len(NMFRMSE(30, keep=0.5, criterion="reference").fit(X, y).kept_)
    15
    """

    def __init__(
        self,
        n_components: int = 100,
        keep: float = 0.1,
        *,
        criterion: str = "noise",
        n_iter: int = 50,
        fit_on: str = "scene",
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.keep = keep
        self.criterion = criterion
        self.n_iter = n_iter
        self.fit_on = fit_on
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Factorise, and choose the components.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
        y : array-like of shape (n_pixels,) or (n_pixels, n_materials), optional
            For the "reference" criterion: class labels, or reference abundances.
        """
        rank = check_count(self.n_components, "n_components")
        keep = check_number(self.keep, "keep", 0, 1, "right")
        check_option(self.criterion, "criterion", ("noise", "reference"))
        arguments = (rank, check_count(self.n_iter, "n_iter"), self.random_state)
        rows = check_spectra(self, X, reset=True)
        seeds = [self.random_state]
        fitted = learn(self.fit_on, rows, _factorise, *arguments, seeds=seeds)
        self.components_, deviations, order, self.scores_ = fitted
        self.n_components_ = len(self.components_)
        if self.criterion == "reference":
            self.scores_ = self._reference_errors(rows, y)
            order = np.argsort(-self.scores_, kind="stable")
        self.kept_ = order[: max(int(keep * rank + 0.5), 1)]
        self.scale_ = deviations[self.kept_]
        self.n_features_out_ = len(self.kept_)
        return self

    def _reference_errors(self, rows: Rows, y: Any) -> Array:
        if y is not None and np.asarray(y).ndim > 1 and np.asarray(y).shape[1] > 1:
            reference = check_array(y, input_name="y")
            check_consistent_length(rows, reference)
        else:
            classes, codes = check_labels(self, rows, y)
            reference = codes[:, None] == np.arange(len(classes))
        images = map_rows(
            partial(encode, basis=self.components_, n_iter=self.n_iter), rows
        )
        peaks = images.max(axis=0)
        images /= np.where(peaks > 0, peaks, 1)
        return cdist(images.T, reference.T).min(axis=1) / np.sqrt(len(rows))

    def pixel_function(self) -> Callable[[Array], Array]:
        return partial(
            _features, self.components_, self.n_iter, self.kept_, self.scale_
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.target_tags.required = self.criterion == "reference"
        return tags


def _factorise(rows: Rows, rank: int, n_iter: int, seed: Seed) -> tuple[Array, ...]:
    """Return the basis, and its components' deviations, order and noise ratios."""
    random = check_random_state(seed)
    sample = np.asarray(rows[subsample(len(rows), MAX_SAMPLES, random)], np.float64)
    clipped = np.maximum(sample, 0)
    if np.square(sample - clipped).sum() > MAX_NEGATIVE_SHARE * np.square(sample).sum():
        raise ValueError(
            "Negative values in data passed to NMFRMSE are too large to be noise. "
            "It needs reflectance or radiance, not centred features."
        )
    basis = fit_basis(clipped, rank, n_iter, rows.dtype)
    noise = np.sqrt(np.diag(unexplained_covariance(Moments.of(sample))))
    noisier = sample + noise * random.standard_normal(sample.shape)
    encoder = partial(encode, basis=basis, n_iter=n_iter)
    weights, disturbed = (
        map_rows(encoder, each.astype(rows.dtype), 1024) for each in (sample, noisier)
    )
    signal = Moments.of(weights)
    errors = Moments.of(disturbed - weights)
    deviations = np.sqrt(np.diag(signal.covariance))
    # A constant image is left at 1, since its deviation is only rounding.
    deviations = np.where(deviations > 1e-6 * signal.mean, deviations, signal.mean)
    ranking = rank_by_noise(signal.covariance, errors.covariance)
    return basis, np.where(deviations > 0, deviations, 1), *ranking


def _features(
    basis: Array, n_iter: int, kept: Array, scale: Array, rows: Array
) -> Array:
    return encode(rows, basis, n_iter)[:, kept] / scale.astype(rows.dtype)
