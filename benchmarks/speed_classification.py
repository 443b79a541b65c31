"""Speed of DTRF, SPCA-DTRF, its search, MNF and AutoClassifier, beside their peers.

Run ``python benchmarks/speed_classification.py [dtrf map search mnf auto]`` with
SKHSI_DATA set. Each timed call builds a new Scene, so nothing comes from the cache.
"""

import sys

import cv2
import numpy as np
import spectral
from _timing import best_times, compare
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale, normalize
from sklearn.svm import SVC

from skhsi import Scene
from skhsi.classification import AutoClassifier, SPCADTRFClassifier
from skhsi.datasets import fetch_indian_pines, make_field_scene
from skhsi.model_selection import PerClassShuffleSplit
from skhsi.preprocessing import DTRF, MNF
from skhsi.scene._neighbours import MAX_PAIRS

SCALES = DTRF().scales


def opencv_filter(cube):
    bands = np.ascontiguousarray(cube.transpose(2, 0, 1), np.float32)
    filtered = [
        cv2.ximgproc.dtFilter(band, band, *scale, mode=cv2.ximgproc.DTF_RF)
        for scale in SCALES
        for band in bands
    ]
    return np.ascontiguousarray(np.array(filtered).transpose(1, 2, 0))


def numpy_btc(atoms, labels, pixels, n_atoms, alpha=1e-4):
    atoms, pixels = normalize(atoms), normalize(pixels)
    classes, codes = np.unique(labels, return_inverse=True)
    gram, winners = atoms @ atoms.T, []
    for batch in np.array_split(pixels, -(-len(pixels) // 2048)):
        products = batch @ atoms.T
        support = np.argpartition(np.abs(products), -n_atoms)[:, -n_atoms:]
        products = np.take_along_axis(products, support, axis=1)[..., None]
        blocks = gram[support[:, :, None], support[:, None, :]]
        weights = np.linalg.solve(blocks + alpha * np.eye(n_atoms), products)
        by_class = weights * np.eye(len(classes))[codes[support]]
        residuals = (by_class * (blocks @ by_class - 2 * products)).sum(axis=1)
        winners.append(residuals.argmin(axis=1))
    return classes[np.concatenate(winners)]


def assembled_map(cube, train_map, n_components, n_atoms):
    table = cube.reshape(-1, cube.shape[2])
    groups = [table[:, start : start + 5] for start in range(0, cube.shape[2], 5)]
    scores = minmax_scale(np.hstack([PCA(1).fit_transform(group) for group in groups]))
    stack = opencv_filter(scores.reshape(*cube.shape[:2], -1)).reshape(len(table), -1)
    # In float32, scikit-learn's covariance would lose the last components.
    fused = PCA(n_components, whiten=True).fit_transform(stack.astype(np.float64))
    train = np.flatnonzero(train_map)
    labels = numpy_btc(fused[train], train_map.flat[train], fused, n_atoms)
    return labels.reshape(train_map.shape)


def class_map(model, cube, train_map):
    scene = Scene(cube)
    pixels = scene.pixels()
    return pixels.to_image(model.fit(*scene.labelled(train_map)).predict(pixels))


def training_problem(data, fraction):
    X, y = data.scene.labelled(data.labels)
    splitter = PerClassShuffleSplit(train_size=fraction, random_state=0)
    train, _ = next(splitter.split(X, y))
    return data.scene.cube, X[train].to_image(y[train])


def indian_pines():
    return training_problem(fetch_indian_pines(download=False), 0.1)


def salinas_sized():
    """Simulate Salinas's size, and the 2,700 labels that 5% of it comes to."""
    data = make_field_scene(16, shape=(512, 217), n_bands=204, random_state=0)
    return training_problem(data, 0.025)


def time_dtrf():
    cube = np.random.default_rng(0).random((512, 217, 40), np.float32)

    def ours():
        return DTRF().fit_transform(Scene(cube).pixels()).scene.cube

    print(
        f"DTRF differs from OpenCV by {np.abs(ours() - opencv_filter(cube)).max():.1e}"
    )
    compare("DTRF, 512 x 217 x 40", ours, "OpenCV", lambda: opencv_filter(cube), 4)


def time_one_map(name, problem):
    model = SPCADTRFClassifier()
    ours = class_map(model, *problem)
    settings = model.n_components_, model.n_atoms_
    agreement = np.mean(ours == assembled_map(*problem, *settings))
    compare(
        f"SPCA-DTRF, {name} (p, M = {settings}; {agreement:.2%} of labels agree)",
        lambda: class_map(model, *problem),
        "scikit-learn + OpenCV + NumPy",
        lambda: assembled_map(*problem, *settings),
        4,
        repeats=4,
    )
    n_pixels, n_features, n_atoms = ours.size, settings[0], np.count_nonzero(problem[1])
    features, axes = np.ones((n_pixels, n_features)), np.ones((n_features, n_features))
    narrow, atoms = features.astype("f4"), np.ones((n_features, n_atoms), "f4")

    def products():
        features.T @ features, features @ axes
        for block in np.array_split(narrow, n_pixels // 2048):
            block @ atoms

    print_floor("covariance, projection and BTC's correlations", products)


def print_floor(parts, bare):
    print(f"  bare NumPy, for its {parts} alone: {best_times(bare)[0]:.3f} s")


def time_map():
    time_one_map("Indian Pines", indian_pines())
    time_one_map("Salinas-sized", salinas_sized())


def time_search():
    cube, train_map = indian_pines()
    # Indian Pines has a class of two labels at 10%, which cannot be stratified.
    folds = KFold(5, shuffle=True, random_state=0)
    grid = {"group_size": [5, 10, 15, 20, 25], "n_components": [30, 60, 90, 120]}
    search = GridSearchCV(SPCADTRFClassifier(), grid, cv=folds, refit=False)
    once, searching = best_times(
        lambda: class_map(SPCADTRFClassifier(), cube, train_map),
        lambda: search.fit(*Scene(cube).labelled(train_map)),
        repeats=2,
    )
    ratio = searching / once
    print(
        f"Search of k and p, 100 fits: {searching:.2f} s, {ratio:.1f}x one uncached "
        f"fit and predict (target at most 30x, {'met' if ratio <= 30 else 'MISSED'})"
    )


def spectral_mnf(cube):
    result = spectral.mnf(spectral.calc_stats(cube), spectral.noise_from_diffs(cube))
    return result.reduce(cube, num=20)


def time_mnf():
    for cube, _ in indian_pines(), salinas_sized():
        compare(
            f"MNF to 20 components, {cube.shape}",
            lambda cube=cube: np.asarray(MNF(20).fit_transform(Scene(cube).pixels())),
            "Spectral Python",
            lambda cube=cube: spectral_mnf(cube),
            2,
            repeats=5,
        )
        print_floor(
            "copy, two covariances, two eigensolves and projection",
            lambda cube=cube: mnf_products(cube),
        )


def mnf_products(cube):
    table = cube.reshape(-1, cube.shape[2]).copy()
    for rows in table, table[:MAX_PAIRS]:
        axes = np.linalg.eigh(rows.T @ rows)[1]
    return table @ axes[:, :20]


def time_auto():
    cube, train_map = indian_pines()
    grid = {"svc__C": [1, 100, 10_000], "svc__gamma": [0.001, 0.01, 0.1]}
    folds = KFold(5, shuffle=True, random_state=0)
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=folds)
    compare(
        "AutoClassifier, Indian Pines, fit and whole map",
        lambda: class_map(AutoClassifier(), cube, train_map),
        "3 x 3 search of SVC, fit only",
        lambda: search.fit(cube[train_map > 0], train_map[train_map > 0]),
        1,
        repeats=1,
    )


PARTS = {
    "dtrf": time_dtrf,
    "map": time_map,
    "search": time_search,
    "mnf": time_mnf,
    "auto": time_auto,
}


def main(names=()):
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
