"""Any scikit-learn transformer as a step that keeps the scene."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.utils import Tags, get_tags

from skhsi.base import Preprocessor, Rows, check_count, check_option, check_spectra
from skhsi.preprocessing._label_free import learn
from skhsi.preprocessing._label_use import fit_without_labels, requires_labels
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.sampling import subsample

# The default sample: 256 MB of float64, or a kernel matrix of 32 MB.
MAX_VALUES = 2**25
# How many spectra are transformed in a fit, to learn what the features are like.
N_PROBED = 8
MAX_KERNEL_SAMPLES = 2000


class SceneTransformer(Preprocessor):
    """Wrap a scikit-learn transformer so that ``Pixels`` go in and come out.

    A spatial step can then follow it. A label-free transformer, such as
    ``FastICA`` or ``KernelPCA``, learns from the whole scene. One whose fit
    uses ``y``, as ``LinearDiscriminantAnalysis`` does, gets it, whether or not it could
    do without, and learns from the labelled rows alone.
    The wavelengths are kept if it gives as many outputs as bands, under no new names.

    Parameters
    ----------
    estimator : transformer, default=None
        It is cloned, and must treat each row alone. None is ``PCA()``. A pipeline
        needs ``y`` if any of its steps does.
    fit_on : {"scene", "rows"}, default="scene"
        Learn from every valid pixel of the scene behind the rows, which uses no
        label, or only from the rows. A plain array has only its rows.
    max_samples : int, "auto" or None, default="auto"
        A label-free fit sees a random sample of at most this many pixels. "auto" is
        2,000 for a transformer with a ``kernel`` parameter, whose memory grows with
        the square, and otherwise as many as hold 2²⁵ values. None is no limit.
    random_state : int, RandomState or None, default=0
        Seeds the sample, and stands in for any ``random_state`` of the transformer
        that is None. Only a fit seeded by integers is shared between folds, and
        never one that holds a function or class of your own.

    Attributes
    ----------
    estimator_ : transformer
        The fitted clone.

    See Also
    --------
    ImageFilter : Wraps a function of the image.
    SceneUnion : Joins several steps side by side.

    References
    ----------
    :doc:`/gallery/plot_lab_camera` wraps chemotools with it.

    Examples
    --------
    >>> from sklearn.decomposition import KernelPCA
    >>> from skhsi.datasets import make_field_scene
    >>> pixels = make_field_scene(shape=(20, 20), random_state=0).scene.pixels()
    >>> step = SceneTransformer(KernelPCA(8, kernel="rbf"), max_samples=200)
    >>> step.fit_transform(pixels[:5]).scene.shape
    (20, 20, 8)
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        fit_on: str = "scene",
        max_samples: int | str | None = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.estimator = estimator
        self.fit_on = fit_on
        self.max_samples = max_samples
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a clone. ``y`` reaches it only with the rows that ``y`` belongs to."""
        estimator = clone(self._estimator)
        if not hasattr(estimator, "transform"):
            raise TypeError(f"estimator must have a transform method; got {estimator}.")
        rows = check_spectra(self, X, reset=True)
        check_option(self.fit_on, "fit_on", ("scene", "rows"))
        limit = self._sample_limit(estimator, rows.shape[1])
        seeds = {
            name: self.random_state if seed is None else seed
            for name, seed in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state"
        }
        arguments = (
            estimator.set_params(**seeds),
            limit,
            self.random_state,
            y is not None,
        )
        fitted = None
        if not requires_labels(estimator):
            every_seed = [self.random_state, *seeds.values()]
            fitted = learn(self.fit_on, rows, _fit_sample, *arguments, seeds=every_seed)
        self.estimator_ = estimator.fit(np.array(rows), y) if fitted is None else fitted
        probe = np.asarray(rows[:N_PROBED])
        features = self.pixel_function()(probe)
        n_features = features.shape[1]
        self._suits_any_unit = _suits_any_unit(self.pixel_function(), probe, features)
        self.__dict__.pop("n_features_out_", None)
        if not _keeps_bands(self.estimator_, rows.shape[1], n_features):
            self.n_features_out_ = n_features
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the class's name with a number for each output."""
        count = len(super().get_feature_names_out(input_features))
        return np.array([f"scenetransformer{i}" for i in range(count)], object)

    @property
    def depends_on_units(self) -> bool:  # type: ignore[override]
        """Whether other units are refused: they are, unless the fit found no need."""
        return not getattr(self, "_suits_any_unit", False)

    @property
    def _estimator(self) -> Any:
        return PCA() if self.estimator is None else self.estimator

    def _sample_limit(self, estimator: Any, n_bands: int) -> int:
        if self.max_samples is None:
            return sys.maxsize
        if self.max_samples != "auto":
            return check_count(self.max_samples, "max_samples")
        names = {name.rpartition("__")[2] for name in estimator.get_params()}
        return MAX_KERNEL_SAMPLES if "kernel" in names else MAX_VALUES // n_bands

    def pixel_function(self) -> Callable[[Array], Array]:
        return partial(_transform_block, self.estimator_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = requires_labels(self._estimator)
        inputs = get_tags(self._estimator).input_tags
        tags.input_tags.positive_only = inputs.positive_only
        tags.input_tags.allow_nan = inputs.allow_nan
        return tags


def _suits_any_unit(
    function: Callable[[Array], Array], spectra: Array, features: Array
) -> bool:
    """Whether the features ignore the unit, as SNV's do, or just pass it on."""

    def follows(factor: float) -> bool:
        found, margin = function(factor * spectra), 1e-3 * np.abs(features).max()
        return any(np.allclose(found / f, features, 0, margin) for f in (1, factor))

    try:
        with np.errstate(all="ignore"):
            return follows(100) and follows(1 / 100)
    except ValueError:  # The transformer itself refuses such values.
        return False


def _keeps_bands(estimator: Any, n_bands: int, n_features: int) -> bool:
    """Whether there is an output for each band, under no new name such as "pca0"."""
    if n_features != n_bands:
        return False
    try:
        names = estimator.get_feature_names_out()
    except AttributeError:  # A FunctionTransformer, alone or in a pipeline.
        return True
    return list(names) == [f"x{band}" for band in range(n_bands)]


def _fit_sample(rows: Rows, estimator: Any, limit: int, seed: Seed, has_y: bool) -> Any:
    """Return a clone fitted with no label, or None if it uses or needs them."""
    spectra = np.array(rows[subsample(len(rows), limit, seed)])
    if has_y:
        return fit_without_labels(clone(estimator), spectra)
    try:
        return clone(estimator).fit(spectra, None)
    except Exception as error:
        if fit_without_labels(clone(estimator), spectra) is None:
            raise ValueError(
                f"{type(estimator).__name__} failed, and its fit uses y, but the "
                "target y is None. Pass X, y = scene.labelled(label_map)."
            ) from error
        raise


def _transform_block(estimator: Any, block: Array) -> Array:
    # The copy keeps a transformer with copy=False from writing to the input.
    features = estimator.transform(block.copy())
    return np.asarray(features.toarray() if issparse(features) else features)
