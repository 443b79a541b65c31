import numpy as np
import pytest
from scipy.spatial.distance import cdist

from skhsi.classification._smoothing.filters import (
    guided_filter,
    weighted_least_squares,
)

RNG = np.random.default_rng(0)
MASK = RNG.random((9, 11)) < 0.8
GUIDE = RNG.random((9, 11)) * MASK
MAPS = RNG.random((2, 9, 11)) * MASK
PLACES = np.argwhere(MASK)


def test_guided_filter_averages_each_windows_ridge_regression():
    near = cdist(PLACES, PLACES, "chebyshev") <= 2
    guide, values = GUIDE[MASK], MAPS[1, MASK]
    lines = []
    for window in near:
        design = np.column_stack([guide[window], np.ones(window.sum())])
        normal = design.T @ design + np.diag([0.01 * window.sum(), 0])
        lines.append(np.linalg.solve(normal, design.T @ values[window]))
    slopes, offsets = (near @ lines).T / near.sum(axis=1)
    smoothed = guided_filter(MAPS, GUIDE, MASK, 2, 0.01)
    np.testing.assert_allclose(smoothed[1, MASK], slopes * guide + offsets)


def test_guided_filter_equals_opencvs_away_from_the_border():
    cv2 = pytest.importorskip("cv2")
    guide, image = np.random.default_rng(1).random((2, 30, 30), np.float32)
    ours = guided_filter(image[None], guide, np.ones((30, 30), bool), 3, 1e-3)[0]
    theirs = cv2.ximgproc.guidedFilter(guide, image, 3, 1e-3)
    np.testing.assert_allclose(ours[6:-6, 6:-6], theirs[6:-6, 6:-6], atol=1e-4)


def test_weighted_least_squares_zeroes_the_gradient():
    gaps = np.abs(np.subtract.outer(GUIDE[MASK], GUIDE[MASK]))
    weights = (cdist(PLACES, PLACES) == 1) / (gaps**0.9 + 1e-4)
    smoothed = weighted_least_squares(MAPS, GUIDE, MASK, 0.4, 0.9)[:, MASK]
    pull = smoothed * weights.sum(axis=0) - smoothed @ weights
    assert np.abs(pull).max() > 0.1
    np.testing.assert_allclose(smoothed + 0.4 * pull, MAPS[:, MASK], atol=1e-10)
