import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from skhsi.classification._auto import kernel_mixture
from skhsi.classification._auto.kernel_mixture import GAMMA, fit_kernel_mixture

VIEWS = [slice(0, 2), slice(2, 4), slice(4, 6)]


def noisy_problem(n_rows, seed=0):
    """Only the last view bears on the labels, and a fifth of them are drawn anew."""
    random = np.random.default_rng(seed)
    rows = random.normal(scale=0.7, size=(n_rows, 6))
    clean = (rows[:, 4] > 0).astype(int) + (rows[:, 5] > 0)
    return rows, np.where(
        random.random(n_rows) < 0.2, random.integers(3, size=n_rows), clean
    )


def fit(rows, codes):
    return fit_kernel_mixture(rows, codes, VIEWS, np.random.RandomState(0))


def test_kernel_follows_its_formula():
    rows, codes = noisy_problem(90)
    model = fit(rows[:20], codes[:20])
    expected = sum(
        weight / (1 + GAMMA * cdist(rows[:, view], rows[:20, view], "sqeuclidean"))
        for view, weight in zip(VIEWS, model.weights, strict=True)
    )
    assert_allclose(model.kernel(rows), expected)


def test_weights_find_the_view_that_matters():
    weights = fit(*noisy_problem(300)).weights
    assert_allclose(weights.sum(), 1)
    assert weights[2] > 0.8


def test_confidence_matches_accuracy_on_new_rows():
    rows, codes = noisy_problem(4000, seed=1)
    probabilities = fit(*noisy_problem(400)).probabilities(rows)
    accuracy = np.mean(probabilities.argmax(axis=1) == codes)
    assert accuracy > 0.75
    assert abs(probabilities.max(axis=1).mean() - accuracy) < 0.06


def test_rows_beyond_the_centres_still_count(monkeypatch):
    rows, codes = noisy_problem(600)
    codes[0] = 3
    exact = fit(rows, codes)
    monkeypatch.setattr(kernel_mixture, "MAX_CENTRES", 150)
    model = fit(rows, codes)
    assert len(model.centres) == 150
    assert (model.centres == rows[0]).all(axis=1).any()
    scores = [m.kernel(rows) @ m.coefficients for m in (exact, model)]
    assert np.abs(scores[0] - scores[1]).mean() < 0.01
