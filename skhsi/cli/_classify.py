"""``skhsi classify``."""

from argparse import Namespace

import numpy as np
from sklearn.model_selection import cross_val_predict

from skhsi import Pixels
from skhsi.classification import AutoClassifier, NearestPixelClassifier
from skhsi.cli._files import OVERVIEW, open_further, open_scene, results
from skhsi.io import read_labels
from skhsi.metrics import accuracy_report
from skhsi.model_selection import SpatialBlockKFold
from skhsi.plot import classification_overview
from skhsi.utils import Array


def run(arguments: Namespace) -> None:
    """Measure the accuracy on spatial folds, then map with all the labels."""
    if arguments.folds == 1:
        raise ValueError("--folds is at least 2, or 0 for no accuracy report.")
    scene = open_scene(arguments)
    tiles = arguments.labels
    labels = read_labels(
        tiles if len(tiles) > 1 else tiles[0],
        like=scene,
        field=arguments.field,
        variable=arguments.labels_variable,
    )
    X, y = scene.labelled(labels)
    names = {c: labels.class_names.get(c, f"class {c}") for c in np.unique(y).tolist()}
    if len(names) < 2:
        raise ValueError(
            f"Classifying needs two classes or more, but every label is {y[0]}. "
            "0 means unlabelled."
        )
    colors = {c: colour for c, colour in labels.colors.items() if c in names}
    model = AutoClassifier(random_state=arguments.seed)
    report = [
        f"Scene: {scene!r}",
        f"Model: AutoClassifier, fitted on {len(y):,} labels in {len(names)} classes",
        "",
    ]
    scenes = {"": scene, **open_further(arguments, scene)}
    maps = [prefix + name for prefix in scenes for name in ("classes", "probabilities")]
    inputs = [*(path for each in scenes.values() for path in each.files), *tiles]
    with results(arguments, report, maps, [], inputs) as drafts:
        model.fit(X, y)
        for prefix, each in scenes.items():
            drafts.stream(
                f"{prefix}classes", model, each, class_names=names, colors=colors
            )
            if arguments.probabilities:
                drafts.stream(
                    f"{prefix}probabilities",
                    model,
                    each,
                    method="predict_proba",
                    band_names=list(names.values()),
                )
        report += _accuracy(arguments, model, X, y, names)
        predicted = read_labels(drafts.map_path("classes"))
        figure = classification_overview(
            scene, X.to_image(y), predicted, names, predicted.colors
        )
        figure.savefig(drafts.folder / OVERVIEW)


def _accuracy(
    arguments: Namespace,
    model: AutoClassifier,
    X: Pixels,
    y: Array,
    names: dict[int, str],
) -> list[str]:
    if not arguments.folds:
        return ["Accuracy was not measured."]
    splitter = SpatialBlockKFold(arguments.folds, random_state=arguments.seed)
    try:
        splits = list(splitter.split(X, y))
    except ValueError:
        # A handful of labels still gives a map.
        return [
            "Accuracy could not be measured: the labels are too few, or too close "
            f"together, for {arguments.folds} spatially separate folds."
        ]
    ours, baseline = (
        accuracy_report(y, cross_val_predict(each, X, y, cv=splits), class_names=names)
        for each in (model, NearestPixelClassifier())
    )
    return [
        f"Accuracy (%) on {len(splits)} spatially separate folds:",
        str(ours),
        "",
        f"Copying the nearest training pixel's label gives OA {100 * baseline.oa:.2f}.",
    ]
