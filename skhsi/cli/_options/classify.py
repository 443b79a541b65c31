"""The arguments of ``skhsi classify``."""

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
        help="a label raster (0 is unlabelled), its tiles, or GeoJSON",
    )
    add("--field", metavar="NAME", help="the GeoJSON property that holds the class")
    add("--labels-variable", metavar="NAME", help="the labels' array in a .mat file")
    add(
        "--folds",
        type=whole_number(0),
        default=5,
        metavar="N",
        help="spatial folds for the accuracy report; 0 skips it (default: 5)",
    )
    add(
        "--probabilities", action="store_true", help="also map each class's probability"
    )
