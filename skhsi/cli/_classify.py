"""``skhsi classify``."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from skhsi import Pixels
from skhsi.classification import AutoClassifier, NearestPixelClassifier
from skhsi.cli._files import (
    check_folds,
    open_scene,
    results,
    with_further,
)
from skhsi.cli._labels import open_labels, open_validation
from skhsi.cli._progress import begin
from skhsi.io import read_labels
from skhsi.metrics import (
    TooFewRegionsError,
    area_estimates,
    held_out_report,
    mapped_areas,
)
from skhsi.plot import classification_overview
from skhsi.utils import Array

MAPS = ("classes", "probabilities")


def run(arguments: Namespace) -> None:
    """Map with all the labels, and measure the accuracy on held-out regions."""
    check_folds(arguments)
    scene = open_scene(arguments)
    labels = open_labels(arguments, scene)
    X, y = scene.labelled(labels)
    names = {c: labels.class_names.get(c, f"class {c}") for c in np.unique(y).tolist()}
    if len(names) < 2:
        raise ValueError(
            f"Classifying needs two classes or more, but every label is {y[0]}. "
            "If 0 is a class too, pass --unlabelled with no value."
        )
    colors = {c: colour for c, colour in labels.colors.items() if c in names}
    sample = arguments.validation and open_validation(arguments, X, labels, names)
    model = AutoClassifier(random_state=arguments.seed)
    report = [
        f"Scene: {scene!r}",
        f"Model: AutoClassifier, fitted on {len(y):,} labels in {len(names)} classes",
        "",
    ]
    scenes = with_further(arguments, scene)
    inputs = [*arguments.labels, arguments.validation]
    with results(arguments, report, scenes, MAPS, [], inputs) as drafts:
        model.fit(X, y)
        begin("Measuring the accuracy")
        report += _accuracy(arguments, model, X, y, names)
        for prefix, each in scenes.items():
            path = drafts.stream(
                f"{prefix}classes", model, each, class_names=names, colors=colors
            )
            begin("Summarising")
            predicted = read_labels(path, unlabelled=0)
            areas, unit = mapped_areas(predicted, each)
            report += ["", f"Mapped area in {path.name}:", *_areas(areas, unit, names)]
            if each is scene:
                figure = classification_overview(
                    scene, X.to_image(y), predicted, names, predicted.colors
                )
                drafts.save_overview(figure)
            if each is scene and sample:
                points, truth, all_names = sample
                estimates = area_estimates(
                    truth, model.predict(points), areas, class_names=all_names
                )
                report += [
                    "",
                    f"True area ({unit}) and the map's accuracy (%), estimated from "
                    f"{len(points):,} validation pixels:",
                    str(estimates),
                ]
            if arguments.probabilities:
                drafts.stream(
                    f"{prefix}probabilities",
                    model,
                    each,
                    method="predict_proba",
                    band_names=list(names.values()),
                )


def _accuracy(
    arguments: Namespace,
    model: AutoClassifier,
    X: Pixels,
    y: Array,
    names: dict[int, str],
) -> list[str]:
    if not arguments.folds:
        return ["Accuracy was not measured."]
    options = {"n_splits": arguments.folds, "random_state": arguments.seed}
    try:
        ours = held_out_report(model, X, y, class_names=names, **options)
    except TooFewRegionsError as error:  # A handful of labels still gives a map.
        return [
            f"Accuracy could not be measured. {error}",
            f"Too few regions to test: {', '.join(names.values())}.",
        ]
    baseline = held_out_report(NearestPixelClassifier(), X, y, **options)
    return [
        "Accuracy (%) to expect on unlabelled ground, with whole regions held out:",
        ours.summary(),
        "",
        f"Copying the nearest training pixel's label gives OA {100 * baseline.oa:.2f}.",
    ]


def _areas(areas: dict[int, float], unit: str, names: dict[int, str]) -> Iterator[str]:
    width, total = max(map(len, ["Class", *names.values()])), sum(areas.values())
    decimals = 0 if unit == "pixels" else max(2, 4 - int(np.log10(total)))
    yield f"{'Class':<{width}}  {unit.capitalize():>12}  Share (%)"
    for label, name in names.items():
        area = areas.get(label, 0)
        yield f"{name:<{width}}  {area:12.{decimals}f}  {100 * area / total:9.2f}"
