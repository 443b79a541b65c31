import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skhsi.utils.skewers import BLOCK, extremes


@given(
    st.sampled_from([1, 255, 257, BLOCK + 3]),
    st.integers(1, 9),
    st.sampled_from([-50, 0, 50]),
)
def test_extremes_are_those_of_a_matrix_product(n_points, n_dimensions, offset):
    rng = np.random.default_rng(0)
    points = rng.normal(offset, size=(n_points, n_dimensions))
    directions = rng.normal(size=(7, n_dimensions))
    heights = points @ directions.T
    # Each point comes twice, and the first must win.
    indices, values = extremes(np.vstack([points, points]), directions)
    assert_array_equal(indices, [heights.argmin(axis=0), heights.argmax(axis=0)])
    assert_allclose(values, [heights.min(axis=0), heights.max(axis=0)], atol=1e-11)
