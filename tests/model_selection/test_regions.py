from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import label
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict

from skhsi import Pixels, Scene
from skhsi.datasets import make_field_scene
from skhsi.model_selection import RegionKFold


def labelled(labels):
    return Scene(np.ones((*np.shape(labels), 2))).labelled(labels)


def patches(labels):
    """Number the 8-connected patches with SciPy."""
    numbers = np.zeros(labels.shape, int)
    for code in np.unique(labels[labels > 0]):
        found, _ = label(labels == code, np.ones((3, 3)))
        numbers += np.where(found, found + numbers.max(), 0)
    return numbers[labels > 0]


def folds_of(X, y=None, groups=None, n_splits=4):
    folds = np.full(len(X), -1)
    for fold, (train, test) in enumerate(RegionKFold(n_splits).split(X, y, groups)):
        assert len(test)
        assert (folds[test] == -1).all()
        assert sorted([*train, *test]) == list(range(len(X)))
        folds[test] = fold
    assert folds.min() == 0
    return folds


def n_pairs(first, second):
    return len(set(zip(first.tolist(), second.tolist(), strict=True)))


@pytest.fixture(scope="module")
def fields():
    return np.asarray(make_field_scene(4, n_bands=4, random_state=0).labels)


@given(st.integers(0, 99))
def test_regions_are_the_connected_patches(seed):
    random = np.random.default_rng(seed)
    labels = (random.random((15, 20)) < 0.35) * np.repeat([1, 2], 10)
    regions, expected = RegionKFold().regions(*labelled(labels)), patches(labels)
    assert n_pairs(regions, expected) == regions.max() + 1 == expected.max()


def test_fields_stay_whole_and_every_fold_has_every_class(fields):
    X, y = labelled(fields)
    folds = folds_of(X, y)
    assert n_pairs(folds, patches(fields)) == 16
    assert n_pairs(folds, y) == 16


def test_the_order_of_the_rows_does_not_matter(fields):
    X, y = labelled(fields)
    order = np.random.default_rng(0).permutation(len(y))
    assert (folds_of(X[order], y[order]) == folds_of(X, y)[order]).all()


def test_a_thinned_polygon_stays_in_one_piece():
    labels = np.zeros((200, 200), int)
    for number, left in enumerate(range(0, 200, 50)):
        labels[20:40:3, left : left + 20 : 3] = 1 + number % 2
    assert RegionKFold().regions(*labelled(labels)).max() == 3


def test_a_few_points_in_each_of_a_few_fields_stay_together():
    rng, labels = np.random.default_rng(0), np.zeros((150, 150), int)
    for number, (top, left) in enumerate(product((0, 60, 120), repeat=2)):
        labels[top + rng.integers(25, size=8), left + rng.integers(25, size=8)] = (
            1 + number % 3
        )
    X, y = labelled(labels)
    fields, regions = X.coords // 60 @ [3, 1], RegionKFold().regions(X, y)
    assert n_pairs(regions, fields) == regions.max() + 1 <= 11  # Of 9 fields.


def test_scattered_points_are_dealt_out_by_class(fields):
    X, y = labelled(fields)
    chosen = np.random.default_rng(0).choice(len(y), 200, replace=False)
    assert RegionKFold().regions(X[chosen], y[chosen]).max() > 100
    counts = np.bincount(folds_of(X[chosen], y[chosen]) * 4 + y[chosen] - 1)
    assert np.ptp(counts.reshape(4, 4), axis=0).max() <= 3


def test_wall_to_wall_parcels_stay_whole():
    parcels = np.random.default_rng(0).integers(1, 9, (12, 12))
    labels = np.kron(parcels, np.ones((5, 5), int))
    folds = folds_of(*labelled(labels))
    assert n_pairs(folds, patches(labels)) == patches(labels).max()


def test_a_class_that_sprawls_over_a_wall_to_wall_map_is_cut_into_blocks():
    labels = 1 + (np.random.default_rng(0).random((60, 60)) < 0.1)
    X, y = labelled(labels)
    folds = folds_of(X, y)
    assert n_pairs(folds, y) == 8
    assert np.mean(np.diff(folds.reshape(60, 60)) == 0) > 0.9


@pytest.mark.parametrize("step", [1e-3, 1])
def test_continuous_targets_go_by_place(fields, step):
    X, _ = labelled(fields)
    folds = folds_of(X, step * np.arange(len(X)))
    assert n_pairs(folds, patches(fields)) == 16
    everywhere = X.scene.pixels()
    folds = folds_of(everywhere, step * np.arange(len(everywhere)))
    assert np.mean(np.diff(folds.reshape(100, 100)) == 0) > 0.9


def test_no_region_spans_two_images():
    X = Pixels.concatenate([labelled(np.ones((3, 4), int))[0] for _ in range(6)])
    regions = RegionKFold(3).regions(X, X.image_index // 3)
    assert n_pairs(regions, X.image_index) == regions.max() + 1 == 6


@pytest.mark.parametrize("routing", [False, True])
def test_given_groups_need_no_scene(routing):
    X, y, groups = np.zeros((24, 1)), np.arange(24) % 2, np.repeat([*"abcdef"], 4)
    assert n_pairs(folds_of(X, y, groups), groups) == 6
    with config_context(enable_metadata_routing=routing):
        GridSearchCV(DummyClassifier(), {}, cv=RegionKFold(3)).fit(X, y, groups=groups)
    with pytest.raises(TypeError, match="place in its image"):
        folds_of(X, y)


def test_too_few_regions_are_named():
    X, y = labelled([[1, 0, 1, 0, 2, 2]])
    with pytest.raises(ValueError, match="3 regions, too few for 5 folds"):
        next(RegionKFold().split(X, y))
    with pytest.warns(UserWarning, match=r"classes \[2\] have too few regions"):
        cross_val_predict(DummyClassifier(), X, y, cv=RegionKFold(2))


def test_plots_side_by_side_are_never_cut():
    numbers = np.arange(24).reshape(4, 6).repeat(30, axis=0).repeat(4, axis=1)
    X, y = Scene(np.ones((120, 24, 2))).labelled(numbers / 10)
    folds = folds_of(X, y)
    assert n_pairs(folds, numbers.ravel()) == 24
    assert len(set(folds)) == 4


@pytest.mark.parametrize("dtype", [int, float])
def test_rounded_measurements_are_not_taken_for_classes(dtype):
    X = Scene(np.ones((50, 50, 2))).pixels().sample(40)
    cover = np.random.default_rng(0).integers(101, size=40).astype(dtype)
    assert np.bincount(folds_of(X, cover)).min() >= 6  # And no class is warned of.
