import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.model_selection import KFold, cross_validate
from sklearn.neighbors import NearestCentroid

from skhsi import Scene
from skhsi.classification import NearestPixelClassifier
from skhsi.metrics import (
    TooFewRegionsError,
    accuracy_report,
    accuracy_scorers,
    held_out_report,
)


@pytest.mark.parametrize("labels", [[3, 7, 8, 20], ["oats", "corn", "hay", "=1"]])
def test_measures_equal_scikit_learns(labels):
    rng = np.random.default_rng(0)
    truth = rng.choice(labels, 300, p=[0.6, 0.2, 0.15, 0.05])
    predicted = np.where(rng.random(300) < 0.6, truth, rng.choice(labels, 300))
    report = accuracy_report(truth.astype(object), predicted)
    assert report.oa == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert report.aa == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert report.kappa == pytest.approx(metrics.cohen_kappa_score(truth, predicted))
    recalls = metrics.recall_score(truth, predicted, average=None)
    assert report.per_class == pytest.approx(
        dict(zip(sorted(labels), recalls, strict=True))
    )
    assert (report.confusion == metrics.confusion_matrix(truth, predicted)).all()


def test_a_class_that_is_only_predicted_stays_out_of_the_average():
    report = accuracy_report([1, 1, 2, 2], [1, 9, 2, 2])
    assert report.per_class == {1: 0.5, 2: 1.0}
    assert report.aa == 0.75


def test_kappa_of_a_lone_class_is_undefined():
    assert np.isnan(accuracy_report([1, 1], [1, 1]).kappa)


def test_names_in_a_list_follow_the_sorted_labels():
    table = str(accuracy_report([9, 2], [9, 9], class_names=["Corn", "Oats"]))
    assert table.splitlines()[2].split() == ["Oats", "1", "100.00"]
    with pytest.raises(ValueError, match="3 class names for the 2 labels"):
        accuracy_report([9, 2], [9, 9], class_names=["a", "b", "c"])


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        ([[1, 2], [0, 1]], [[1, 2], [1, 1]], "test mask"),
        ([1, 2], ["1", "2"], "text"),
        ([1, np.nan], [1, 2], "NaN"),
        ([1, 2], [1], "inconsistent"),
        ([], [], "no pixel|0 sample"),
    ],
)
def test_bad_labels_are_refused(truth, predicted, message):
    with pytest.raises(ValueError, match=message):
        accuracy_report(truth, predicted)


def test_scorers_equal_scikit_learns_and_pickle():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 200, p=[0.6, 0.3, 0.1])
    X = rng.normal(y[:, None], size=(200, 2))
    scoring = pickle.loads(pickle.dumps(accuracy_scorers()))
    peers = {
        "oa": "accuracy",
        "aa": "balanced_accuracy",
        "kappa": metrics.make_scorer(metrics.cohen_kappa_score),
    }
    ours, theirs = (
        cross_validate(NearestCentroid(), X, y, cv=KFold(2), scoring=scorers)
        for scorers in (scoring, peers)
    )
    for name in peers:
        np.testing.assert_allclose(ours[f"test_{name}"], theirs[f"test_{name}"])


def test_users_accuracy_and_f1_equal_scikit_learns_in_a_frame():
    truth, predicted = np.random.default_rng(0).integers(3, size=(2, 200))
    predicted[:9] = 7
    report = accuracy_report(truth, predicted, class_names={7: "Oats"})
    frame = report.to_frame()
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, zero_division=np.nan
    )
    np.testing.assert_allclose(
        frame[["users", "producers", "f1", "pixels"]].T, expected
    )
    assert list(frame.index) == [0, 1, 2, "Oats"]
    assert frame.attrs["oa"] == report.oa
    lines = [line.split() for line in report.summary().splitlines()]
    assert ["Oats", "0", "-", "0.00", "0.00"] in lines
    assert lines[-4] == ["1", "0", *map(str, report.confusion[0])]


@pytest.mark.parametrize("n_right", [0, 31, 40])
def test_the_interval_of_points_is_the_exact_binomial(n_right):
    report = accuracy_report(np.ones(40), np.arange(40) < n_right)
    assert report.oa_interval == pytest.approx(binomtest(n_right, 40).proportion_ci())


@pytest.mark.parametrize("accuracy", [0.5, 0.9])
def test_the_interval_covers_fields_that_fail_as_a_whole(accuracy):
    random, n_covered = np.random.default_rng(0), np.zeros(2)
    for _ in range(150):
        groups = np.repeat(np.arange(15), 1 + random.exponential(40, 15).astype(int))
        predicted = (random.random(15) < accuracy)[groups]
        for row, given in enumerate([groups, None]):
            report = accuracy_report(np.ones(len(groups)), predicted, groups=given)
            n_covered[row] += report.oa_interval[0] <= accuracy <= report.oa_interval[1]
    assert n_covered[0] >= 0.93 * 150 > 2 * n_covered[1]


def test_held_out_regions_do_not_reward_position_and_name_lone_classes():
    labels = np.kron([[1, 2, 1, 2], [2, 1, 2, 3]], np.pad(np.ones((3, 3), int), 1))
    X, y = Scene(np.ones((10, 20, 2))).labelled(labels)
    report = held_out_report(NearestPixelClassifier(), X, y, class_names={3: "Oats"})
    assert report.oa < 0.3
    assert (report.support, report.untested) == ({1: 27, 2: 36}, (3,))
    assert str(report).endswith("Oats.")
    assert report.oa_interval[1] > replace(report, variance_factor=1).oa_interval[1]
    with pytest.raises(TooFewRegionsError):
        held_out_report(NearestPixelClassifier(), X, y, groups=y)
