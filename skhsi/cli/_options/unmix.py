"""The arguments of ``skhsi unmix``."""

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


def add_unmix(parser: ArgumentParser) -> None:
    add_image(parser, IMAGE_HELP)
    add_output(parser)
    source = parser.add_argument_group("endmembers").add_mutually_exclusive_group()
    source.add_argument(
        "-n",
        "--n-endmembers",
        type=whole_number(1),
        metavar="N",
        help="how many to find (default: estimated)",
    )
    source.add_argument(
        "--endmembers",
        type=Path,
        metavar="FILE",
        help="unmix with the spectra of this library instead of finding any",
    )
    add = parser.add_argument_group("spectral libraries").add_argument
    add(
        "--library",
        type=Path,
        metavar="FILE",
        help="name the endmembers found after their best matches in this library",
    )
    add(
        "--classes",
        nargs="?",
        const="",
        metavar="FIELD",
        help="map the cover of each class of --endmembers, as this field gives them "
        "(without FIELD: the library's own classes)",
    )
    add_select(add)
    add(
        "--match-range",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="match with --library between these wavelengths only, in nm",
    )
    add(
        "--remove-continuum",
        action="store_true",
        default=None,
        help="match with --library on absorption features",
    )
    add(
        "--constraint",
        choices=("full", "scaled", "nonnegative", "sum_to_one", "none"),
        metavar="NAME",
        help="on the abundances of --endmembers: %(choices)s (default: full)",
    )
    add(
        "--scale-spectra",
        type=float,
        metavar="FACTOR",
        help="multiply --endmembers by this, to bring them to the image's units",
    )
    add_table_options(parser)
