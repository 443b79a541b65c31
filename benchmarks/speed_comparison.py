"""The comparison classifiers and NMFRMSE beside their peers, on Indian Pines."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import spams
from _timing import best_times, compare, peak_bytes
from sklearn.base import clone
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from skhsi import Scene
from skhsi.classification import (
    BTCWLSClassifier,
    CCJSRClassifier,
    EPFClassifier,
    OMPClassifier,
    SOMPClassifier,
)
from skhsi.datasets import fetch_indian_pines, make_field_scene
from skhsi.model_selection import PerClassShuffleSplit
from skhsi.preprocessing import NMFRMSE

METHODS = [
    OMPClassifier(),
    SOMPClassifier(),
    CCJSRClassifier(),
    EPFClassifier(),
    BTCWLSClassifier(),
]


def against_peers() -> None:
    data = fetch_indian_pines()
    cube = data.scene.cube
    X, y = data.scene.labelled(data.labels)
    train, test = next(PerClassShuffleSplit(random_state=0).split(X, y))

    def classify(model: Any) -> None:
        pixels = Scene(cube).labelled(data.labels)[0]  # A new scene has no cache.
        clone(model).fit(pixels[train], y[train]).predict(pixels[test])

    # The peers only find the codes, and have no class residuals to work out.
    atoms, targets = (normalize(np.asarray(X[rows])) for rows in (train, test))
    n_atoms = OMPClassifier().n_atoms
    compare(
        "OMPClassifier(order_recursive=False)",
        partial(classify, OMPClassifier(order_recursive=False)),
        "orthogonal_mp_gram",
        lambda: orthogonal_mp_gram(
            atoms @ atoms.T, atoms @ targets.T, n_nonzero_coefs=n_atoms
        ),
        target=5,
        repeats=1,
    )
    compare(
        "OMPClassifier",
        partial(classify, OMPClassifier()),
        "SPAMS omp",
        lambda: spams.omp(targets.T, atoms.T, L=n_atoms),
        target=2,
        repeats=3,
    )
    runs = (partial(classify, model) for model in [SVC(), *METHODS])
    svc_time, *times = best_times(*runs, repeats=1)
    for model, seconds in zip(METHODS, times, strict=True):
        report(f"{model} over SVC's {svc_time:.2f} s", seconds / svc_time, 5)


def against_nmf() -> None:
    cube = fetch_indian_pines().scene.cube
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    compare(
        "NMFRMSE, rank 100",
        lambda: np.asarray(NMFRMSE().fit_transform(Scene(cube).pixels())),
        "NMF with as many updates",
        lambda: NMF(100, solver="mu", max_iter=50, tol=0).fit_transform(
            cube.reshape(-1, cube.shape[2])
        ),
        target=2,
        repeats=1,
    )


def scaling() -> None:
    """Time ten times the pixels, from one tile to many, with the same 96 labels."""
    data = make_field_scene(shape=(632, 632), dtype=np.float32, random_state=0)
    X, y = data.scene.labelled(data.labels)
    train, _ = next(PerClassShuffleSplit(train_size=12, random_state=0).split(X, y))
    large = data.scene.cube
    small = large[:200, :200].copy()
    for model in METHODS:
        fitted = clone(model).fit(X[train], y[train])

        def classify(cube: np.ndarray, fitted: Any = fitted) -> None:
            fitted.predict(Scene(cube).pixels())

        times = best_times(
            partial(classify, small), partial(classify, large), repeats=1
        )
        limit = 15 if isinstance(model, BTCWLSClassifier) else 12
        report(f"{model}, ten times the pixels", times[1] / times[0], limit)
        peak = peak_bytes(partial(classify, large))
        report(f"{model}, heap over input", peak / large.nbytes, 3)


def report(job: str, ratio: float, limit: float) -> None:
    verdict = "met" if ratio <= limit else "MISSED"
    print(f"{job}: {ratio:.2f}x (at most {limit:g}x, {verdict})", flush=True)


def main() -> None:
    against_peers()
    against_nmf()
    scaling()


if __name__ == "__main__":
    main()
