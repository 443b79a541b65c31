"""The arguments of ``skhsi classify``."""

import re
from argparse import ArgumentParser
from pathlib import Path

from skhsi.cli._options.shared import (
    IMAGE_HELP,
    add_image,
    add_output,
    whole_number,
)


def add_classify(parser: ArgumentParser) -> None:
    add_image(parser, IMAGE_HELP)
    add_output(parser)
    add = parser.add_argument_group("labels").add_argument
    add(
        "--labels",
        type=Path,
        action="extend",
        nargs="+",
        required=True,
        metavar="FILE",
        help="a label raster or picture, its tiles, or points and polygons",
    )
    add("--field", metavar="NAME", help="the vectors' field that holds the class")
    add("--layer", metavar="NAME", help="the layer of a vector file that has several")
    add(
        "--unlabelled",
        type=_class_value,
        action="extend",
        nargs="*",
        metavar="VALUE",
        help="the values, names or #rrggbb colours that are no class; with none, 0 "
        "is a class too (default: 0, or an evident background of 255 or -1)",
    )
    add("--labels-variable", metavar="NAME", help="the labels' array in a .mat file")
    add(
        "--folds",
        type=whole_number(0),
        default=5,
        metavar="N",
        help="folds of whole regions for the accuracy report; 0 skips it (default: 5)",
    )
    add(
        "--probabilities", action="store_true", help="also map each class's probability"
    )
    add = parser.add_argument_group("validation").add_argument
    add(
        "--validation",
        type=Path,
        metavar="FILE",
        help="a probability sample of labelled points, read as --labels is, from "
        "which to estimate each class's true area",
    )
    add("--validation-field", metavar="NAME", help="its field, if that is not --field")
    add("--validation-layer", metavar="NAME", help="its layer, if it has several")


def _class_value(text: str) -> int | str:
    return int(text) if re.fullmatch(r"-?\d{1,18}", text) else text
