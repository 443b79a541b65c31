import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks._protocols import halves, whole_fields
from skhsi import Pixels, Scene
from skhsi.classification import (
    AutoClassifier,
    NearestPixelClassifier,
    SPCADTRFClassifier,
)
from skhsi.datasets import fetch_indian_pines, fetch_salinas_a, make_field_scene
from skhsi.io import read_labels, read_scene
from skhsi.metrics import accuracy_report
from skhsi.model_selection import PerClassShuffleSplit, SpatialBlockKFold
from skhsi.scene import _tiling

SVM = make_pipeline(StandardScaler(), SVC(C=100))


def splits(train_size, n_splits=10):
    return PerClassShuffleSplit(n_splits, train_size=train_size, random_state=0)


def accuracy(model, X, y, cv):
    return cross_val_score(model, X, y, cv=cv, error_score="raise").mean()


@pytest.fixture(scope="module")
def fields():
    return make_field_scene(shape=(60, 60), n_bands=40, snr=15, random_state=0)


def test_it_smooths_fields(fields):
    X, y = fields.scene.labelled(fields.labels)
    model = AutoClassifier().fit(X[::31], y[::31])
    assert model.smoothing_ > 0.7
    assert len(model.scales_) == len(model.scale_weights_) == 5
    assert model.score(X, y) > SVM.fit(X[::31], y[::31]).score(X, y) + 0.1
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(
        model.classes_[probabilities.argmax(axis=1)], model.predict(X)
    )


def test_it_notices_when_neighbours_say_nothing(fields):
    order = np.random.default_rng(0).permutation(3600).reshape(60, 60)
    scene = Scene(fields.scene.cube.reshape(3600, -1)[order])
    X, y = scene.labelled(fields.labels.flat[order])
    model = AutoClassifier().fit(X[::11], y[::11])
    assert model.smoothing_ < 0.3
    assert model.score(X, y) > SVM.fit(X[::11], y[::11]).score(X, y) - 0.01


def test_isolated_pixels_have_only_their_spectra(fields):
    chessboard = np.indices((60, 60)).sum(axis=0) % 2 == 0
    X, y = Scene(fields.scene.cube, mask=chessboard).labelled(fields.labels)
    model = AutoClassifier().fit(X[::7], y[::7])
    assert (model.scales_, model.smoothing_) == (((0, 0),), 0)
    assert model.score(X, y) > 0.8


def test_one_label_a_class_in_noiseless_fields():
    data = make_field_scene(shape=(40, 40), variability=0, snr=None, random_state=0)
    X, y = data.scene.labelled(data.labels)
    train = np.unique(y, return_index=True)[1]
    assert AutoClassifier().fit(X[train], y[train]).score(X, y) > 0.99


@pytest.mark.parametrize("n_rows", [1, 2])
def test_a_scene_that_smoothing_makes_constant(n_rows):
    cube = np.random.default_rng(0).random((n_rows, 2, 20))
    X, y = Scene(cube).labelled([[1, 2]] * n_rows)
    assert AutoClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("cls", [AutoClassifier, SPCADTRFClassifier])
def test_tiles_agree_with_the_whole_image(cls, monkeypatch):
    data = make_field_scene(shape=(16, 1800), n_bands=15, random_state=0)

    def labels():
        X, y = Scene(data.scene.cube.copy()).labelled(data.labels)
        return cls().fit(X[::199], y[::199]).predict(X)

    whole = labels()
    monkeypatch.setattr(_tiling, "MAX_IMAGE_BYTES", 0)
    monkeypatch.setattr(_tiling, "FILTER_TILE_BYTES", 1)
    assert np.mean(labels() == whole) >= 0.999


def on_new_ground(X, y, folds):
    """Return the mean OA, AA and overconfidence, in points."""
    scores = []
    for train, test in folds:
        model = AutoClassifier().fit(X[train], y[train])
        probabilities = model.predict_proba(X[test])
        report = accuracy_report(y[test], model.classes_[probabilities.argmax(axis=1)])
        scores.append(
            [report.oa, report.aa, probabilities.max(axis=1).mean() - report.oa]
        )
    return 100 * np.mean(scores, axis=0)


def test_it_smooths_new_fields_and_is_sure_only_of_labelled_ones():
    data = make_field_scene(
        4, shape=(64, 64), n_bands=20, variability=0.8, random_state=0
    )
    X, y = data.scene.labelled(data.labels)
    ((train, test),) = whole_fields(X, y, 1)
    model = AutoClassifier().fit(X[train], y[train])
    oa = model.score(X[test], y[test])
    assert oa > SVM.fit(X[train], y[train]).score(X[test], y[test]) + 0.2
    near, far = (
        model.predict_proba(X[rows]).max(axis=1).mean() for rows in (train, test)
    )
    assert near > far + 0.1
    assert far < oa + 0.1


def test_it_is_unsure_of_a_scene_unlike_its_labels(fields):
    X, y = fields.scene.labelled(fields.labels)
    model = AutoClassifier().fit(X[::11], y[::11])
    strange = Scene(fields.scene.cube[..., ::-1], wavelengths=X.scene.wavelengths)
    home, away = (
        model.predict_proba(p).max(axis=1).mean() for p in (X, strange.pixels())
    )
    assert away < 0.5 < 0.9 < home


