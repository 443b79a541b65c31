"""``skhsi detect``."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np

from skhsi import Pixels, Scene
from skhsi.cli._files import (
    open_known_spectra,
    open_scene,
    results,
    suggesting_scale,
    with_further,
)
from skhsi.cli._progress import begin
from skhsi.detection import ACE, CEM, RX, AutoDetector, MatchedFilter, find_objects
from skhsi.io import write_points
from skhsi.plot import detection_overview
from skhsi.utils import Array, import_extra

OBJECTS = "objects.gpkg"
TARGET_DETECTORS = {"mf": MatchedFilter, "ace": ACE, "cem": CEM}
# Anomalies shade into clutter, and take up much of the rate, so more are listed.
TARGET_RATE, ANOMALY_RATE = 0.001, 0.01
N_LISTED = 10


def run(arguments: Namespace) -> None:
    """Learn the image's background, stream it to the scores, and list the objects."""
    _check_combination(arguments)
    for module in "pyogrio", "shapely":
        import_extra(module, "io")
    scene, model = open_scene(arguments), _detector(arguments)
    scenes = with_further(arguments, scene)
    report = [f"Scene: {scene!r}"]
    others, inputs = [prefix + OBJECTS for prefix in scenes], [arguments.targets]
    with results(arguments, report, scenes, ["scores"], others, inputs) as drafts:
        with suggesting_scale(arguments):
            names = model.fit(scene.pixels()).get_feature_names_out().tolist()
        # The first image comes last, so that its results stay for the summary.
        for prefix, each in reversed(scenes.items()):
            recorder = _Recorder(model, each)
            drafts.stream(f"{prefix}scores", recorder, each, band_names=names)
            objects = find_objects(*recorder.detections(), model.threshold_, names)
            write_points(drafts.folder / f"{prefix}{OBJECTS}", objects, each)
        begin("Summarising")
        figure = detection_overview(scene, recorder.highest, objects)
        drafts.save_overview(figure)
        report += _summary(model, int(scene.mask.sum()), objects)


def _check_combination(arguments: Namespace) -> None:
    if arguments.targets and arguments.method == "rx":
        raise ValueError("--method rx looks for anomalies: leave out --targets.")
    if arguments.window and arguments.method != "rx":
        raise ValueError("--window needs --method rx.")
    for option, is_given in (
        (f"--method {arguments.method}", arguments.method in TARGET_DETECTORS),
        ("--select", arguments.select),
        ("--scale-spectra", arguments.scale_spectra is not None),
    ):
        if is_given and not arguments.targets:
            raise ValueError(f"{option} needs --targets.")


def _detector(arguments: Namespace) -> Any:
    targets, rate = None, arguments.false_alarm_rate
    if rate is None:
        rate = TARGET_RATE if arguments.targets else ANOMALY_RATE
    if arguments.targets:
        targets = open_known_spectra(arguments.targets, arguments)
    if arguments.method == "auto":
        return AutoDetector(targets, false_alarm_rate=rate, random_state=arguments.seed)
    if arguments.method == "rx":
        return RX(arguments.window, false_alarm_rate=rate)
    return TARGET_DETECTORS[arguments.method](targets, false_alarm_rate=rate)


class _Recorder:
    """Scores blocks of a scene, and keeps the ``highest`` score and the detections."""

    def __init__(self, detector: Any, scene: Scene) -> None:
        self._detector, self._scene = detector, scene
        self._found: list[tuple[Array, Array]] = []
        self.highest = np.full(scene.shape[:2], np.nan, np.float32)

    def transform(self, pixels: Pixels) -> Array:
        scores: Array = self._detector.transform(pixels)
        self.highest.reshape(-1)[pixels.flat_index] = scores.max(axis=1)
        is_found = (scores > self._detector.threshold_).any(axis=1)
        self._found.append((pixels.flat_index[is_found], scores[is_found]))
        return scores

    def detections(self) -> tuple[Pixels, Array]:
        """Return the pixels that pass some threshold, and their scores."""
        index, scores = map(np.concatenate, zip(*self._found, strict=True))
        # The first few pixels come twice, since they also serve as a trial.
        index, firsts = np.unique(index, return_index=True)
        return Pixels(self._scene, index), scores[firsts]


def _summary(model: Any, n_valid: int, objects: dict[str, Array]) -> Iterator[str]:
    names, rate = model.get_feature_names_out(), model.false_alarm_rate
    width = max(map(len, ["Target", *names]))
    yield f"Model: {type(model).__name__}, given {n_valid:,} valid pixels"
    if not np.all(used := getattr(model, "used_bands_", True)):
        yield f"The targets were compared in {np.sum(used)} of the bands."
    yield (
        f"At a false-alarm rate of {rate:g}, about {int(rate * n_valid):,} pixels pass "
        "each threshold even where there is nothing to find."
    )
    yield f"\nBand  {'Target':<{width}}  Threshold  Objects    Pixels"
    for band, (name, level) in enumerate(zip(names, model.threshold_, strict=True), 1):
        sizes = objects["n_pixels"][objects["target"] == name]
        counts = f"{len(sizes):7,}  {sizes.sum():8,}"
        yield f"{band:>4}  {name:<{width}}  {level:9.4g}  {counts}"
    yield f"\nRank  {'Target':<{width}}      Score   Pixels     Row  Column"
    best = (column[:N_LISTED] for column in objects.values())
    for rank, name, score, size, row, col in zip(*best, strict=True):
        yield f"{rank:>4}  {name:<{width}}  {score:9.4g}  {size:7,}  {row:6}  {col:6}"
