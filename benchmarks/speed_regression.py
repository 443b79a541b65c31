"""AutoRegressor's time beside a search of SVR, and its growth with the samples.

Run ``python benchmarks/speed_regression.py``. speed_commands.py times the command.
"""

from functools import partial

import numpy as np
from _races import print_header, print_race_header, print_row, race, rounded
from _timing import best_times, peak_bytes
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVR

from skhsi.datasets import make_mixed_scene
from skhsi.regression import AutoRegressor


def simulate(n_samples, n_bands):
    """Return noisy mixtures, and a noisy, curved function of their abundances."""
    data = make_mixed_scene(
        6, shape=(250, 200), n_bands=n_bands, snr=35, random_state=0
    )
    random = np.random.default_rng(0)
    rows = random.permutation(250 * 200)[:n_samples]
    first, second = data.abundances.reshape(-1, 6)[rows, :2].T
    y = scale(first**2 + first * second) + random.normal(0, 0.2, n_samples)
    return np.array(data.scene.pixels()[rows]), y


def search(n_bands):
    """Return a search for standardised spectra."""
    grid = {"C": [1, 10, 100], "gamma": np.array([0.01, 0.1, 1]) / n_bands}
    return GridSearchCV(SVR(), grid)


def race_svr(n_bands):
    X, y = simulate(20_600, n_bands)
    standard = StandardScaler().fit(X[:600]).transform(X)
    model, peer = AutoRegressor(), search(n_bands)

    def errors(*_):
        ours, theirs = model.predict(X[-2000:]), peer.predict(standard[-2000:])
        return f"RMSE {rmse(y[-2000:], ours):.3f}, {rmse(y[-2000:], theirs):.3f}"

    race(
        f"Fit 600 × {n_bands}",
        partial(model.fit, X[:600], y[:600]),
        "`SVR`, 3 × 3 values in 5 folds",
        partial(peer.fit, standard[:600], y[:600]),
        errors,
    )
    if n_bands == 224:
        ours = partial(model.predict, X[600:], return_std=True)
        theirs = partial(peer.predict, standard[600:])
        race("Predict 20,000, with deviations", ours, "That `SVR`", theirs, errors)


def growth():
    print_header("Samples of 224 bands", "Fit, s", "Memory, MB")
    for n_samples in 5000, 10_000, 50_000:
        fit = partial(AutoRegressor().fit, *simulate(n_samples, 224))
        (seconds,) = best_times(fit, repeats=1, warm_up=False)
        print_row(f"{n_samples:,}", rounded(seconds), peak_bytes(fit) // 10**6)


if __name__ == "__main__":
    print_race_header()
    for n_bands in 62, 224, 700:
        race_svr(n_bands)
    growth()
