"""The commands' arguments."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from skhsi import __version__
from skhsi.cli._options.classify import add_classify
from skhsi.cli._options.detect import add_detect
from skhsi.cli._options.regress import add_regress
from skhsi.cli._options.shared import IMAGE_HELP, add_image, add_run_options
from skhsi.cli._options.tables import add_table_options
from skhsi.cli._options.unmix import add_unmix


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"skhsi: error: {message} (see {self.prog} --help)\n")


def parse(words: Sequence[str]) -> Namespace:
    """Return the arguments of a command line."""
    joined: list[str] = []
    for word in words:
        # Standing alone, a fill value such as -3.4e38 would be taken for an option.
        if joined[-1:] == ["--nodata"] and not word.startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return build_parser().parse_args(joined)


def build_parser() -> ArgumentParser:
    """Return the parser of all the commands."""
    parser = _Parser(
        prog="skhsi",
        description="Map materials, classes, targets and quantities from spectra.",
    )
    parser.add_argument("--version", action="version", version=f"skhsi {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary, add_arguments in (
        ("info", "describe an image or a spectral library", _info),
        ("unmix", "find an image's materials and map their abundances", add_unmix),
        ("classify", "map an image's classes from a few labels", add_classify),
        ("regress", "map a quantity that was measured at field plots", add_regress),
        ("detect", "find and rank anomalies or known targets", add_detect),
        ("demo", "unmix and classify simulated scenes, and save a picture", _demo),
    ):
        description = f"{summary.capitalize()}."
        command = commands.add_parser(name, help=summary, description=description)
        add_arguments(command)
        command.add_argument(
            "--traceback", action="store_true", help="show where an error arose"
        )
    return parser


def _info(parser: ArgumentParser) -> None:
    add_image(parser, f"{IMAGE_HELP}; or an ENVI or CSV library")
    add_table_options(parser)


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("skhsi-demo.png"),
        metavar="FILE",
        help="the picture (default: %(default)s)",
    )
    add_run_options(parser.add_argument)
