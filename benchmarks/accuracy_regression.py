"""AutoRegressor beside tuned PLS and SVR, on spectra with measured values.

Run ``python benchmarks/accuracy_regression.py`` with SKHSI_DATA set. It prints the
table of docs/regression.md.
"""

import os
import warnings
from pathlib import Path

import numpy as np
from _races import print_header, print_row
from _reference_scenes import truth
from accuracy_classification import potsdam
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR

from skhsi import Scene
from skhsi.io import read_samples
from skhsi.model_selection import SpatialBlockKFold
from skhsi.regression import AutoRegressor

SHUFFLED = KFold(5, shuffle=True, random_state=0)
PRETREATMENTS = [
    "passthrough",
    FunctionTransformer(lambda X: zscore(X, axis=1)),
    FunctionTransformer(lambda X: savgol_filter(X, 11, 2, deriv=1)),
]


def tuned(model, grid):
    """Search the model's grid, on spectra as they are, after SNV and as derivatives."""
    steps = Pipeline([("treat", "passthrough"), ("model", model)])
    grid = {"treat": PRETREATMENTS, **{f"model__{k}": v for k, v in grid.items()}}
    return GridSearchCV(steps, grid, cv=SHUFFLED, scoring="neg_mean_squared_error")


def pls(n_samples, n_bands):
    counts = [n for n in (1, 2, 3, 4, 6, 8, 10, 13, 16, 20, 25) if n < 0.7 * n_samples]
    return tuned(PLSRegression(scale=False), {"n_components": counts})


def svr(n_samples, n_bands):
    model = TransformedTargetRegressor(
        make_pipeline(StandardScaler(), SVR()),
        transformer=StandardScaler(),
        check_inverse=False,
    )
    gammas = np.array([0.01, 0.1, 1]) / n_bands
    grid = {"regressor__svr__C": [1, 10, 100], "regressor__svr__gamma": gammas}
    return tuned(model, grid)


def problems():
    """Yield each name, with its spectra, its values and its splits."""
    soil = truth("nirsoil")
    for name, y in zip(("nitrogen", "carbon", "CEC"), soil["y"].T, strict=True):
        sides = (side & ~np.isnan(y) for side in (soil["train"], ~soil["train"]))
        yield f"Soil, {name}", soil["spectra"], y, [tuple(map(np.flatnonzero, sides))]
    crops = truth("sparc_chris")
    for name, y in zip(crops["names"], crops["y"].T, strict=True):
        yield f"SPARC, {name}", crops["spectra"], y, list(SHUFFLED.split(y))

    points = "enmap_potsdam/points/veg-cover-fraction_potsdam_point.gpkg"
    with warnings.catch_warnings(action="ignore"):  # 69 points are off the tiles.
        X, y, _ = read_samples(Path(os.environ["SKHSI_DATA"], points), potsdam()[0])
    yield "Potsdam, vegetation", X, y, list(SpatialBlockKFold().split(X, y))

    berlin = truth("berlin_enmap")
    is_mapped = berlin["fractions"].sum(axis=2) > 0.95
    for name, column in ("roofs", 0), ("trees", 3):
        shares = np.where(is_mapped, berlin["fractions"][..., column], np.nan)
        X, y = Scene(berlin["cube"]).labelled(shares)
        north, south = np.array_split(np.arange(len(y)), 2)
        yield f"Berlin, {name}", X, y, [(north[::8], south), (south[::8], north)]

    for name, file in ("Liquids, ethanol", "nir_alcohols"), ("Clay", "mars_nau1"):
        X, shares = (truth(file)[key] for key in ("spectra", "abundances"))
        mixtures = np.unique(shares.round(3), axis=0, return_inverse=True)[1].ravel()
        yield name, X, shares[:, 0], list(GroupKFold(5).split(X, groups=mixtures))


def measure(X, y, splits):
    """Return the RMSE of PLS, SVR and AutoRegressor, and its intervals' coverage."""
    errors, deviations = [], []
    for train, test in splits:
        spectra, new = np.array(X[train], float), np.array(X[test], float)
        peers = [peer(*spectra.shape).fit(spectra, y[train]) for peer in (pls, svr)]
        ours, deviation = AutoRegressor().fit(X[train], y[train]).predict(X[test], True)
        errors.append([*(peer.predict(new) for peer in peers), ours] - y[test])
        deviations.append(deviation)
    errors = np.hstack(errors)
    coverage = np.mean(np.abs(errors[2]) <= 1.645 * np.hstack(deviations))
    return np.sqrt(np.mean(errors**2, axis=1)), coverage


if __name__ == "__main__":
    print_header("RMSE", "Samples", "PLS", "SVR", "`AutoRegressor`", "In 90% interval")
    for name, X, y, splits in problems():
        errors, coverage = measure(X, y, splits)
        cells = (f"{error:#.3g}" for error in errors)
        print_row(name, str(len(splits[0][0])), *cells, f"{coverage:.0%}")
