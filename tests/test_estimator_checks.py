"""scikit-learn's own checks, on every estimator.

The checks pass plain arrays of their own choosing. Adapters turn those into scenes for
the spatial estimators, and make endmembers of the right width for those that need them.
"""

import numpy as np
import pytest
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from skhsi import Pixels, Scene
from skhsi.classification import AutoClassifier, NearestPixelClassifier
from tests.estimators import ESTIMATORS, build, is_spatial, parameters

# The checks shuffle and subset rows, so each pixel is alone in its window.
GAP = 16
METHODS = [
    "fit",
    "transform",
    "fit_transform",
    "predict",
    "predict_proba",
    "decision_function",
    "score",
]


def as_pixels(X):
    if isinstance(X, Pixels):
        return X
    X = check_array(X, dtype=["f8", "f4"])
    cube = np.full((len(X) * GAP, 1, X.shape[1]), np.nan, X.dtype)
    cube[::GAP, 0] = X
    return Scene(cube, nodata=np.nan).pixels()


def as_positions(X):
    """Place rows in one fixed image, by their first and last values."""
    X = check_array(X, dtype="f8")
    row, col = (32 + 20 * np.arctan(X[:, [0, -1]])).astype(int).T
    return Scene(np.ones((64, 64, X.shape[1]))).pixels()[row * 64 + col]


def on_scenes(cls, name):
    # That classifier refuses any scene but the one on which it was fitted.
    wrap = as_positions if cls is NearestPixelClassifier else as_pixels

    def method(self, X, *args, **kwargs):
        result = getattr(cls, name)(self, wrap(X), *args, **kwargs)
        is_outermost = isinstance(result, Pixels) and not isinstance(X, Pixels)
        return np.array(result) if is_outermost else result

    def with_labels(self, X, y=None):
        return method(self, X, y)

    def with_weights(self, X, y=None, sample_weight=None):
        return method(self, X, y, sample_weight)

    method.__name__ = with_labels.__name__ = with_weights.__name__ = name
    if name.startswith(("fit", "score")):
        is_weighted = name == "fit" and has_fit_parameter(cls, "sample_weight")
        return with_weights if is_weighted else with_labels
    return available_if(lambda self: hasattr(super(type(self), self), name))(method)


def with_fitting_spectra(cls, names):
    def fit(self, X, y=None):
        spectra = check_array(X, ensure_all_finite=False, dtype="numeric")
        spectra = np.nan_to_num(spectra.astype(float), posinf=0)
        given = dict.fromkeys(names, spectra[[0, -1]])
        if "white" in names:
            given["white"] = np.abs(spectra).max() or 1
        before = {name: getattr(self, name) for name in names}
        vars(self).update(given)
        try:
            return cls.fit(self, X, y)
        finally:
            vars(self).update(before)

    return fit


def adapted(cls):
    if is_spatial(cls):
        methods = {name: on_scenes(cls, name) for name in METHODS if hasattr(cls, name)}
    elif names := {"endmembers", "library", "targets", "white"} & set(parameters(cls)):
        methods = {"fit": with_fitting_spectra(cls, names)}
    else:
        return cls
    subclass = type(cls.__name__, (cls,), {**methods, "__module__": __name__})
    globals()[cls.__name__] = subclass  # Lets pickle find it.
    return subclass


def expected_failures(estimator):
    if hasattr(estimator, "ranges"):
        names = ["estimators_overwrite_params", "estimators_fit_returns_self"]
        names += ["readonly_memmap_input", "fit_idempotent", "fit_check_is_fitted"]
        reason = "The check's data have two bands, and an absorption needs three."
        return {f"check_{name}": reason for name in [*names, "n_features_in"]}
    if not isinstance(estimator, AutoClassifier):
        return {}
    reason = "Repeating or dropping rows changes the scene, and so the features."
    return {"check_sample_weight_equivalence_on_dense_data": reason}


CHECKS = parametrize_with_checks(
    [build(adapted(cls)) for cls in ESTIMATORS],
    expected_failed_checks=expected_failures,
)


# scikit-learn 1.6 hands over a generator, which pytest no longer wants.
@pytest.mark.parametrize(CHECKS.args[0], list(CHECKS.args[1]), **CHECKS.kwargs)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_check(estimator, check):
    check(estimator)
