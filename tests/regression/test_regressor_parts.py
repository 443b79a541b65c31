"""The mathematics inside AutoRegressor, each part against something independent."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.signal import savgol_filter
from scipy.spatial.distance import cdist, pdist
from scipy.stats import multivariate_normal, zscore

from skhsi.regression import _model, _process, _views
from skhsi.regression._likelihood import PRIOR_MEANS, Covariance
from skhsi.regression._samples import arrange
from skhsi.regression._views import learn_view
from tests.regression.test_auto_regressor import samples


@pytest.mark.parametrize("count", [12, 90])
@pytest.mark.parametrize(
    ("name", "literal"),
    [
        ("spectra", zscore),
        ("roots", np.sqrt),
        ("derivative", lambda X: 10 * savgol_filter(X, 5, 2, 1)[:, 2:-2]),
        (
            "SNV derivative",
            lambda X: 10 * savgol_filter(zscore(X, 1), 5, 2, 1)[:, 2:-2],
        ),
    ],
)
def test_a_view_keeps_the_distances_of_its_pretreatment(
    monkeypatch, name, literal, count
):
    monkeypatch.setattr(_views, "MAX_NOISE", 1e30)
    X = samples(count)[0]
    view, variances = learn_view(_views.RECIPES[name], X)
    assert_allclose(view(X).var(axis=0), 1, rtol=1e-6)
    assert_allclose(pdist(view(X) * np.sqrt(variances)), pdist(literal(X)), rtol=1e-6)


def test_the_loss_is_a_normal_density_and_its_gradient_is_right():
    random = np.random.default_rng(0)
    scores, targets = random.normal(size=(30, 60)), random.normal(size=30)
    settings, logs = PRIOR_MEANS + random.normal(0, 0.3, 6), -np.arange(60) / 20
    found = Covariance(settings, logs)
    matrix = 1 + scores * found.slope_variances @ scores.T + found.noise * np.eye(30)
    squares = cdist(scores[:, :48], scores[:, :48], "sqeuclidean", w=found.metric)
    matrix += found.amplitude / (1 + squares)
    value, gradient = found.loss(scores, targets)
    density = multivariate_normal(cov=matrix).logpdf(targets)
    assert_allclose(value + 15 * np.log(2 * np.pi), -density)
    slopes = approx_fprime(
        settings, lambda s: Covariance(s, logs).loss(scores, targets)[0], 1e-7
    )
    assert_allclose(gradient, slopes, rtol=1e-4)


def test_both_solvers_hold_out_as_a_new_fit_would():
    random = np.random.RandomState(0)
    rows = arrange(*samples(50), np.arange(50) % 5, random)
    scores, targets = random.normal(size=(50, 4)), random.normal(size=(50, 2))
    covariance = Covariance(PRIOR_MEANS, -np.arange(4.0))
    centres, gram = covariance.centres(scores)
    matrix, out = covariance.matrix(scores, gram), rows.regions == 3
    dual = np.linalg.solve(matrix[~out][:, ~out], targets[~out])
    design = np.column_stack([gram, scores, np.ones(50)])
    fitted = targets - covariance.noise * np.linalg.solve(matrix, targets)
    for solution, held_out in (
        _process._solve_exactly(covariance, scores, gram, targets, rows),
        _process._solve_on_centres(
            covariance, scores, centres, targets, rows.weights, rows.regions
        ),
    ):
        assert_allclose(held_out[out], matrix[out][:, ~out] @ dual, atol=1e-3)
        assert_allclose(design @ solution, fitted, atol=1e-3)


def test_rows_beyond_the_centres_still_count(monkeypatch):
    monkeypatch.setattr(_model, "MAX_CENTRES", 200)
    monkeypatch.setattr(_process, "MAX_LIKELIHOOD_ROWS", 200)
    X, truth = samples(1000, seed=1, noise=0)
    errors = []
    for count in 200, 5000:
        rows = arrange(*samples(count, noise=0.3), None, np.random.RandomState(0))
        values, deviations = _model.fit_model(rows)(X, 2).T
        errors.append(np.std(values - truth))
        assert_allclose(deviations.mean(), 0.3, rtol=0.2)
    assert errors[1] < 0.6 * errors[0]


def test_stacking_finds_the_least_error_on_the_simplex(monkeypatch):
    monkeypatch.setattr(_model, "PRIOR_PLOTS", 0)
    random = np.random.default_rng(0)
    errors = random.normal(size=200) * [[1], [1], [1], [4]] + random.normal(
        size=(4, 200)
    )
    best = minimize(
        lambda weights: np.mean((weights @ errors) ** 2),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-12,
    )
    found = _model.stacking_weights(errors[:, None], np.ones(200))
    assert_allclose(found.ravel(), best.x, atol=1e-5)
    assert found[3] == 0
