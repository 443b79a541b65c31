"""Accuracy on ground with no labels, and how well it is foretold.

Run ``python benchmarks/accuracy_new_ground.py [accuracy confidence more]`` with
SKHSI_DATA set. It prints those tables of docs/results/classification.md.
"""

import sys

import numpy as np
from _protocols import halves, whole_fields
from accuracy_classification import (
    BASELINES,
    potsdam,
    print_header,
    print_row,
    truth_scene,
)

from skhsi.classification import AutoClassifier, EPFClassifier, SPCADTRFClassifier
from skhsi.datasets import (
    fetch_indian_pines,
    fetch_jasper_ridge,
    fetch_salinas_a,
    make_field_scene,
)
from skhsi.metrics import TooFewRegionsError, accuracy_report, held_out_report

MODELS = {
    "`AutoClassifier`": AutoClassifier(),
    "`SPCADTRFClassifier`": SPCADTRFClassifier(),
    "`EPFClassifier`": EPFClassifier(),
    **BASELINES,
}
MAX_TEST = 10_000


def problems():
    """Yield a name, pixels, labels and splits."""
    pines, salinas = fetch_indian_pines(download=False), fetch_salinas_a(download=False)
    jasper = fetch_jasper_ridge(download=False)
    simulated = make_field_scene(8, variability=0.8, random_state=0)
    houston, both = truth_scene("houston18_crop"), (whole_fields, halves)
    for name, scene, labels, protocols in (
        ("Indian Pines", pines.scene, pines.labels, both),
        ("Houston", *houston, both[::-1]),
        ("Potsdam", *potsdam(), [halves]),
        ("Berlin", *truth_scene("berlin_enmap"), both),
        ("Salinas, 3 components", *truth_scene("salinas_pca3"), both),
        ("Salinas-A", salinas.scene, salinas.labels, [halves]),
        ("Jasper Ridge", jasper.scene, jasper.abundances.argmax(axis=2) + 1, [halves]),
        ("Simulated fields", simulated.scene, simulated.labels, [whole_fields]),
    ):
        X, y = scene.labelled(labels)
        for protocol in protocols:
            splits = [(a, b[:: -(-len(b) // MAX_TEST)]) for a, b in protocol(X, y)]
            yield f"{name}, {protocol.__name__.replace('_', ' ')}", X, y, splits


def oa_and_aa(model, X, y, splits):
    reports = [
        accuracy_report(y[test], model.fit(X[train], y[train]).predict(X[test]))
        for train, test in splits
    ]
    oa, aa = 100 * np.mean([(report.oa, report.aa) for report in reports], axis=0)
    return f"{oa:.1f} / {aa:.1f}"


def accuracy():
    print_header("OA / AA", *MODELS)
    for name, *problem in problems():
        print_row(name, *(oa_and_aa(model, *problem) for model in MODELS.values()))


def confidence():
    print_header(
        "`AutoClassifier`",
        "Overconfidence",
        "Reported less real OA",
        "Interval's mean width",
        "It holds the real OA",
    )
    for name, X, y, splits in problems():
        excess, reported = [], []
        for train, test in splits:
            model = AutoClassifier().fit(X[train], y[train])
            probabilities = model.predict_proba(X[test])
            oa = np.mean(model.classes_[probabilities.argmax(axis=1)] == y[test])
            excess.append(probabilities.max(axis=1).mean() - oa)
            try:
                report = held_out_report(model, X[train], y[train])
            except TooFewRegionsError:
                continue
            low, high = report.oa_interval
            reported.append([report.oa - oa, high - low, low <= oa <= high])
        cells = ["too few regions", "", ""]
        if reported:
            gap, width, covered = np.mean(reported, axis=0)
            count = f"{round(covered * len(reported))} of {len(reported)}"
            cells = [f"{100 * gap:+.1f}", f"{100 * width:.0f}", count]
        print_row(name, f"{100 * np.mean(excess):+.1f}", *cells)


def more():
    """Train on only some of each class's labels, from the same ground."""
    counts, random = (10, 30, 100, 300, None), np.random.default_rng(0)
    print_header("OA / AA, by labels a class", *(str(n or "All") for n in counts))
    for (name, X, y, splits), _ in zip(problems(), range(5), strict=False):
        shuffled = [(random.permutation(train), test) for train, test in splits]
        cells = []
        for count in counts:
            fewer = [
                (np.sort(np.hstack([a[y[a] == c][:count] for c in np.unique(y)])), b)
                for a, b in shuffled
            ]
            cells.append(oa_and_aa(AutoClassifier(), X, y, fewer))
        print_row(name, *cells)


PARTS = {"accuracy": accuracy, "confidence": confidence, "more": more}


def main(names=()):
    for name in names or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
