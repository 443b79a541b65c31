"""Turning ``skhsi classify``'s arguments into labels."""

import warnings
from argparse import Namespace

import numpy as np

from skhsi import Pixels, Scene
from skhsi.io import LabelMap, read_labels
from skhsi.model_selection import RegionKFold
from skhsi.utils import Array

# Random points seldom lie together. More to a region than this are polygons.
MAX_POINTS_PER_REGION = 4


def open_labels(arguments: Namespace, scene: Scene) -> LabelMap:
    """Read a label file, or the tiles of one."""
    paths = arguments.labels
    return read_labels(
        paths if len(paths) > 1 else paths[0],
        like=scene,
        field=arguments.field,
        layer=arguments.layer,
        variable=arguments.labels_variable,
        unlabelled=arguments.unlabelled,
    )


def open_validation(
    arguments: Namespace, training: Pixels, labels: LabelMap, names: dict[int, str]
) -> tuple[Pixels, Array, dict[int, str]]:
    """Return the sample's pixels, its classes as the map numbers them, and all names.

    Each file numbers its own named classes, so they are matched by name.
    """
    path = arguments.validation
    field = arguments.validation_field or arguments.field
    own = {"labels": [path], "field": field, "layer": arguments.validation_layer}
    try:
        sample = open_labels(Namespace(**vars(arguments) | own), training.scene)
    except ValueError as error:
        error.add_note(
            "For --validation, see --validation-field and --validation-layer."
        )
        raise
    points, values = training.scene.labelled(sample)
    known = {_key(labels, label): label for label in names}
    if not any(map(str.isdigit, known)):  # Plain numbers then mean the map's values.
        known |= {str(label): label for label in names}
    distinct, positions = np.unique(values, return_inverse=True)
    others = [value for value in distinct.tolist() if _key(sample, value) not in known]
    other_names = [sample.class_names.get(v, f"class {v}") for v in others]
    if len(others) == len(distinct):
        raise ValueError(
            f"{path} has the classes {other_names}, and none of the labels' "
            f"{list(names.values())}."
        )
    added = dict(enumerate(other_names, start=max(names) + 1))
    known |= {_key(sample, v): label for v, label in zip(others, added, strict=True)}
    truth = np.array([known[_key(sample, v)] for v in distinct.tolist()])[positions]

    if added:
        _warn(
            f"{path} has {other_names}, which the labels lack and the map cannot get."
        )
    if 2 * np.isin(points.flat_index, training.flat_index).sum() > len(points):
        _warn(f"Most of {path} was trained on, so its estimates will be too good.")
    if len(points) > MAX_POINTS_PER_REGION * (
        RegionKFold().regions(points, truth).max() + 1
    ):
        _warn(
            f"The pixels of {path} lie in clumps. The estimates assume a probability "
            "sample of single pixels, so their intervals will be too narrow."
        )
    return points, truth, names | added


def _key(labels: LabelMap, value: int) -> str:
    name = labels.class_names.get(value, str(value))
    return " ".join(name.split()).casefold()


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)
