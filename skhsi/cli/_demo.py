"""``skhsi demo``."""

from argparse import Namespace
from pathlib import Path

from sklearn.utils import Bunch

from skhsi.classification import AutoClassifier, NearestPixelClassifier
from skhsi.cli._progress import begin
from skhsi.datasets import make_field_scene, make_mixed_scene
from skhsi.io import atomic_outputs
from skhsi.metrics import (
    abundance_rmse,
    accuracy_report,
    endmember_sad,
    match_endmembers,
)
from skhsi.model_selection import PerClassShuffleSplit
from skhsi.plot import demo_overview
from skhsi.unmixing import AutoUnmixer
from skhsi.utils import import_extra

N_ENDMEMBERS = 4
LABELS_PER_CLASS = 10
SIGNATURE = "skhsi demo"


def run(arguments: Namespace) -> None:
    """Unmix and classify simulated scenes, print the scores and save a picture."""
    import_extra("matplotlib", "plot")
    path = arguments.output
    if path.suffix.lower() != ".png":
        raise ValueError(f"The picture's name must end in .png; got {path}.")
    overwrite = arguments.overwrite or _is_earlier_demo(path)
    begin("Running the demo")
    with atomic_outputs([path], overwrite=overwrite) as (draft,):
        figure = demo_overview(_unmix(arguments.seed), _classify(arguments.seed))
        figure.savefig(draft, metadata={"Software": SIGNATURE})
    print(f"Saved {path}")


def _is_earlier_demo(path: Path) -> bool:
    """Return whether the demo drew a file, so that running it again loses nothing."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f"tEXtSoftware\0{SIGNATURE}".encode() in file.read(256)


def _unmix(seed: int) -> Bunch:
    data = make_mixed_scene(N_ENDMEMBERS, max_abundance=1, random_state=seed)
    print(
        f"Unmixing {N_ENDMEMBERS} materials in a simulated {data.scene!r}", flush=True
    )
    pixels = data.scene.pixels()
    model = AutoUnmixer(N_ENDMEMBERS, random_state=seed).fit(pixels)
    order = match_endmembers(data.endmembers, model.endmembers_)
    data.found_endmembers = model.endmembers_[order]
    data.found_abundances = pixels.to_image(model.abundances_[:, order])
    angle = endmember_sad(data.endmembers, data.found_endmembers)
    error = abundance_rmse(data.abundances, data.found_abundances)
    print(f"  AutoUnmixer: mean SAD {angle:.4f} rad, abundance RMSE {error:.4f}")
    return data


def _classify(seed: int) -> Bunch:
    data = make_field_scene(random_state=seed)
    task = f"from {LABELS_PER_CLASS} labels a class"
    print(f"Classifying, {task}, a simulated {data.scene!r}", flush=True)
    X, y = data.scene.labelled(data.labels)
    splitter = PerClassShuffleSplit(1, train_size=LABELS_PER_CLASS, random_state=seed)
    train, test = next(splitter.split(X, y))
    model = AutoClassifier(random_state=seed)
    for each in model, NearestPixelClassifier():
        scores = accuracy_report(y[test], each.fit(X[train], y[train]).predict(X[test]))
        print(
            f"  {type(each).__name__}: OA {scores.oa:.1%}, AA {scores.aa:.1%}, "
            f"kappa {scores.kappa:.3f}"
        )
    pixels = data.scene.pixels()
    data.training = X[train].to_image(y[train])
    data.predicted = pixels.to_image(model.predict(pixels))
    return data
