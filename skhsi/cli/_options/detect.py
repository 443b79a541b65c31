"""The arguments of ``skhsi detect``."""

from argparse import ArgumentParser
from pathlib import Path

from skhsi.cli._options.shared import (
    IMAGE_HELP,
    add_image,
    add_output,
    add_select,
    whole_number,
)
from skhsi.cli._options.tables import add_table_options


def add_detect(parser: ArgumentParser) -> None:
    add_image(parser, IMAGE_HELP)
    add_output(parser)
    add = parser.add_argument_group("detection").add_argument
    add(
        "--targets",
        type=Path,
        metavar="LIBRARY",
        help="look for the spectra of this library (default: for anomalies)",
    )
    add_select(add)
    add(
        "--scale-spectra",
        type=float,
        metavar="FACTOR",
        help="multiply --targets by this, to bring them to the image's units",
    )
    add(
        "--method",
        choices=("auto", "rx", "mf", "ace", "cem"),
        default="auto",
        metavar="NAME",
        help="auto; rx for anomalies; or mf, ace or cem for --targets (default: auto)",
    )
    add(
        "--window",
        type=whole_number(1),
        nargs=2,
        metavar=("INNER", "OUTER"),
        help="give --method rx a local background, between squares of these odd sides",
    )
    add(
        "--false-alarm-rate",
        type=float,
        metavar="RATE",
        help="the share of the background's pixels that the objects may take up "
        "(default: 0.001 for targets, 0.01 for anomalies)",
    )
    add_table_options(parser)
