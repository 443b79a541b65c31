"""``skhsi regress``."""

import csv
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from skhsi import Pixels, Scene
from skhsi.cli._files import (
    Drafts,
    check_folds,
    open_scene,
    results,
    with_further,
)
from skhsi.cli._progress import begin
from skhsi.cli._recording import preview_step
from skhsi.io import read_samples, write_map
from skhsi.metrics import RegressionReport, TooFewRegionsError, regression_report
from skhsi.plot import regression_overview
from skhsi.regression import AutoRegressor
from skhsi.utils import Array

MAPS, TABLE = ("prediction", "deviation", "unlike"), "plots.csv"
N_WORST = 3
MASK_NAMES = {0: "like a plot", 1: "unlike any plot"}


def run(arguments: Namespace) -> None:
    """Map with all the plots, and measure the errors on held-out regions."""
    check_folds(arguments)
    scene, name = open_scene(arguments), arguments.field or "value"
    X, y, ids = _open_samples(arguments, scene)
    firsts = np.unique(ids, return_index=True)[1]
    model = AutoRegressor(random_state=arguments.seed)
    report = [
        f"Scene: {scene!r}",
        f"Model: AutoRegressor, fitted on {len(firsts):,} plots ({len(y):,} pixels), "
        f"where {name} is {y.min():.4g} to {y.max():.4g}",
        "",
    ]
    scenes = with_further(arguments, scene)
    with results(arguments, report, scenes, MAPS, [TABLE], arguments.samples) as drafts:
        model.fit(X, y)
        begin("Measuring the errors")
        held_out, lines = _errors(arguments, model, X, y, ids)
        report += lines
        if held_out:
            _write_table(drafts.folder / TABLE, held_out, ids)
        for prefix, each in scenes.items():
            assessed = _write_maps(drafts, prefix, model, each, name)
            begin("Summarising")
            report += ["", *_summary(drafts.map_path(prefix + MAPS[0]), assessed)]
            if each is scene:
                step = preview_step(scene)
                preview = assessed[::step, ::step]
                figure = regression_overview(X[firsts], preview, held_out, name)
                drafts.save_overview(figure)


def _open_samples(arguments: Namespace, scene: Scene) -> tuple[Pixels, Array, Array]:
    """Return the plots' pixels, their values as numbers, and their features' ids."""
    paths = arguments.samples
    X, stored, ids = read_samples(
        paths if len(paths) > 1 else paths[0],
        scene,
        arguments.field,
        layer=arguments.layer,
    )
    try:
        y = np.array(stored.tolist(), float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The field must hold numbers, written with a decimal point: {error}. For "
            "classes, use skhsi classify."
        ) from None
    if y.min() == y.max():
        raise ValueError(
            f"Every plot on the image has the value {y[0]:g}, so there is nothing to "
            "learn. Is that the right --field?"
        )
    return X, y, ids


def _errors(
    arguments: Namespace, model: AutoRegressor, X: Pixels, y: Array, ids: Array
) -> tuple[RegressionReport | None, list[str]]:
    if not arguments.folds:
        return None, ["The errors were not measured."]
    options = {"n_splits": arguments.folds, "random_state": arguments.seed}
    try:
        held_out = regression_report(model, X, y, groups=ids, **options)
    except TooFewRegionsError as error:  # A handful of plots still gives a map.
        return None, [f"The errors could not be measured. {error}"]
    lines = ["Errors to expect on new ground, from spatial folds:", str(held_out)]
    worst = np.argsort(-np.abs(held_out.errors))[:N_WORST]
    columns = ids[held_out.rows], held_out.measured, held_out.predicted
    named = zip(*(column[worst] for column in columns), strict=True)
    lines.append(
        "The largest errors are at plots "
        + ", ".join(
            f"{id_} ({was:.4g}, predicted {got:.4g})" for id_, was, got in named
        )
        + "."
    )
    if held_out.rmse_interval[1] >= held_out.baseline_rmse:
        lines.append("The map is not shown to be better than the plots' mean.")
    return held_out, lines


def _write_table(path: Path, held_out: RegressionReport, ids: Array) -> None:
    numbers = held_out.measured, held_out.predicted, held_out.deviations
    columns = ids[held_out.rows], *(np.char.mod("%.7g", each) for each in numbers)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "measured", "predicted", "deviation", "fold"])
        writer.writerows(zip(*columns, held_out.folds + 1, strict=True))


def _write_maps(
    drafts: Drafts, prefix: str, model: AutoRegressor, scene: Scene, name: str
) -> Array:
    """Write the three maps from one pass, and return the image of ``model.assess``."""
    assessed = np.full((*scene.shape[:2], 3), np.nan, np.float32)

    def predict(pixels: Pixels) -> Array:
        columns = model.assess(pixels).astype(np.float32, copy=False)
        assessed.reshape(-1, 3)[pixels.flat_index] = columns
        return columns[:, 0]

    prediction, deviation, unlike = (prefix + kind for kind in MAPS)
    # A bare function might read neighbours, and so would not be given whole strips.
    drafts.stream(
        prediction, SimpleNamespace(predict=predict), scene, band_names=[name]
    )
    names = [f"standard deviation of {name}"]
    write_map(drafts.map_path(deviation), assessed[..., 1], scene, band_names=names)
    mask = (assessed[..., 2] > 1).astype(np.uint8)
    write_map(drafts.map_path(unlike), mask, scene, class_names=MASK_NAMES)
    return assessed


def _summary(path: Path, assessed: Array) -> list[str]:
    values, deviations, novelty = assessed.transpose(2, 0, 1)
    is_like, n_unlike = novelty <= 1, np.count_nonzero(novelty > 1)
    total = n_unlike + np.count_nonzero(is_like)
    lines = [
        f"In {path.name}, {n_unlike:,} of {total:,} pixels ({n_unlike / total:.1%}) "
        "are unlike any plot. These errors do not hold for such pixels."
    ]
    if is_like.any():
        low, high = np.percentile(values[is_like], [5, 95])
        lines.append(
            f"The others have a mean of {values[is_like].mean(dtype=float):.4g}, and "
            f"nine in ten lie from {low:.4g} to {high:.4g}. Their median deviation is "
            f"{np.median(deviations[is_like]):.3g}."
        )
    return lines
