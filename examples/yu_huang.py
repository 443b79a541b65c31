"""Rerun the experiments of Yu and Huang, beside the figures in the paper's text.

Yu and Huang, "Hyperspectral image classification based on SPCA and domain transform
recursive filtering", Computer Engineering and Applications. The paper has neither the
position-only baseline nor the spatial split.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from _tables import percent, print_table
from sklearn.base import clone
from sklearn.decomposition import FastICA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skhsi import Scene
from skhsi.classification import (
    BTC,
    BTCWLSClassifier,
    CCJSRClassifier,
    EPFClassifier,
    NearestPixelClassifier,
    OMPClassifier,
    SOMPClassifier,
    SPCADTRFClassifier,
)
from skhsi.datasets import fetch_indian_pines, fetch_salinas, fetch_salinas_a
from skhsi.metrics import accuracy_scorers
from skhsi.model_selection import PerClassShuffleSplit, SpatialBlockKFold
from skhsi.preprocessing import DTRF, SPCA, PCAFusion, SceneTransformer

# Each scene's loader, and the fraction of its labels that trains.
SCENES = {
    "indian_pines": (fetch_indian_pines, 0.1),
    "salinas_a": (fetch_salinas_a, 0.05),
    "salinas": (fetch_salinas, 0.05),
}
# By how many points of OA the paper's text puts SPCA-DTRF above each method.
SPATIAL_RIVALS = ["SOMP", "CCJSR", "EPF", "BTC-WLS"]
PAPER_LEADS = {
    "indian_pines": {"BTC": "32", "SVM": "about 15"}
    | dict.fromkeys(SPATIAL_RIVALS, "2 to 4"),
    "salinas": {"BTC": "about 10", "OMP": "about 10", "SVM": "6.5"}
    | dict.fromkeys(SPATIAL_RIVALS, "1.1 to 1.7"),
}
# Its seconds with an SVM in place of BTC, over those with BTC.
PAPER_SVM_COST = {"indian_pines": 140.74 / 27.18, "salinas": 1103.6 / 158.48}
PAPER_K, PAPER_P = 5, 120


def tuned_svm() -> Pipeline:
    grid = {"C": [30, 1000], "gamma": [0.001, 0.005]}
    search = GridSearchCV(SVC(), grid, cv=KFold(5, shuffle=True, random_state=0))
    return make_pipeline(StandardScaler(), search)


def chain(fusion: Any = None, classifier: Any = None) -> Pipeline:
    """Return the paper's pipeline, with a step replaced if one is given."""
    fusion = PCAFusion(PAPER_P) if fusion is None else fusion
    classifier = BTC() if classifier is None else classifier
    return make_pipeline(SPCA(PAPER_K), DTRF(), fusion, classifier)


METHODS = {
    "SPCA-DTRF": chain(),
    'SPCA-DTRF, p = "auto"': SPCADTRFClassifier(),
    "BTC": BTC(),
    "SVM": tuned_svm(),
    "OMP": OMPClassifier(),
    "SOMP": SOMPClassifier(),
    "CCJSR": CCJSRClassifier(),
    "EPF": EPFClassifier(),
    "BTC-WLS": BTCWLSClassifier(),
    "Position only": NearestPixelClassifier(),
}
FUSIONS = {
    "PCA": PCAFusion(PAPER_P),
    "PCA, not whitened": PCAFusion(PAPER_P, whiten=False),
    "LDA": SceneTransformer(LinearDiscriminantAnalysis()),
    "ICA": SceneTransformer(FastICA(PAPER_P, max_iter=50), max_samples=5000),
    "Kernel PCA": SceneTransformer(
        make_pipeline(KernelPCA(PAPER_P, kernel="rbf"), StandardScaler())
    ),
}
MEASURES = ["OA", "AA", "Kappa"]


