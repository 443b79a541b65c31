import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from skhsi import Scene
from skhsi.classification import (
    BTCWLSClassifier,
    EPFClassifier,
    NearestPixelClassifier,
    SOMPClassifier,
    SpectralAngleClassifier,
)
from skhsi.classification._smoothing import voting
from skhsi.classification._smoothing.filters import (
    guided_filter,
    weighted_least_squares,
)
from skhsi.datasets import make_field_scene
from skhsi.preprocessing import DTRF
from skhsi.scene import _tiling


def fields(shape, n_classes=4):
    data = make_field_scene(n_classes, shape=shape, n_bands=12, snr=12, random_state=0)
    scene = Scene(data.scene.cube, mask=np.random.default_rng(0).random(shape) < 0.95)
    X, y = scene.labelled(data.labels)
    step = len(y) // 100
    return scene.pixels(), X[::step], y[::step]


PIXELS, X, Y = fields((30, 40))


def smoothed(function, votes, *parameters):
    component = PCA(1).fit_transform(np.asarray(PIXELS))[:, 0]
    guide = PIXELS.to_image(component / (5 * component.std()), fill=0)
    maps = np.moveaxis(PIXELS.to_image(votes, fill=0), -1, 0)
    return function(maps, guide, PIXELS.scene.mask, *parameters)[:, PIXELS.scene.mask].T


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_default_classifier_equals_scikit_learns_svm(n_classes):
    pixels, rows, labels = fields((30, 40), n_classes)
    peer = make_pipeline(StandardScaler(), SVC(C=100)).fit(rows, labels)
    ours = EPFClassifier().fit(rows, labels).estimator_
    np.testing.assert_array_equal(ours.predict(pixels), peer.predict(pixels))


@pytest.mark.parametrize(
    "estimator",
    [
        NearestPixelClassifier(),
        make_pipeline(FunctionTransformer(lambda x: -x), KNeighborsClassifier()),
    ],
)
def test_epf_filters_the_one_hot_maps_of_any_classifier(estimator):
    epf = EPFClassifier(estimator, radius=2, eps=0.01).fit(X, Y.astype(str))
    votes = epf.estimator_.predict(PIXELS)[:, None] == epf.classes_
    expected = smoothed(guided_filter, votes.astype(float), 2, 0.01)
    np.testing.assert_allclose(epf.decision_function(PIXELS), expected, atol=1e-9)


def test_btc_wls_smooths_the_winners_residuals():
    wls = BTCWLSClassifier().fit(X, Y)
    residuals = -wls.estimator_.decision_function(PIXELS)
    maps = np.where(residuals == residuals.min(axis=1, keepdims=True), residuals, 1)
    expected = 1 - smoothed(weighted_least_squares, maps, 0.4, 0.9)
    np.testing.assert_allclose(wls.decision_function(PIXELS), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("model", "shape", "tolerance"),
    [(EPFClassifier(), (110, 120), 1e-9), (BTCWLSClassifier(), (24, 600), 0.01)],
)
def test_tiles_agree_with_the_whole_image(model, shape, tolerance, monkeypatch):
    pixels, rows, labels = fields(shape)
    scores = []
    for side in (16, 1000):
        monkeypatch.setattr(voting, "TILE_SIDE", side)
        scores.append(model.fit(rows, labels).decision_function(pixels))
    np.testing.assert_allclose(*scores, atol=tolerance)
    assert np.mean(scores[0].argmax(axis=1) == scores[1].argmax(axis=1)) >= 0.999


def test_each_pixel_is_classified_once_however_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(voting, "TILE_SIDE", 16)
    pixels, rows, labels = fields((110, 120))
    counts = []
    epf, predict = EPFClassifier(SVC()).fit(rows, labels), SVC.predict
    monkeypatch.setattr(
        SVC, "predict", lambda svc, x: counts.append(len(x)) or predict(svc, x)
    )
    counts.clear()
    epf.predict(pixels[:1])
    assert sum(counts) < len(pixels) / 4
    for start in range(0, len(pixels), 2000):
        epf.predict(pixels[start : start + 2000])
    assert sum(counts) == len(pixels)


def test_a_refit_does_not_see_the_last_fits_maps():
    epf = EPFClassifier()
    first = epf.fit(X, Y).predict(PIXELS)
    assert np.mean(epf.fit(X, 5 - Y).predict(PIXELS) == 5 - first) > 0.95


def test_a_regressor_is_refused():
    with pytest.raises(TypeError, match="must be a classifier"):
        EPFClassifier(Ridge()).fit(X, Y)


def test_rejected_pixels_are_not_taken_for_a_class():
    epf = EPFClassifier(SpectralAngleClassifier(max_angle=0.01)).fit(X, Y)
    with pytest.raises(ValueError, match=r"predicted \[0\]"):
        epf.predict(PIXELS)


@pytest.mark.parametrize("classifier", [EPFClassifier(), SOMPClassifier()])
def test_a_tiled_filter_can_come_first(classifier, monkeypatch):
    model = make_pipeline(DTRF([(2, 0.5)]), classifier)
    whole = model.fit(X, Y).predict(PIXELS)
    for name, value in [
        ("MAX_IMAGE_BYTES", 0),
        ("FILTER_TILE_BYTES", 0),
        ("MIN_SIDE", 16),
    ]:
        monkeypatch.setattr(_tiling, name, value)
    copy = Scene(PIXELS.scene.cube).pixels()
    model.fit(copy[np.isin(copy.flat_index, X.flat_index)], Y)
    assert model[0].transform(copy).scene.source.is_tiled
    assert np.mean(model.predict(copy) == whole) > 0.995