def test_labels_may_come_from_several_images(fields):
    parts = [
        fields.scene.crop(rows, slice(None)).labelled(fields.labels[rows])
        for rows in (slice(0, 25), slice(25, 60))
    ]
    X, y = Pixels.concatenate([X for X, _ in parts]), np.hstack([y for _, y in parts])
    model = AutoClassifier().fit(X[::11], y[::11])
    assert model.score(*fields.scene.labelled(fields.labels)) > 0.95


def test_a_weight_of_zero_leaves_a_label_out_and_only_ratios_matter(fields):
    X, y = fields.scene.labelled(fields.labels)
    weights = np.random.default_rng(0).integers(3, size=len(y[::19])) * (y[::19] != 2)
    kept = 19 * np.flatnonzero(weights)
    weighted = AutoClassifier().fit(X[::19], y[::19], weights).predict_proba(X)
    fewer = AutoClassifier().fit(X[kept], y[kept], 50 * weights[weights > 0])
    assert not weighted[:, 1].any()
    assert_allclose(np.delete(weighted, 1, axis=1), fewer.predict_proba(X), atol=1e-5)


def test_light_labels_give_way_to_heavy_ones(fields):
    X, y = fields.scene.labelled(fields.labels)
    X, y = X[::9], y[::9]
    is_wrong = np.arange(len(y)) % 2 == 0
    given = np.where(is_wrong, y % 6 + 1, y)
    assert AutoClassifier().fit(X, given).score(X, y) < 0.7
    assert (
        AutoClassifier().fit(X, given, np.where(is_wrong, 1e-4, 1)).score(X, y) > 0.99
    )


def test_class_weights_multiply_the_odds(fields):
    X, y = fields.scene.labelled(fields.labels)
    rows = np.hstack(
        [np.flatnonzero(y == c)[::9][: 3 if c == 1 else 24] for c in range(1, 7)]
    )
    X, y = X[rows], y[rows]
    plain = AutoClassifier().fit(X, y).predict_proba(X)
    for model, weights, factors in (
        (AutoClassifier(class_weight={2: 5}), None, [1, 5, 1, 1, 1, 1]),
        (AutoClassifier(), 1 + 4 * (y == 2), [1, 5, 1, 1, 1, 1]),
        (AutoClassifier(class_weight="balanced"), None, [2, 1, 1, 1, 1, 1]),
        (AutoClassifier(), 1 + 7 * (y == 1), [2, 1, 1, 1, 1, 1]),
    ):
        odds = plain * factors
        found = model.fit(X, y, weights).predict_proba(X)
        assert_allclose(found, odds / odds.sum(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="sample_weight"):
        AutoClassifier().fit(X, y, y - 2)


@pytest.fixture(scope="module")
def pines(data_home):
    data = fetch_indian_pines(data_home=data_home, download=False)
    return data, *data.scene.labelled(data.labels)


@pytest.mark.parametrize(("train_size", "floor"), [(0.1, 0.995), (10, 0.91), (5, 0.85)])
def test_indian_pines(pines, train_size, floor):
    assert accuracy(AutoClassifier(), *pines[1:], splits(train_size)) >= floor


def test_indian_pines_with_the_disjoint_mask(pines):
    data, X, y = pines
    train = data.train_mask.flat[X.flat_index]
    assert AutoClassifier().fit(X[train], y[train]).score(X[~train], y[~train]) >= 0.945


@pytest.mark.parametrize(
    ("protocol", "floors"), [(whole_fields, (46, 54)), (halves, (65, 65))]
)
def test_indian_pines_on_new_ground(pines, protocol, floors):
    _, X, y = pines
    *scores, overconfidence = on_new_ground(X, y, protocol(X, y))
    assert np.all(np.array(scores) >= floors)
    assert abs(overconfidence) <= 10


def test_houston_on_new_ground(data_home):
    path = data_home / "truth" / "houston18_crop.npz"
    if not path.exists():
        pytest.skip("the crop of Houston is not in the data folder")
    with np.load(path) as data:
        X, y = Scene(data["cube"]).labelled(data["labels"])
    oa, aa, overconfidence = on_new_ground(X, y, halves(X, y))
    assert (oa >= 78, aa >= 79, abs(overconfidence) <= 10) == (True,) * 3


def assert_beats_the_baselines(*problem):
    best = max(accuracy(model, *problem) for model in (SVM, NearestPixelClassifier()))
    assert accuracy(AutoClassifier(), *problem) > best


@pytest.mark.filterwarnings("ignore:Not every class can be in every fold")
def test_indian_pines_in_blocks(pines):
    _, X, y = pines
    folds = [(train[::8], test[::3]) for train, test in SpatialBlockKFold().split(X, y)]
    assert_beats_the_baselines(X, y, folds)


def test_salinas_a(data_home):
    data = fetch_salinas_a(data_home=data_home, download=False)
    assert_beats_the_baselines(*data.scene.labelled(data.labels), splits(3))


@pytest.mark.filterwarnings("ignore:1 pixels are 0 in every band")
def test_potsdam(data_home):
    folder = data_home / "enmap_potsdam"
    if not folder.exists():
        pytest.skip("the EnMAP tiles of Potsdam are not in the data folder")
    tiles = [read_scene(path) for path in sorted(folder.glob("images/*.tif"))]
    scene = Scene.mosaic(tiles).load()
    labels = read_labels(sorted(folder.glob("labels/*.tif")), like=scene)
    X, y = scene.labelled(labels)
    assert_beats_the_baselines(X, y, splits(30))
    oa, aa, overconfidence = on_new_ground(X, y, halves(X, y))
    assert (oa >= 72, aa >= 54, abs(overconfidence) <= 10) == (True,) * 3