class Study:
    """The experiments on one scene. Each prints a table."""

    def __init__(self, name: str, download: bool, quick: bool) -> None:
        fetch, self.fraction = SCENES[name]
        self.name, self.quick, self.data = name, quick, fetch(download=download)
        self.X, self.y = self.data.scene.labelled(self.data.labels)

    def accuracy(self) -> None:
        splits = self._random_splits(10)
        leads = PAPER_LEADS.get(self.name, {})
        best = self._scores(METHODS["SPCA-DTRF"], splits)[0].mean()

        def rows() -> Iterator[list[str]]:
            for name, model in METHODS.items():
                scores = self._scores(model, splits)
                lead = f"{100 * (best - scores[0].mean()):.1f}"
                yield [name, *map(percent, scores), lead, leads.get(name, "")]

        header = ["Method", *MEASURES, "SPCA-DTRF's lead", "In the paper"]
        title = f"{self.fraction:.0%} for training, {len(splits)} random splits"
        self._print(title, header, rows())

    def spatial(self) -> None:
        """Train on as many labels as before, but away from the test pixels."""
        folds = list(SpatialBlockKFold(5).split(self.X, self.y))[
            : 1 if self.quick else 5
        ]
        splits = []
        for pool, test in folds:
            share = self.fraction * len(self.y) / len(pool)
            draw = PerClassShuffleSplit(train_size=share, random_state=0)
            splits.append((pool[next(draw.split(pool, self.y[pool]))[0]], test))
        rows = (
            [name, *map(percent, self._scores(model, splits))]
            for name, model in METHODS.items()
        )
        self._print("as many labels, in separate blocks", ["Method", *MEASURES], rows)

    def times(self) -> None:
        models = METHODS | {"SPCA-DTRF with an SVM": chain(classifier=tuned_svm())}
        for name in ("LDA", "ICA", "Kernel PCA"):
            models[f"SPCA-DTRF with {name}"] = chain(FUSIONS[name])
        unit = self._seconds(chain())
        ratio = PAPER_SVM_COST.get(self.name)
        paper = {"SPCA-DTRF with an SVM": f"{ratio:.1f}"} if ratio else {}
        rows = (
            [name, f"{self._seconds(model) / unit:.2g}", paper.get(name, "")]
            for name, model in list(models.items())[1:]
        )
        title = f"time to fit and predict, where SPCA-DTRF's {unit:.2f} s is 1"
        self._print(title, ["Method", "Time", "In the paper"], rows)

    def k_and_p(self) -> None:
        splits = self._random_splits(3)
        sizes = [10, 120] if self.quick else [5, 10, 20, 40, 80, 120]
        rows = (
            [k, *(self._oa(SPCADTRFClassifier(k, p), splits) for p in sizes)]
            for k in ([5, 25] if self.quick else [5, 10, 15, 20, 25])
        )
        header = ["k", *(f"p = {p}" for p in sizes)]
        self._print("OA by k and p (the paper's best: k = 5, p = 120)", header, rows)

    def fractions(self) -> None:
        fractions = [0.02] if self.quick else [0.01, 0.02, 0.04, 0.06, 0.1]
        models = {
            "BTC, p = 120": chain(),
            "SVM, p = 120": chain(classifier=tuned_svm()),
            'BTC, p = "auto"': SPCADTRFClassifier(),
            "Position only": NearestPixelClassifier(),
        }
        rows = (
            [name, *(self._oa(model, self._random_splits(3, f)) for f in fractions)]
            for name, model in models.items()
        )
        header = ["Classifier", *(f"{f:.0%}" for f in fractions)]
        self._print("OA by training fraction and classifier", header, rows)

    def scales(self) -> None:
        splits, stack = self._random_splits(10), DTRF().scales
        choices = {str(scale): [scale] for scale in stack} | {"All three": stack}
        rows = (
            [
                name,
                *map(percent, self._scores(chain().set_params(dtrf__scales=s), splits)),
            ]
            for name, s in choices.items()
        )
        self._print("single and stacked scales", ["Scales", *MEASURES], rows)

    def fusion(self) -> None:
        splits = self._random_splits(3)
        rows = (
            [name, *map(percent, self._scores(chain(step), splits))]
            for name, step in FUSIONS.items()
        )
        self._print("other fusions in place of PCA", ["Fusion", *MEASURES], rows)

    def _print(self, title: str, header: list[str], rows: Iterator[list]) -> None:
        print_table(f"{self.name}: {title}", header, rows)

    def _random_splits(self, n_splits: int, fraction: float | None = None) -> list:
        splitter = PerClassShuffleSplit(
            1 if self.quick else n_splits,
            train_size=fraction or self.fraction,
            random_state=0,
        )
        step = 10 if self.quick else 1
        return [(train, test[::step]) for train, test in splitter.split(self.X, self.y)]

    def _scores(self, model: Any, splits: list) -> list[np.ndarray]:
        scoring = accuracy_scorers()
        runs = cross_validate(model, self.X, self.y, cv=splits, scoring=scoring)
        return [runs[f"test_{name}"] for name in scoring]

    def _oa(self, model: Any, splits: list) -> str:
        return f"{100 * self._scores(model, splits)[0].mean():.1f}"

    def _seconds(self, model: Any) -> float:
        """Return the least time over runs on new scenes, of which nothing is cached."""
        [(train, test)] = self._random_splits(1)
        times = []
        for _ in range(1 if self.quick else 2):
            X, y = Scene(self.data.scene.cube).labelled(self.data.labels)
            start = time.perf_counter()
            clone(model).fit(X[train], y[train]).predict(X[test])
            times.append(time.perf_counter() - start)
        return min(times)


def main() -> None:
    tables = [name for name in vars(Study) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scenes",
        nargs="+",
        choices=SCENES,
        help="by default, salinas only if present",
    )
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables)
    parser.add_argument("--quick", action="store_true", help="a small, rough run")
    options = parser.parse_args()
    # ICA only rotates whitened components, so BTC's result needs no convergence.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    for name in options.scenes or SCENES:
        is_required = name != "salinas" or options.scenes is not None
        try:
            study = Study(name, is_required, options.quick)
        except FileNotFoundError:
            if is_required:
                raise
            print(f"\n{name}: not in the data folder. --scenes {name} downloads it.")
            continue
        for table in options.tables:
            getattr(study, table)()


if __name__ == "__main__":
    main()
