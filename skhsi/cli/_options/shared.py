"""The arguments that several commands take."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

MAP_SUFFIXES = {"geotiff": ".tif", "envi": ".img"}


IMAGE_HELP = "an ENVI, GeoTIFF, MATLAB, .npy or EMIT image, or several tiles to mosaic"


def add_image(parser: ArgumentParser, summary: str) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help=summary)
    add = parser.add_argument_group("reading the image").add_argument
    add(
        "--nodata",
        type=float,
        metavar="VALUE",
        help="a fill value besides the file's own; nan keeps what looks like fill",
    )
    add(
        "--drop-bands",
        type=_band_list,
        metavar="LIST",
        help="bad bands, counted from 0, such as 0-3,107,152-165",
    )
    add("--variable", metavar="NAME", help="the array to read in a .mat or .nc file")


def add_output(parser: ArgumentParser) -> None:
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
        "--apply-to",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="also map these images with the same model, as NAME_MAP",
    )
    add(
        "--format",
        choices=MAP_SUFFIXES,
        default="geotiff",
        help="of the maps (default: %(default)s)",
    )
    add_run_options(add)


def add_run_options(add: Callable[..., object]) -> None:
    add("--overwrite", action="store_true", help="replace earlier results")
    add(
        "--seed",
        type=whole_number(0),
        default=0,
        metavar="N",
        help="seeds every random choice (default: 0)",
    )


def whole_number(minimum: int) -> Callable[[str], int]:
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
