"""Any scikit-learn transformer as a step that keeps the scene."""

import pickle
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import wrap_non_picklable_objects
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.utils import Tags, get_tags
from sklearn.utils.random import sample_without_replacement

from skhsi.base import Rows, check_count, check_spectra
from skhsi.preprocessing._label_free import LabelFreePreprocessor
from skhsi.scene import Pixels, Scene
from skhsi.scene._fill import measured_pixels
from skhsi.utils.arrays import Array, Seed

# The default sample: 256 MB of float64, or a kernel matrix of 32 MB.
MAX_VALUES = 2**25
MAX_KERNEL_SAMPLES = 2000


class SceneTransformer(LabelFreePreprocessor):
    """Wrap a scikit-learn transformer so that ``Pixels`` go in and come out.

    A spatial step can then follow it. A label-free transformer, such as
    ``FastICA`` or ``KernelPCA``, learns from the whole scene. One that needs ``y``,
    such as ``LinearDiscriminantAnalysis``, learns from the labelled rows alone.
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
        that is None. Only a fit seeded by integers is shared between folds.

    Attributes
    ----------
    estimator_ : transformer
        The fitted clone.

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
        limit = self._sample_limit(estimator, rows.shape[1])
        scene = self._scene_to_fit(rows)
        seeds = {
            name: self.random_state if seed is None else seed
            for name, seed in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state"
        }
        self._can_pickle = _can_pickle(estimator.set_params(**seeds))
        arguments = (estimator, limit, self.random_state)
        is_seeded = all(
            isinstance(s, Integral) for s in (self.random_state, *seeds.values())
        )
        if _needs_labels(estimator):
            self.estimator_ = estimator.fit(np.array(rows), y)
        elif scene is None:
            self.estimator_ = _fit_sample(rows, *arguments, y)
        elif is_seeded and self._can_pickle:
            self.estimator_ = scene.cached(_fit_scene, *arguments)
        else:
            self.estimator_ = _fit_scene(scene, *arguments)
        self._n_features_out = self._pixel_function()(np.asarray(rows[:1])).shape[1]
        return self

    def _transform_pixels(self, pixels: Pixels) -> Pixels:
        if _keeps_bands(self.estimator_, self.n_features_in_, self._n_features_out):
            return pixels.map(self._pixel_function())
        return super()._transform_pixels(pixels)

    @property
    def _estimator(self) -> Any:
        return PCA() if self.estimator is None else self.estimator

    def _sample_limit(self, estimator: Any, n_bands: int) -> float:
        if self.max_samples is None:
            return np.inf
        if self.max_samples != "auto":
            return check_count(self.max_samples, "max_samples")
        names = {name.rpartition("__")[2] for name in estimator.get_params()}
        return MAX_KERNEL_SAMPLES if "kernel" in names else MAX_VALUES // n_bands

    def _pixel_function(self) -> Callable[[Array], Array]:
        function = partial(_transform_block, self.estimator_)
        # A derived scene is named by its function's pickle, which a lambda lacks.
        return function if self._can_pickle else wrap_non_picklable_objects(function)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = _needs_labels(self._estimator)
        tags.input_tags.positive_only = get_tags(
            self._estimator
        ).input_tags.positive_only
        return tags


def _can_pickle(estimator: Any) -> bool:
    try:
        pickle.dumps(estimator)
    except (pickle.PicklingError, AttributeError):
        return False
    return True


def _keeps_bands(estimator: Any, n_bands: int, n_features: int) -> bool:
    """Whether there is an output for each band, under no new name such as "pca0"."""
    if n_features != n_bands:
        return False
    try:
        names = estimator.get_feature_names_out()
    except AttributeError:  # A FunctionTransformer, alone or in a pipeline.
        return True
    return list(names) == [f"x{band}" for band in range(n_bands)]


def _needs_labels(estimator: Any) -> bool:
    parts = [estimator, *estimator.get_params().values()]
    return any(
        get_tags(part).target_tags.required
        for part in parts
        if isinstance(part, BaseEstimator)
    )


def _fit_scene(scene: Scene, estimator: Any, limit: float, seed: Seed) -> Any:
    return _fit_sample(measured_pixels(scene), estimator, limit, seed, None)


def _fit_sample(rows: Rows, estimator: Any, limit: float, seed: Seed, y: Any) -> Any:
    if len(rows) > limit:
        chosen = np.sort(
            sample_without_replacement(len(rows), int(limit), random_state=seed)
        )
        rows, y = rows[chosen], None if y is None else np.asarray(y)[chosen]
    return estimator.fit(np.array(rows), y)


def _transform_block(estimator: Any, block: Array) -> Array:
    # The copy keeps a transformer with copy=False from writing to the input.
    features = estimator.transform(block.copy())
    return np.asarray(features.toarray() if issparse(features) else features)
