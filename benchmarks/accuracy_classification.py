"""Accuracy of SPCADTRFClassifier and AutoClassifier, on scattered labels.

Run ``python benchmarks/accuracy_classification.py [targets altered constants]`` with
SKHSI_DATA set. It prints those tables of docs/results/classification.md.
"""

import os
import sys
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
from _protocols import halves
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skhsi import Scene
from skhsi.classification import (
    AutoClassifier,
    NearestPixelClassifier,
    SPCADTRFClassifier,
)
from skhsi.classification._auto import blend, features, multiscale, spectral
from skhsi.datasets import (
    add_noise,
    fetch_indian_pines,
    fetch_jasper_ridge,
    fetch_salinas_a,
    fetch_samson,
    make_field_scene,
)
from skhsi.io import read_labels, read_scene
from skhsi.model_selection import PerClassShuffleSplit, SpatialBlockKFold

BASELINES = {
    "SVC": make_pipeline(StandardScaler(), SVC(C=100)),
    "Shrinkage LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
}
MODELS = {
    "`AutoClassifier`": AutoClassifier(),
    "`SPCADTRFClassifier`": SPCADTRFClassifier(),
    **BASELINES,
    "Position only": NearestPixelClassifier(),
}


def problem(scene, labels, train_size, n_splits=10, max_test=None):
    """Return pixels, labels and splits. ``max_test`` thins the test sets evenly."""
    X, y = scene.labelled(labels)
    splitter = PerClassShuffleSplit(n_splits, train_size=train_size, random_state=0)
    step = -(-len(y) // (max_test or len(y)))
    return X, y, [(train, test[::step]) for train, test in splitter.split(X, y)]


def accuracy(model, X, y, splits):
    """Return OA and AA, in per cent, for each split."""
    scores = []
    for train, test in splits:
        predicted = model.fit(X[train], y[train]).predict(X[test])
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "y_pred contains classes not in y_true")
            average = balanced_accuracy_score(y[test], predicted)
        scores.append([np.mean(predicted == y[test]), average])
    return 100 * np.array(scores).T


def potsdam():
    folder = Path(os.environ["SKHSI_DATA"]) / "enmap_potsdam"
    scene = Scene.mosaic([read_scene(p) for p in sorted(folder.glob("images/*.tif"))])
    return scene.load(), read_labels(sorted(folder.glob("labels/*.tif")), like=scene)


def truth_scene(name):
    with np.load(Path(os.environ["SKHSI_DATA"]) / "truth" / f"{name}.npz") as data:
        return Scene(data["cube"]), data["labels"]


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def targets():
    pines, salinas = fetch_indian_pines(download=False), fetch_salinas_a(download=False)
    X, y = pines.scene.labelled(pines.labels)
    is_train = pines.train_mask.flat[X.flat_index]
    disjoint = [(np.flatnonzero(is_train), np.flatnonzero(~is_train))]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Not every class can be in every fold")
        blocks = list(SpatialBlockKFold().split(X, y))
    problems = {
        "Indian Pines, 10%": problem(pines.scene, pines.labels, 0.1),
        "The same, 50 splits": problem(pines.scene, pines.labels, 0.1, 50),
        "Indian Pines, 10 a class": problem(pines.scene, pines.labels, 10),
        "Indian Pines, 5 a class": problem(pines.scene, pines.labels, 5),
        "Indian Pines, disjoint mask": (X, y, disjoint),
        "Indian Pines, `SpatialBlockKFold`": (X, y, blocks),
        "Salinas-A, 3 a class": problem(salinas.scene, salinas.labels, 3),
        "Potsdam, 30 a class": problem(*potsdam(), 30),
        "Houston, 10 a class": problem(*truth_scene("houston18_crop"), 10),
        "Berlin, 10 a class": problem(*truth_scene("berlin_enmap"), 10),
        "Salinas, 3 components, 30 a class": problem(
            *truth_scene("salinas_pca3"), 30, max_test=5000
        ),
    }
    print_header("OA ± deviation (AA)", *MODELS, "`smoothing_`")
    for name, case in problems.items():
        scores = [accuracy(model, *case) for model in MODELS.values()]
        cells = [
            f"{oa.mean():.2f} ± {oa.std():.2f} ({aa.mean():.1f})" for oa, aa in scores
        ]
        print_row(name, *cells, f"{MODELS['`AutoClassifier`'].smoothing_:.2f}")


