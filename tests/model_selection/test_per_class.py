import numpy as np
import pytest

from skhsi import Scene
from skhsi.model_selection import PerClassShuffleSplit

Y = np.random.default_rng(0).permutation(np.repeat(list("abcde"), [830, 46, 9, 2, 1]))
X = np.zeros((len(Y), 2))


@pytest.mark.parametrize(
    ("train_size", "expected"),
    [
        (0.1, [83, 5, 1, 1, 1]),
        (0.99, [822, 45, 8, 1, 1]),
        (5, [5, 5, 4, 1, 1]),
        (np.int64(30), [30, 23, 4, 1, 1]),
    ],
)
def test_each_class_gives_its_quota_and_the_rest_is_tested(train_size, expected):
    splits = list(PerClassShuffleSplit(3, train_size=train_size).split(X, Y))
    assert len(splits) == 3
    for train, test in splits:
        assert np.unique(Y[train], return_counts=True)[1].tolist() == expected
        assert sorted([*train, *test]) == list(range(len(Y)))


def test_a_seed_repeats_the_splits_which_differ_from_each_other():
    splitter = PerClassShuffleSplit(2, random_state=1)
    first, again = ([train.tolist() for train, _ in splitter.split(X, Y)] for _ in "12")
    assert first == again
    assert first[0] != first[1]


@pytest.mark.parametrize("train_size", [0, 0.0, 1.0, -1, 2.5, "ten"])
def test_a_bad_size_is_refused(train_size):
    with pytest.raises((ValueError, TypeError), match="train_size"):
        next(PerClassShuffleSplit(train_size=train_size).split(X, Y))


@pytest.mark.parametrize(
    ("rows", "y", "message"),
    [
        (X, None, "requires y"),
        (X[:2], [1, 2], "none is left"),
        (Scene(np.ones((2, 2, 2))), [1, 1], "whole image"),
    ],
)
def test_bad_input_is_refused(rows, y, message):
    with pytest.raises(ValueError, match=message):
        next(PerClassShuffleSplit().split(rows, y))
