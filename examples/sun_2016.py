"""Rerun the experiment of Sun (2016): NMF with and without the RMSE selection.

Sun, "Remote sensing image classification method based on nonnegative matrix
factorization and root mean square error". Its text names no rank, classifier or
accuracy, so this uses rank 100 and an SVM, on 10% of each class of Indian Pines.
"""

import argparse
import warnings
from functools import partial

from _tables import percent, print_table
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skhsi.datasets import fetch_indian_pines
from skhsi.metrics import accuracy_report
from skhsi.model_selection import PerClassShuffleSplit
from skhsi.preprocessing import NMFRMSE, SceneTransformer


def features(seed: int) -> dict[str, object]:
    selecting = partial(NMFRMSE, random_state=seed)
    plain = NMF(10, random_state=seed)
    return {
        "Rank 100, the 10 least noisy (default)": selecting(),
        "Rank 100, the 10 of largest RMSE (literal)": selecting(criterion="reference"),
        "Rank 10, no selection": selecting(10, keep=1),
        "Rank 10, scikit-learn's NMF": SceneTransformer(plain, max_samples=4096),
        "Rank 100, no selection": selecting(keep=1),
        "The 200 bands": "passthrough",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a small, rough run")
    quick = parser.parse_args().quick
    # Plain NMF is run as most people run it: to its default 200 iterations.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    data = fetch_indian_pines()
    X, y = data.scene.labelled(data.labels)
    splits = list(PerClassShuffleSplit(1 if quick else 5, random_state=0).split(X, y))
    splits = [(train, test[:: 10 if quick else 1]) for train, test in splits]
    # The selection depends on the pixels that are sampled, so each split has a seed.
    scores: dict[str, list[list[float]]] = {}
    for seed, (train, test) in enumerate(splits):
        for name, step in features(seed).items():
            model = make_pipeline(step, StandardScaler(), SVC(C=100))
            report = accuracy_report(
                y[test], model.fit(X[train], y[train]).predict(X[test])
            )
            scores.setdefault(name, []).append([report.oa, report.aa, report.kappa])

    rows = (
        [name, *map(percent, zip(*runs, strict=True))] for name, runs in scores.items()
    )
    title = f"Indian Pines, 10% for training, {len(splits)} splits, in percent"
    print_table(title, ["Features", "OA", "AA", "Kappa"], rows)


if __name__ == "__main__":
    main()
