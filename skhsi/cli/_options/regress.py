"""The arguments of ``skhsi regress``."""

from argparse import ArgumentParser
from pathlib import Path

from skhsi.cli._options.shared import IMAGE_HELP, add_image, add_output, whole_number


def add_regress(parser: ArgumentParser) -> None:
    add_image(parser, IMAGE_HELP)
    add_output(parser)
    add = parser.add_argument_group("field plots").add_argument
    add(
        "--samples",
        type=Path,
        action="extend",
        nargs="+",
        required=True,
        metavar="FILE",
        help="points or polygons, or a CSV file with lon and lat",
    )
    add("--field", metavar="NAME", help="the field that holds the measured values")
    add("--layer", metavar="NAME", help="the layer of a vector file that has several")
    add(
        "--folds",
        type=whole_number(0),
        default=5,
        metavar="N",
        help="spatial folds for the report of errors; 0 skips it (default: 5)",
    )
