"""check_rules passes our estimators, and catches each kind of fault."""

import numpy as np
import pytest
import skops.io
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA

from skhsi.base import Preprocessor, Unmixer, check_pixels, check_spectra
from skhsi.classification import BTC
from skhsi.datasets import make_mixed_scene
from skhsi.preprocessing import ImageFilter
from skhsi.testing import check_rules
from tests.estimators import ESTIMATORS, build


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_our_estimators_pass(cls):
    model = build(cls, n_endmembers=3, targets=[[1.0]])
    if cls.__name__ != "NearestPixelClassifier":
        return check_rules(model)
    # Positions mean nothing in another scene.
    with pytest.raises(AssertionError, match="fitted on another scene"):
        check_rules(model)
    return None


def test_a_lambda_is_no_fault():
    check_rules(ImageFilter(lambda image, mask: 2 * image, reach=0))


class Root(Preprocessor):
    def pixel_function(self):
        return np.abs


class KeepsTheScene(Root):
    def fit(self, X, y=None):
        self.rows_ = check_spectra(self, X, reset=True)
        return self


class CentresTheBatch(Preprocessor):
    def transform(self, X):
        pixels = check_pixels(self, X, reset=False)
        mean = np.mean(pixels, axis=0)
        return pixels.map(lambda block: block - mean)


class ReadsMasked(Preprocessor):
    def transform(self, X):
        pixels = check_pixels(self, X, reset=False)
        return pixels.on(pixels.scene.map_image(lambda c, m: np.roll(c, 1, 0), reach=1))


class Unseeded(Unmixer):
    def find_endmembers(self, rows):
        return rows[np.random.default_rng().choice(len(rows), 3, replace=False)]


class FixedThreshold(Unmixer):
    def find_endmembers(self, rows):
        return np.minimum(rows[[0, 9, -1]], 0.3)


class ClaimsToIgnoreUnits(Unmixer):
    depends_on_units = False

    def find_endmembers(self, rows):
        return rows[[0, 9, -1]]


class SkipsTheBands(BTC):
    def predict(self, X):
        return super().predict(np.asarray(X))


@pytest.mark.parametrize(
    ("estimator", "rule"),
    [
        (KeepsTheScene(), "holds no scene"),
        (CentresTheBatch(), "neither the other rows"),
        (ReadsMasked(), "Masked values"),
        (Unseeded(), "thread count"),
        (FixedThreshold(), "Multiplying all spectra"),
        (ClaimsToIgnoreUnits(), "in other units"),
        (SkipsTheBands(), "Other bands"),
        (PCA(2), "gives Pixels"),
    ],
)
def test_faults_are_named(estimator, rule):
    with pytest.raises(AssertionError, match=rule):
        check_rules(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("cls", ESTIMATORS)
def test_a_skops_round_trip_changes_nothing(cls):
    data = make_mixed_scene(3, shape=(18, 21), n_bands=24, random_state=0)
    X, y = data.scene.labelled(data.abundances.argmax(axis=2) + 1)
    model = build(cls, data.endmembers, n_endmembers=3).fit(X[::3], y[::3])
    stored = skops.io.dumps(model)
    loaded = skops.io.loads(stored, skops.io.get_untrusted_types(data=stored))
    for name in "predict", "transform":
        if hasattr(model, name):
            assert_array_equal(getattr(loaded, name)(X), getattr(model, name)(X))
    assert vars(loaded).keys() == vars(model).keys()
