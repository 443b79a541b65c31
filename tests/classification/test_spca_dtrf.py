import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

from skhsi import Scene
from skhsi.classification import BTC, SPCADTRFClassifier
from skhsi.datasets import fetch_indian_pines, make_field_scene
from skhsi.metrics import accuracy_scorers
from skhsi.model_selection import PerClassShuffleSplit
from skhsi.preprocessing import DTRF, SPCA, PCAFusion


@pytest.fixture(scope="module")
def labelled():
    data = make_field_scene(shape=(48, 48), n_bands=40, variability=1, random_state=0)
    return data.scene.labelled(data.labels)


def test_it_is_the_pipeline(labelled):
    X, y = labelled
    pipeline = make_pipeline(SPCA(4), DTRF(), PCAFusion(12), BTC()).fit(X[::9], y[::9])
    model = SPCADTRFClassifier(4, 12).fit(X[::9], y[::9])
    assert_allclose(model.decision_function(X), pipeline.decision_function(X))


def test_more_labels_get_more_components_up_to_the_rank(labelled):
    X, y = labelled
    few, many = (SPCADTRFClassifier().fit(X[::n], y[::n]) for n in (150, 5))
    assert few.n_components_ < many.n_components_ == 3 * 8


def test_k_and_p_move_the_score_alike_in_two_processes(labelled):
    X, y = labelled
    grid = {"spca__group_size": [5, 20], "pcafusion__n_components": [2, 6]}
    pipeline = make_pipeline(SPCA(), DTRF(), PCAFusion(), BTC())
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    serial, parallel = (
        GridSearchCV(pipeline, grid, cv=folds, n_jobs=n_jobs)
        .fit(X[::5], y[::5])
        .cv_results_["mean_test_score"]
        for n_jobs in (1, 2)
    )
    assert len(set(serial)) == 4
    assert np.array_equal(serial, parallel)


@pytest.mark.parametrize(
    ("train_size", "oa", "aa"), [(0.1, 0.992, 0.985), (5, 0.76, 0.76)]
)
def test_indian_pines(data_home, train_size, oa, aa):
    data = fetch_indian_pines(data_home=data_home, download=False)
    scores = cross_validate(
        SPCADTRFClassifier(),
        *data.scene.labelled(data.labels),
        cv=PerClassShuffleSplit(10, train_size=train_size, random_state=0),
        scoring=accuracy_scorers(),
    )
    assert scores["test_oa"].mean() >= oa
    assert scores["test_aa"].mean() >= aa


@pytest.mark.parametrize(("n_bands", "size"), [(3, 1), (15, 1), (24, 3), (40, 5)])
def test_few_bands_are_not_merged(labelled, n_bands, size):
    X, y = labelled
    few = X.on(X.scene.select_bands(np.arange(n_bands)))[::50]
    assert SPCADTRFClassifier().fit(few, y[::50]).group_size_ == size


def test_three_components_of_salinas(data_home):
    path = data_home / "truth" / "salinas_pca3.npz"
    if not path.exists():
        pytest.skip("salinas_pca3 is not in the data folder")
    with np.load(path) as data:
        X, y = Scene(data["cube"]).labelled(data["labels"])
    train, test = next(PerClassShuffleSplit(train_size=30, random_state=0).split(X, y))
    model = SPCADTRFClassifier().fit(X[train], y[train])
    assert model.score(X[test[::20]], y[test[::20]]) > 0.94