def altered_scenes():
    """Yield a name, a cube and labels for scenes that are unlike the benchmarks."""
    random = np.random.default_rng(0)
    pines = fetch_indian_pines(download=False)
    cube, labels = pines.scene.cube, np.asarray(pines.labels)
    yield "Indian Pines as it is", cube, labels
    yield "Its top left quarter", cube[:72, :72], labels[:72, :72]
    yield "Every third row and column", cube[::3, ::3], labels[::3, ::3]
    yield "Its first 60 bands", cube[..., :60], labels
    yield "Every 20th band", cube[..., 5::20], labels
    for snr in 30, 20:
        yield f"Noise at {snr} dB", add_noise(cube, snr, random_state=0), labels
    gains = 1 + 0.02 * random.standard_normal(cube.shape[1:])
    yield "Stripes of 2% in gain", cube * gains, labels
    spikes = 20 * random.random(cube.shape) * (random.random((145, 145, 1)) < 0.003)
    yield "Bright spikes in 0.3% of pixels", cube * (1 + spikes), labels
    holes = random.random((145, 145, 1)) < 0.3
    yield "30% of pixels masked", np.where(holes, np.nan, cube), labels
    order = np.unravel_index(random.permutation(labels.size), labels.shape)
    shuffled = cube[order].reshape(cube.shape), labels[order].reshape(labels.shape)
    yield "Pixels shuffled", *shuffled
    for name, options in {
        "Simulated fields, 30 dB": {},
        "Simulated fields, 5 dB": {"snr": 5},
        "Simulated fields, variability 1": {"variability": 1},
        "Simulated, 16 classes in 40 × 40": {"n_classes": 16, "shape": (40, 40)},
    }.items():
        data = make_field_scene(random_state=0, **options)
        yield name, data.scene.cube, data.labels
    for name, fetch in ("Samson", fetch_samson), ("Jasper Ridge", fetch_jasper_ridge):
        data = fetch(download=False)
        labels = data.abundances.argmax(axis=2) + 1
        yield f"{name}, by largest abundance", data.scene.cube, labels


def altered():
    print_header("OA, 10 labels a class", *MODELS, "`smoothing_`")
    for name, cube, labels in altered_scenes():
        case = problem(Scene(cube), labels, 10, n_splits=5, max_test=2500)
        cells = [f"{accuracy(model, *case)[0].mean():.1f}" for model in MODELS.values()]
        print_row(name, *cells, f"{MODELS['`AutoClassifier`'].smoothing_:.2f}")


def scaled(spatial, step):
    return tuple((s * spatial, r * step) for s, r in features.SCALES)


CONSTANTS = {
    "None": (features, "POWER", {"": features.POWER}),
    "Each σs": (features, "SCALES", {"× ½": scaled(0.5, 1), "× 2": scaled(2, 1)}),
    "Each σr": (features, "SCALES", {"× ½": scaled(1, 0.5), "× 2": scaled(1, 2)}),
    "Guide cleanings": (multiscale, "N_CLEANINGS", [0, 4]),
    "Whitening power": (features, "POWER", [0.3, 1]),
    "Spectral ridge": (spectral, "RIDGE", [0.005, 0.1]),
    "A region's power in training": (spectral, "REGION_POWER", [0.5, 1]),
    "A region's power as evidence": (blend, "REGION_POWER", [0, 1]),
}


def constants():
    pines = fetch_indian_pines(download=False)
    scenes = (pines.scene, pines.labels), truth_scene("houston18_crop"), potsdam()
    cases = (
        "Indian Pines, 5 a class",
        "Its halves",
        "Houston, halves",
        "Potsdam, halves",
    )
    print_header("Constant", "Changed to", *cases)
    for name, (module, attribute, values) in CONSTANTS.items():
        choices = values if isinstance(values, dict) else {str(v): v for v in values}
        scores = []
        for value in choices.values():
            with patch.object(module, attribute, value):
                # A new Scene each time, since the cache cannot see a patched constant.
                rows = [Scene(s.cube, mask=s.mask).labelled(y) for s, y in scenes]
                problems = [
                    problem(rows[0][0].scene, pines.labels, 5, max_test=2000),
                    *((X, y, halves(X, y)) for X, y in rows),
                ]
                scores.append(
                    [accuracy(AutoClassifier(), *p)[0].mean() for p in problems]
                )
        cells = [
            " / ".join(f"{oa:.1f}" for oa in case) for case in np.transpose(scores)
        ]
        if not isinstance(values, dict):
            name = f"{name}, {getattr(module, attribute)}"
        print_row(name, " / ".join(choices), *cells)


PARTS = {"targets": targets, "altered": altered, "constants": constants}


def main(names=()):
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
