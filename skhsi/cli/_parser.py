"""The commands' arguments."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from skhsi import __version__

MAP_SUFFIXES = {"geotiff": ".tif", "envi": ".img"}
IMAGE_HELP = "an ENVI, GeoTIFF, MATLAB, .npy or EMIT image, or several tiles to mosaic"


class _Parser(ArgumentParser):
    def __init__(self, **options: object) -> None:
        super().__init__(**options)  # type: ignore[arg-type]
        # By default a fill value such as -3.4e38 would be taken for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"skhsi: error: {message} (see {self.prog} --help)\n")


def build_parser() -> ArgumentParser:
    """Return the parser of all the commands."""
    parser = _Parser(
        prog="skhsi", description="Unmix and classify hyperspectral images."
    )
    parser.add_argument("--version", action="version", version=f"skhsi {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary, add_arguments in (
        ("info", "describe an image or a spectral library", _info),
        ("unmix", "find an image's materials and map their abundances", _unmix),
        ("classify", "map an image's classes from a few labels", _classify),
        ("demo", "run both jobs on simulated scenes, and save a picture", _demo),
    ):
        description = f"{summary.capitalize()}."
        command = commands.add_parser(name, help=summary, description=description)
        add_arguments(command)
        command.add_argument(
            "--traceback", action="store_true", help="show where an error arose"
        )
    return parser


def _info(parser: ArgumentParser) -> None:
    _add_image(parser, f"{IMAGE_HELP}; or an ENVI or CSV library", nodata=None)
    _add_table_options(parser)


def _unmix(parser: ArgumentParser) -> None:
    _add_image(parser, IMAGE_HELP, nodata=0)
    _add_output(parser)
    source = parser.add_argument_group("endmembers").add_mutually_exclusive_group()
    source.add_argument(
        "-n",
        "--n-endmembers",
        type=_whole_number(1),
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
        "--select",
        action="append",
        metavar="NAME",
        help="use only the spectra with this name, class or pattern; repeatable",
    )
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
    _add_table_options(parser)


def _classify(parser: ArgumentParser) -> None:
    _add_image(parser, IMAGE_HELP, nodata=0)
    _add_output(parser)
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
        type=_whole_number(0),
        default=5,
        metavar="N",
        help="spatial folds for the accuracy report; 0 skips it (default: 5)",
    )
    add(
        "--probabilities", action="store_true", help="also map each class's probability"
    )


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("skhsi-demo.png"),
        metavar="FILE",
        help="the picture (default: %(default)s)",
    )
    _add_run_options(parser.add_argument)


def _add_image(parser: ArgumentParser, summary: str, nodata: float | None) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help=summary)
    add = parser.add_argument_group("reading the image").add_argument
    add(
        "--nodata",
        type=float,
        default=nodata,
        metavar="VALUE",
        help="a fill value besides the file's own"
        + ("" if nodata is None else " (default: pixels that are 0 in every band)"),
    )
    add(
        "--drop-bands",
        type=_band_list,
        metavar="LIST",
        help="bad bands, counted from 0, such as 0-3,107,152-165",
    )
    add("--variable", metavar="NAME", help="the array to read in a .mat or .nc file")


def _add_output(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="DIR",
        help="the folder for the results, which is made if need be",
    )
    add(
        "--format",
        choices=MAP_SUFFIXES,
        default="geotiff",
        help="of the maps (default: %(default)s)",
    )
    _add_run_options(add)


def _add_run_options(add: Callable[..., object]) -> None:
    add("--overwrite", action="store_true", help="replace earlier results")
    add(
        "--seed",
        type=_whole_number(0),
        default=0,
        metavar="N",
        help="seeds every random choice (default: 0)",
    )


def _add_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("a CSV library that is ambiguous").add_argument
    add("--spectra-in", choices=("rows", "columns"), help="how the table is laid out")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--encoding", default="utf-8", metavar="NAME", help="(default: %(default)s)")


def _whole_number(minimum: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not re.fullmatch(r"\d{1,10}", text) or not minimum <= int(text) < 2**32:
            raise ArgumentTypeError(
                f"expected a whole number from {minimum} and below 2^32; got {text!r}"
            )
        return int(text)

    return convert


def _band_list(text: str) -> list[int]:
    bands: set[int] = set()
    for part in text.replace(" ", "").split(","):
        match = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", part)
        run = match and range(int(match[1]), int(match[2] or match[1]) + 1)
        if not run:
            raise ArgumentTypeError(f"expected bands such as 0-3,107; got {part!r}")
        bands.update(run)
    return sorted(bands)
