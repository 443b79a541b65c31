"""Checks of estimators' inputs, made once at the boundary."""

from operator import and_
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from skhsi.base._sameness import check_input, record_input
from skhsi.library import SpectralLibrary
from skhsi.scene import Pixels, Rows, Scene, reduce_rows
from skhsi.utils.arrays import Array, float_type


def check_spectra(estimator: BaseEstimator, X: Any, *, reset: bool) -> Rows:
    """Validate rows of spectra: ``Pixels`` stay lazy, the rest become float arrays.

    Parameters
    ----------
    estimator : estimator
    X : Pixels, SpectralLibrary or array-like of shape (n_pixels, n_bands)
    reset : bool
        True in ``fit``, to record ``n_features_in_``, ``wavelengths_`` and the units.
        False later, to refuse other bands. Other units are refused too, unless the
        estimator's ``depends_on_units`` is False.

    Returns
    -------
    Pixels or ndarray of shape (n_pixels, n_bands)
    """
    compare = record_input if reset else check_input
    if not reset:
        check_is_fitted(estimator)
    refuse_image(estimator, X)
    if isinstance(X, Pixels):
        if not len(X):
            raise ValueError(f"{type(estimator).__name__} got no valid pixel.")
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        if X.scene.source.may_hold_nan and not get_tags(estimator).input_tags.allow_nan:
            _refuse_missing_features(estimator, X.scene)
        compare(estimator, X, X.scene.wavelengths)
        return X
    wavelengths = None
    if isinstance(X, SpectralLibrary):
        X, wavelengths = X.spectra, X.wavelengths
    dtype = getattr(X, "dtype", None)
    dtypes = float_type(dtype) if isinstance(dtype, np.dtype) else ["f8", "f4"]
    array = validate_data(
        estimator, X, reset=reset, dtype=dtypes, order="C", ensure_all_finite=False
    )
    takes_nan = get_tags(estimator).input_tags.allow_nan
    if np.ma.is_masked(X) or not (takes_nan or reduce_rows(_is_finite, array, and_)):
        raise ValueError(
            "Input X contains NaN, infinity or masked values. Scene(cube).pixels() "
            "leaves such pixels out, and to_image puts results back in place."
        )
    compare(estimator, array, wavelengths)
    return array


def check_pixels(estimator: BaseEstimator, X: Any, *, reset: bool) -> Pixels:
    """Validate the input of a spatial estimator, as :func:`check_spectra` does."""
    if not reset:
        check_is_fitted(estimator)
    pixels = require_pixels(estimator, X)
    check_spectra(estimator, pixels, reset=reset)
    if reset:
        estimator._is_spatial = True
    return pixels


def is_spatial(model: object) -> bool:
    """Return whether a fitted model, or any step in it, reads pixels' neighbours."""
    if isinstance(model, BaseEstimator):
        return hasattr(model, "_is_spatial") or is_spatial(list(vars(model).values()))
    parts = list(model.values()) if isinstance(model, dict) else model
    return isinstance(parts, list | tuple) and any(map(is_spatial, parts))


def require_pixels(user: object, X: Any) -> Pixels:
    """Return ``X`` if it knows its scene, or else tell how to make it so."""
    refuse_image(user, X)
    if not isinstance(X, Pixels):
        raise NotPixelsError(
            f"{type(user).__name__} needs each pixel's place in its image, but got a "
            f"plain {type(X).__name__}. Pass Scene(cube).pixels() or "
            "Scene(cube).labelled(label_map). If an earlier step dropped the scene, "
            "wrap that step in SceneTransformer."
        )
    return X


class NotPixelsError(TypeError, ValueError):
    """Input of the wrong kind, which scikit-learn reports under either type."""


def check_labels(estimator: BaseEstimator, X: Rows, y: Any) -> tuple[Array, Array]:
    """Validate class labels, and return the classes and each row's class index."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y "
            "is None."
        )
    y = column_or_1d(y, warn=True)
    check_consistent_length(X, y)
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise ValueError("Input y contains NaN or infinity. Use Scene.labelled.")
    if y.dtype.kind == "f" and (y != np.round(y)).any():
        raise ValueError(
            f"Unknown label type: continuous. {type(estimator).__name__} takes "
            f"classes, but y holds {y[y != np.round(y)][0]:g}. Was the class map "
            "resampled by interpolation? Measured values need a regressor."
        )
    # One label a class is normal here, but scikit-learn would warn of it.
    check_classification_targets(y.repeat(3))
    classes, codes = np.unique(y, return_inverse=True)
    return classes, codes


def _refuse_missing_features(estimator: BaseEstimator, scene: Scene) -> None:
    if not scene.cached(_is_complete):
        raise ValueError(
            f"Input X contains NaN, which {type(estimator).__name__} cannot use: some "
            "pixels lack a feature of an earlier step. Put "
            "SceneTransformer(SimpleImputer()) after that step."
        )


def _is_complete(scene: Scene) -> bool:
    return reduce_rows(_is_finite, scene.pixels(), and_)


def check_values(estimator: BaseEstimator, X: Rows, y: Any) -> Array:
    """Validate the measured values of two rows or more, and return them as float64."""
    name = type(estimator).__name__
    if y is None:
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    column = column_or_1d(y, warn=True)
    check_consistent_length(X, column)
    try:
        values = np.array(
            column.tolist() if column.dtype.kind == "U" else column, float
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} needs numbers in y: {error}.") from None
    is_missing = ~np.isfinite(values) | np.ravel(np.ma.getmask(y))
    if is_missing.any():
        raise ValueError(
            f"Input y contains NaN, infinity or masked values, in {is_missing.sum()} "
            f"of {len(values)} rows. Leave those out of X and y, by np.isfinite(y)."
        )
    if len(values) < 2:
        raise ValueError(f"{name} needs two samples or more; got 1 sample.")
    return values


def _is_finite(block: Array) -> bool:
    return bool(np.isfinite(block).all())


def refuse_image(user: object, X: Any) -> None:
    """Refuse a ``Scene`` or a 3-D array in place of rows, and name the fix."""
    if isinstance(X, Scene) or getattr(X, "ndim", None) == 3:
        fix = "scene" if isinstance(X, Scene) else "Scene(cube)"
        raise NotPixelsError(
            f"{type(user).__name__} takes one row per pixel, not a whole image, which "
            f"a splitter would cut into strips. Pass {fix}.pixels() or "
            f"{fix}.labelled(label_map)."
        )
