import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from skhsi import Scene
from skhsi.io import apply_to_file, read_scene
from skhsi.model_selection import RegionKFold
from skhsi.preprocessing import PCAFusion
from skhsi.regression import AutoRegressor

BANDS = np.linspace(0, 1, 40)
PEAKS = np.exp(-(((BANDS - [[0.2], [0.5], [0.7]]) / 0.12) ** 2))


def samples(count, seed=0, noise=0.05):
    """Reflectances of any brightness, and the amount of one of three absorbers."""
    random = np.random.default_rng(seed)
    amounts = random.uniform(0.2, 2, (count, 3))
    X = np.exp(-amounts @ PEAKS) * random.uniform(0.4, 1, (count, 1))
    X += random.normal(0, 1e-3, X.shape)
    return X, amounts[:, 1] + random.normal(0, noise, count)


def polygons(count, seed):
    """Plots of 3 x 3 nearly equal pixels, each measured once and with a large error."""
    X, y = samples(count, seed, noise=0.2)
    cube = X[:, None] + np.random.default_rng(seed).normal(0, 1e-4, (count, 15, 40))
    values = np.where(np.arange(15) < 9, y[:, None], np.nan)
    return Scene(cube.reshape(-1, 3, 40)).labelled(values.reshape(-1, 3))


def coverage(model, X, y):
    values, deviations = model.predict(X, return_std=True)
    return np.mean(np.abs(values - y) <= 1.645 * deviations)


@pytest.fixture(scope="module")
def model():
    return AutoRegressor().fit(*samples(100))


def test_it_nears_the_noise_where_pls_cannot(model):
    X, y = samples(1000, seed=1)
    best = min(
        rmse(y, PLSRegression(count).fit(*samples(100)).predict(X))
        for count in range(2, 12)
    )
    assert rmse(y, model.predict(X)) < 0.065 < best / 1.2
    assert 0.83 < coverage(model, X, y) < 0.97
    assert_allclose(sum(model.view_weights_.values()), 1)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_a_linear_law_is_found_from_fewer_samples_than_bands(dtype):
    amounts = np.random.default_rng(0).normal(size=(215, 3))
    X, y = (5 + amounts @ PEAKS).astype(dtype), amounts @ [1, -2, 0.5]
    predicted = AutoRegressor().fit(X[:15], y[:15]).predict(X[15:])
    assert predicted.dtype == dtype
    assert rmse(y[15:], predicted) < 0.01 * y.std()


def test_float32_costs_no_accuracy_where_values_have_no_noise():
    amounts = np.random.default_rng(0).uniform(size=(400, 2))
    X, y = np.exp(-amounts @ PEAKS[:2]).astype("f4"), amounts.prod(axis=1)
    model = AutoRegressor().fit(X[:150], y[:150])
    single, double = (model.predict(X[150:].astype(kind)) for kind in ("f4", "f8"))
    assert rmse(single, double) < 0.1 * rmse(y[150:], double) < 1e-4


def test_a_linear_law_may_need_every_band():
    X = np.random.default_rng(0).normal(size=(300, 80))
    y = X.sum(axis=1)
    assert AutoRegressor().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.999


def test_bands_of_pure_noise_do_little_harm():
    X, y = samples(600)
    X[:, 34:] = np.random.default_rng(0).normal(0, 3, (600, 6))
    model = AutoRegressor().fit(X[:100], y[:100])
    assert rmse(y[100:], model.predict(X[100:])) < 0.075
    X[:, :34] = X[:, 33::-1] + 0.5
    assert np.mean(model.assess(X)[:, 2] > 1) > 0.9


def test_features_may_each_have_their_own_unit():
    X = np.random.default_rng(0).normal(size=(300, 8))
    y, X = X[:, 0] + np.sin(X[:, 1]), X * np.logspace(-4, 4, 8)
    assert AutoRegressor().fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.95


def test_the_deviation_follows_errors_that_grow_with_the_value():
    X, root = samples(400, noise=0.1)
    model = AutoRegressor().fit(X[:200], root[:200] ** 2)
    assert model.root_weight_ > 0.5
    X, y = X[200:], root[200:] ** 2
    for part in y < 0.6, y > 2.4:
        assert coverage(model, X[part], y[part]) > 0.8
    deviations = model.predict(X, return_std=True)[1]
    assert deviations[y > 2.4].mean() > 2 * deviations[y < 0.6].mean()


def test_spectra_unlike_the_samples_are_flagged_and_unsure(model):
    X = samples(500, seed=1)[0]
    _, usual, novelty = model.assess(X).T
    assert np.mean(novelty > 1) < 0.05
    for strange in X[:, ::-1] * np.exp(-2 * BANDS), X * (np.arange(40) % 2):
        _, deviations, novelty = model.assess(strange).T
        assert np.mean(novelty > 1) > 0.95
        assert np.median(deviations) > 2 * np.median(usual)


