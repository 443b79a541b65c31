import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import normalize

from skhsi.classification import BTC
from skhsi.classification._representation.thresholding import SHARPNESS, SIZES


def literal_residuals(atoms, codes, pixel, n_atoms, alpha=1e-4):
    atoms, pixel = normalize(atoms), pixel / np.linalg.norm(pixel)
    support = np.argsort(-np.abs(atoms @ pixel))[:n_atoms]
    chosen = atoms[support]
    code = np.linalg.solve(
        chosen @ chosen.T + alpha * np.eye(len(chosen)), chosen @ pixel
    )
    parts = [(code * (codes[support] == c)) @ chosen for c in range(codes.max() + 1)]
    return np.linalg.norm(pixel - np.array(parts), axis=1)


@given(
    st.sampled_from([3, 20, 65, 700]),
    st.sampled_from([1, 2, 7, 30, 90]),
    # With a large offset, correlations differ by less than float32 can tell.
    st.sampled_from([0, 5, 2000]),
)
def test_residuals_follow_the_equations(n_rows, n_atoms, offset):
    random = np.random.default_rng(0)
    atoms, pixels = np.split(offset + random.normal(size=(n_rows + 9, 17)), [n_rows])
    codes = np.arange(n_rows) % 3
    expected = [literal_residuals(atoms, codes, pixel, n_atoms) for pixel in pixels]
    scores = BTC(n_atoms).fit(atoms, codes).decision_function(pixels)
    assert_allclose(-scores, expected, atol=1e-7)


def test_size_minimises_the_left_out_loss():
    random = np.random.default_rng(0)
    codes = np.arange(60) % 3
    bases = random.normal(size=(3, 4, 14))
    rows = np.einsum("ik,ikb->ib", random.normal(size=(60, 4)), bases[codes])
    rows += 0.3 * random.normal(size=rows.shape)

    def loss(size):
        total = 0
        for i, code in enumerate(codes):
            others = np.arange(60) != i
            left = literal_residuals(rows[others], codes[others], rows[i], size) + 1e-4
            total += 1 / (1 + (np.delete(left, code).min() / left[code]) ** SHARPNESS)
        return total

    best = min(SIZES[SIZES < 14], key=loss)
    assert BTC().fit(rows, codes).n_atoms_ == best > 1


def test_two_classes_give_one_signed_score():
    btc = BTC().fit([[1, 0], [0, 1]], ["a", "b"])
    assert np.sign(btc.decision_function([[3, 1], [1, 3]])).tolist() == [-1, 1]


@pytest.mark.parametrize("n_atoms", ["auto", 4])
def test_zero_and_duplicate_spectra_stay_finite(n_atoms):
    rows = np.array([[1, 2, 0], [1, 2, 0], [0, 0, 0], [0, 1, 5], [0, 1, 5]])
    btc = BTC(n_atoms).fit(rows, [0, 0, 1, 2, 2])
    assert btc.predict(rows[[0, 3]]).tolist() == [0, 2]
    assert btc.decision_function(rows[[2]]).tolist() == [[-1, -1, -1]]


def test_memory_does_not_grow_with_the_square_of_the_labels():
    rows = np.random.default_rng(0).normal(size=(50_000, 20))
    labels = rows[:, :3].argmax(axis=1)
    BTC().fit(rows[:50], labels[:50])  # Compiling takes memory too.
    tracemalloc.start()
    try:
        assert BTC().fit(rows, labels).score(rows[:500], labels[:500]) > 0.9
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 50_000**2 / 10
