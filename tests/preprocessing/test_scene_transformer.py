import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA, FastICA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from skhsi import Scene
from skhsi.classification import BTC
from skhsi.datasets import make_field_scene
from skhsi.preprocessing import DTRF, SPCA, SceneTransformer


@pytest.fixture
def labelled():
    data = make_field_scene(4, shape=(48, 48), n_bands=20, random_state=0)
    return data.scene.labelled(data.labels)


@pytest.mark.parametrize(
    "fusion",
    [FastICA(8, tol=0.01), KernelPCA(8, kernel="rbf"), LinearDiscriminantAnalysis()],
)
def test_foreign_steps_can_fuse(labelled, fusion):
    X, y = labelled
    step = SceneTransformer(fusion, max_samples=500)
    model = make_pipeline(SPCA(), DTRF(), step, BTC()).fit(X[::11], y[::11])
    assert model.score(X, y) > 0.9


def test_label_free_steps_see_the_scene_and_feed_spatial_ones(labelled):
    X, _ = labelled
    steps = make_pipeline(SceneTransformer(StandardScaler(copy=False)), DTRF()).fit(
        X[:3]
    )
    assert_allclose(steps[0].estimator_.mean_, np.mean(X.scene.pixels(), axis=0))
    assert steps.transform(X).shape == (len(X), 60)
    on_rows = SceneTransformer(StandardScaler(), fit_on="rows").fit(X[:3])
    assert on_rows.estimator_.n_samples_seen_ == 3


def test_a_pipeline_that_needs_labels_sees_only_the_rows(labelled):
    X, y = labelled
    supervised = make_pipeline(StandardScaler(), LinearDiscriminantAnalysis())
    step = SceneTransformer(supervised).fit(X[::11], y[::11])
    assert step.estimator_[0].n_samples_seen_ == len(y[::11])


def test_kernel_methods_get_a_seeded_sample(labelled):
    X, _ = labelled

    def sample(seed):
        pixels = Scene(X.scene.cube.copy()).pixels()
        step = SceneTransformer(KernelPCA(2, kernel="rbf"), random_state=seed)
        return step.fit(pixels[:3]).estimator_.X_fit_

    first = sample(0)
    assert first.shape == (2000, 20)
    assert np.array_equal(first, sample(0))
    assert not np.array_equal(first, sample(1))


@pytest.mark.parametrize(("seed", "n_fits"), [(0, 1), (None, 2)])
def test_only_seeded_fits_are_shared(labelled, monkeypatch, seed, n_fits):
    fits, fit = [], PCA.fit
    monkeypatch.setattr(PCA, "fit", lambda *given: fits.append(1) or fit(*given))
    for rows in labelled[0][:5], labelled[0][5:]:
        SceneTransformer(PCA(2), random_state=seed).fit(rows)
    assert len(fits) == n_fits


def test_a_lambda_can_be_wrapped(labelled):
    X, _ = labelled
    step = SceneTransformer(FunctionTransformer(lambda rows: 2 * rows[:, :3]))
    assert_allclose(step.fit_transform(X), 2 * X[:, :3])
    assert make_pipeline(step, DTRF()).fit_transform(X)[0].shape == (9,)


def test_an_estimator_that_cannot_transform_is_refused(labelled):
    with pytest.raises(TypeError, match="transform method"):
        SceneTransformer(SVC()).fit(*labelled)


class OptionalLabels(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.seen_ = len(X), None if y is None else np.unique(y).tolist()
        return self

    def transform(self, X):
        return X


class RequiredLabels(OptionalLabels):
    def fit(self, X, y):
        self.seen_ = len(X), sorted(set(y))
        return self


class KeptLabels(OptionalLabels):
    def fit(self, X, y=None):
        self.X_, self.y_ = X, y
        return self

    seen_ = property(lambda self: (len(self.X_), np.unique(self.y_).tolist()))


@pytest.mark.parametrize("cls", [OptionalLabels, RequiredLabels, KeptLabels])
def test_a_step_that_uses_labels_gets_them_with_their_rows(labelled, cls):
    X, y = (part[::11] for part in labelled)
    assert SceneTransformer(cls()).fit(X, y).estimator_.seen_ == (len(y), [1, 2, 3, 4])
    nested = SceneTransformer(make_pipeline(StandardScaler(), cls())).fit(X, y)
    assert nested.estimator_[1].seen_ == (len(y), [1, 2, 3, 4])


def test_a_step_that_ignores_labels_still_sees_the_scene(labelled):
    X, y = labelled
    step = SceneTransformer(make_pipeline(StandardScaler(), PCA(2))).fit(X[:9], y[:9])
    assert step.estimator_[0].n_samples_seen_ == 48 * 48
    assert SceneTransformer(OptionalLabels()).fit(X[:9]).estimator_.seen_ == (
        2304,
        None,
    )
    with pytest.raises(ValueError, match="its fit uses y"):
        SceneTransformer(RequiredLabels()).fit(X)