@pytest.mark.parametrize("form", ["pixels", "groups", "plain"])
def test_the_pixels_of_a_plot_are_one_observation(form):
    groups = np.arange(40).repeat(9) if form == "groups" else None
    new, truth = samples(1000, seed=9, noise=0.2)
    scores = []
    for seed in range(4):  # One draw of 40 plots shows their noise only roughly.
        X, y = polygons(40, seed)
        model = AutoRegressor().fit(X if form == "pixels" else np.array(X), y, groups)
        scores.append([coverage(model, new, truth), rmse(truth, model.predict(new))])
    covered, error = np.mean(scores, axis=0)
    assert 0.83 < covered < 0.97
    if form != "plain":
        assert model.n_plots_ == 40
        assert error < 0.25


def test_each_pixel_of_a_raster_of_values_counts():
    X, y = samples(400)
    y[:150] = 0
    X, y = Scene(X.reshape(20, 20, -1)).labelled(y.reshape(20, 20))
    assert AutoRegressor().fit(X, y).n_plots_ == 400


def test_predictions_keep_to_evident_bounds():
    X, y = samples(300)
    for values, bounds in [
        (np.clip(y - 0.5, 0, 1), (0, 1)),
        (y, (0, np.inf)),
        (y - 1, (-np.inf, np.inf)),
    ]:
        model = AutoRegressor().fit(X[:60], values[:60])
        assert model.bounds_ == bounds
        assert bounds[0] <= model.predict(X).min() < model.predict(X).max() <= bounds[1]


@pytest.mark.parametrize("value", [0, 0.1, -7])
def test_a_constant_is_predicted_exactly(value):
    X = samples(20)[0]
    values, deviations = AutoRegressor().fit(X, [value] * 20).predict(X, True)
    assert_allclose([values - value, deviations], 0, atol=1e-9)


@pytest.mark.parametrize("sign", [1, -1])
def test_values_far_beyond_the_others_are_warned_of(sign):
    X, y = samples(30)
    y[:2] = sign * 50, sign * 60
    with pytest.warns(UserWarning, match=f"value {sign * 50} lies far beyond"):
        AutoRegressor().fit(X, y)


def test_identical_spectra_give_the_mean():
    y = samples(50)[1]
    model = AutoRegressor().fit(np.full((50, 40), 0.3), y)
    value, deviation, novelty = model.assess(np.full((1, 40), 0.3))[0]
    assert_allclose([value, deviation], [y.mean(), y.std()], rtol=0.15)
    assert novelty < 1 < model.assess(samples(1)[0])[0, 2]


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        ([1, np.nan, 2], None, "NaN.*1 of 3 rows"),
        (np.ma.masked_equal([1, 5, 2], 5), None, "masked values, in 1 of 3"),
        (["a", "b", "c"], None, "needs numbers"),
        (np.ones((3, 2)), None, "1d array"),
        ([1, 2, 3], [7, 7, 7], "one group"),
    ],
)
def test_bad_values_are_refused(y, groups, message):
    with pytest.raises(ValueError, match=message):
        AutoRegressor().fit(samples(3)[0], y, groups)


def test_it_is_searched_in_a_pipeline_and_maps_another_scene(tmp_path):
    (X, y), (other, truth) = samples(900), samples(400, seed=1)
    X, y = Scene(X.reshape(30, 30, -1)).labelled(y.reshape(30, 30))
    search = GridSearchCV(
        make_pipeline(PCAFusion(), AutoRegressor()),
        {"pcafusion__n_components": [1, 6]},
        cv=RegionKFold(2),
    ).fit(X[::7], y[::7])
    assert search.best_params_ == {"pcafusion__n_components": 6}
    scene = Scene(other.reshape(20, 20, -1))
    path = apply_to_file(search, scene, tmp_path / "map.tif", progress=False)
    assert rmse(truth, read_scene(path).cube.ravel()) < 0.15
    assert coverage(search.best_estimator_, scene.pixels(), truth) > 0.8


@pytest.mark.parametrize(("column", "target"), [(1, 0.45), (2, 3.3)])
def test_soil_carbon_and_cec(data_home, column, target):
    data = np.load(data_home / "truth" / "nirsoil.npz")
    X, y = data["spectra"], data["y"][:, column]
    train, test = (part & ~np.isnan(y) for part in (data["train"], ~data["train"]))
    model = AutoRegressor().fit(X[train], y[train])
    assert rmse(y[test], model.predict(X[test])) <= target
    assert 0.83 <= coverage(model, X[test], y[test]) <= 0.97


def test_chlorophyll(data_home):
    data = np.load(data_home / "truth" / "sparc_chris.npz")
    X, y = data["spectra"], data["y"][:, 0]
    predicted = np.empty(len(y))
    for train, test in KFold(5, shuffle=True, random_state=0).split(X):
        predicted[test] = AutoRegressor().fit(X[train], y[train]).predict(X[test])
    assert rmse(y, predicted) <= 3.5
