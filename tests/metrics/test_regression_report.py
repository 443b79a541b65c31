import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import BayesianRidge, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhsi import Scene
from skhsi.metrics import TooFewRegionsError, regression_report

CUBE = np.random.default_rng(0).normal(size=(100, 100, 3))


def points(count, seed=0):
    X = Scene(CUBE).pixels().sample(count, seed)
    return X, X[:, 0] + np.random.default_rng(seed).normal(0, 0.5, count)


def test_the_figures_are_scikit_learns_on_held_out_predictions():
    X, y = points(80)
    report = regression_report(Ridge(), X, y)
    test = report.rows[report.folds == 2]
    fitted = Ridge().fit(np.delete(X, test, axis=0), np.delete(y, test))
    assert_allclose(report.predicted[report.folds == 2], fitted.predict(X[test]))
    pair = y[report.rows], report.predicted
    assert_allclose(report.rmse, metrics.root_mean_squared_error(*pair))
    assert_allclose(report.mae, metrics.mean_absolute_error(*pair))
    assert_allclose(report.r2, metrics.r2_score(*pair))
    assert_allclose(
        report.baseline_rmse, regression_report(DummyRegressor(), X, y).rmse
    )
    assert np.isnan(report.coverage)
    assert "interval" not in str(report)


def test_intervals_hold_as_often_as_they_say():
    model = make_pipeline(StandardScaler(), BayesianRidge())
    reports = [regression_report(model, *points(80, seed)) for seed in range(30)]
    assert_allclose(np.mean([report.coverage for report in reports]), 0.9, atol=0.02)
    low, high = np.transpose([report.rmse_interval for report in reports])
    assert np.mean((low < 0.515) & (high > 0.515)) > 0.85
    assert np.median(high / low) < 1.5


@pytest.mark.parametrize("side", [1, 2])
def test_remembering_a_site_earns_nothing(side):
    """Each of eight sites has its own spectrum and value, and nine plots close by."""
    random = np.random.default_rng(0)
    cube, values = np.zeros((400, 400, 3)), np.full((400, 400), np.nan)
    for top, left in [(row, col) for row in (20, 300) for col in range(0, 400, 100)]:
        cube[top : top + 20, left : left + 20] = random.normal(size=3)
        level = random.normal()
        for row, col in np.ndindex(3, 3):
            plot = values[top + 5 * row :, left + 5 * col :]
            plot[:side, :side] = random.normal(level, 0.01)
    X, y = Scene(cube, nodata=np.nan).labelled(values)
    report = regression_report(KNeighborsRegressor(1), X, y)
    assert str(report).startswith("72 plots in 8 regions")
    assert report.r2 < 0.3


def test_a_plot_in_several_parts_is_held_out_whole():
    X, y = points(60)
    groups = np.arange(60) % 20
    report = regression_report(Ridge(), X, y[groups], groups=groups)
    assert_allclose(report.measured, y[:20])
    with pytest.raises(TooFewRegionsError, match="there are 4"):
        regression_report(Ridge(), X, y, groups=groups % 4)
