"""Rerun the experiment of Sun (2016): NMF with and without the RMSE selection.

Sun, "Remote sensing image classification method based on nonnegative matrix
factorization and root mean square error". Its text names no rank, classifier or
accuracy, so this uses rank 100 and an SVM, on 10% of each class of Indian Pines.
"""

import argparse
import warnings

from _tables import percent, print_table
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skhsi.datasets import fetch_indian_pines
from skhsi.metrics import accuracy_scorers
from skhsi.model_selection import PerClassShuffleSplit
from skhsi.preprocessing import NMFRMSE, SceneTransformer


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
    features = {
        "Rank 100, the 10 least noisy (default)": NMFRMSE(),
        "Rank 100, the 10 of largest RMSE (literal)": NMFRMSE(criterion="reference"),
        "Rank 10, no selection": NMFRMSE(10, keep=1),
        "Rank 10, scikit-learn's NMF": SceneTransformer(NMF(10), max_samples=4096),
        "Rank 100, no selection": NMFRMSE(keep=1),
        "The 200 bands": "passthrough",
    }

    def row(name: str) -> list[str]:
        model = make_pipeline(features[name], StandardScaler(), SVC(C=100))
        runs = cross_validate(model, X, y, cv=splits, scoring=accuracy_scorers())
        return [name, *(percent(runs[f"test_{key}"]) for key in accuracy_scorers())]

    title = f"Indian Pines, 10% for training, {len(splits)} splits, in percent"
    print_table(title, ["Features", "OA", "AA", "Kappa"], map(row, features))


if __name__ == "__main__":
    main()
