import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from skhsi import Scene
from skhsi.model_selection import PerClassShuffleSplit, SpatialBlockKFold


def striped(side=48, n_classes=3):
    labels = np.tile(1 + np.arange(side) * n_classes // side, (side, 1))
    noise = np.random.default_rng(0).normal(0, 0.1, (side, side, 2))
    return Scene(labels[..., None] + noise), labels


@given(
    shape=st.sampled_from([(1, 300), (300, 1), (37, 45)]),
    n_splits=st.integers(3, 5),
    block_size=st.none() | st.integers(8, 14),
    buffer=st.integers(0, 3),
    seed=st.integers(0, 99),
)
def test_exactly_the_pixels_beyond_the_buffer_train(
    shape, n_splits, block_size, buffer, seed
):
    rng = np.random.default_rng(seed)
    pixels = Scene(np.ones((*shape, 1)), mask=rng.random(shape) < 0.5).pixels()
    pixels = pixels[rng.permutation(len(pixels))]
    splitter = SpatialBlockKFold(
        n_splits, block_size=block_size, buffer=buffer, random_state=seed
    )
    splits = list(splitter.split(pixels))
    assert len(splits) == n_splits
    tested = np.concatenate([test for _, test in splits])
    assert sorted(tested) == list(range(len(pixels)))
    for train, test in splits:
        gaps = cdist(pixels.coords, pixels.coords[test], "chebyshev").min(axis=1)
        np.testing.assert_array_equal(train, np.flatnonzero(gaps > buffer))


def test_blocks_stay_whole_and_classes_are_spread_evenly():
    scene, labels = striped()
    X, y = scene.labelled(labels)
    for _, test in SpatialBlockKFold(4, block_size=8).split(X, y):
        counts = np.unique(X.coords[test] // 8, axis=0, return_counts=True)[1]
        assert (counts == 64).all()
        assert np.bincount(y[test]).tolist() == [0, 192, 192, 192]


def test_the_default_folds_repeat_and_a_seed_varies_them():
    X = striped()[0].pixels()
    first, again, other = (
        next(splitter.split(X))[1].tolist()
        for splitter in (
            SpatialBlockKFold(),
            SpatialBlockKFold(),
            SpatialBlockKFold(random_state=1),
        )
    )
    assert first == again != other


def test_a_class_in_one_block_is_named():
    scene, labels = striped()
    labels[:2, :2] = 9
    message = r"training sets lack the classes \[9\].*test sets lack the classes \[9\]"
    with pytest.warns(UserWarning, match=message):
        list(SpatialBlockKFold(4, block_size=8).split(*scene.labelled(labels)))


def test_continuous_targets_are_not_taken_for_classes():
    X = striped()[0].pixels()
    for y in (X[:, 0], np.asarray(X)):
        tests = [test for _, test in SpatialBlockKFold(4, block_size=8).split(X, y)]
        assert [len(test) for test in tests] == [576] * 4


@pytest.mark.parametrize(
    "outer", [SpatialBlockKFold(3), PerClassShuffleSplit(2, random_state=0)]
)
def test_it_serves_as_the_inner_splitter_of_a_nested_search(outer):
    scene, labels = striped()
    search = GridSearchCV(
        KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=SpatialBlockKFold(2)
    )
    scores = cross_val_score(search, *scene.labelled(labels), cv=outer)
    assert scores.min() > 0.99


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"block_size": 30}, "4 blocks of side 30"),
        ({"block_size": 4, "buffer": 40}, "nothing to train on"),
        ({"n_splits": 1}, "n_splits"),
        ({"buffer": -1}, "buffer"),
        ({"n_splits": 5000}, "cannot fill"),
    ],
)
def test_impossible_folds_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        list(SpatialBlockKFold(**options).split(striped()[0].pixels()))


def test_a_plain_array_is_refused():
    with pytest.raises(TypeError, match=r"Scene\(cube\)"):
        list(SpatialBlockKFold().split(np.ones((50, 3))))
