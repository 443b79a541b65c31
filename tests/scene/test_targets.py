import numpy as np
import pytest
from numpy import nan

from skhsi import Scene

SCENE = Scene(np.ones((2, 4, 3)), mask=np.arange(8).reshape(2, 4) != 7)


def targets(values, **options):
    X, y = SCENE.labelled(np.reshape(values, (2, 4)), **options)
    return dict(zip(X.flat_index.tolist(), y.tolist(), strict=True))


def test_zero_is_a_measurement_and_nan_is_none():
    assert targets([0, 0.5, nan, -2, nan, nan, nan, 3]) == {0: 0, 1: 0.5, 3: -2}
    hidden = np.ma.masked_equal([0, 0.5, 9, 9, 9, 9, 9, 9], 9)
    assert targets(hidden) == {0: 0, 1: 0.5}


def test_whole_numbers_are_classes_unless_told_otherwise():
    values = [0, 0, 0, 2, nan, nan, 1, 0]
    assert targets(values) == {3: 2, 6: 1}
    assert targets(values, continuous=True) == {0: 0, 1: 0, 2: 0, 3: 2, 6: 1}
    assert len(targets([0, 0, 0, 2, 5, 5, 1, 0], continuous=True)) == 7
    with pytest.raises(ValueError, match="whole numbers"):
        targets([0.5] * 8, continuous=False)
    with pytest.raises(ValueError, match="are numbers"):
        targets([*"abcdefgh"], continuous=True)


def test_doubtful_zeros_are_not_settled_in_silence():
    with pytest.warns(UserWarning, match="1 zeros are unlabelled.*continuous=True"):
        assert targets([0, 40, 75] + [nan] * 5) == {1: 40, 2: 75}
    blank = np.zeros((10, 10))
    blank[3, 3] = 0.4
    with pytest.warns(UserWarning, match="99 zeros are taken for measured"):
        assert len(Scene(np.ones((10, 10, 2))).labelled(blank)[1]) == 100


def test_marks_of_no_value_are_left_out():
    with pytest.warns(UserWarning, match="6 values such as -9999"):
        assert targets([0, 0.5, -9999] + [-3.4e38] * 5) == {0: 0, 1: 0.5}
