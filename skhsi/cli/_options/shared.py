"""The arguments that several commands take."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from os.path import isfile
from pathlib import Path

MAP_SUFFIXES = {"geotiff": ".tif", "envi": ".img"}


IMAGE_HELP = "an image or a sensor's product; or several, as its bands or its tiles"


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
    add("--variable", metavar="NAME", help="the array to read, if a file has several")
    add(
        "--band-axis",
        type=int,
        choices=(0, 1, 2, -1),
        metavar="N",
        help="where a bare array has its bands: 0, 1 or 2",
    )
    add(
        "--wavelengths",
        type=_wavelengths,
        metavar="LIST",
        help="the centres of all the bands in nm, or a text file that lists them",
    )
    add(
        "--quality",
        type=_flag_list,
        default=True,
        metavar="LIST",
        help="a product's flags to mask by, such as cloud,snow, or none "
        "(default: its flags of clouds and faults)",
    )
    add(
        "--white",
        type=Path,
        metavar="FILE",
        help="a scan of a white panel, to turn a camera's counts into reflectance",
    )
    add("--dark", type=Path, metavar="FILE", help="a scan with the shutter closed")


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


def _flag_list(text: str) -> bool | list[str]:
    names = [name.strip() for name in text.split(",")]
    return False if text.lower() in ("none", "false") else names


def _wavelengths(text: str) -> list[float]:
    listed = Path(text).read_text("utf-8-sig", "replace") if isfile(text) else text
    try:
        return [float(item) for item in re.split(r"[\s,;]+", listed) if item]
    except ValueError as error:
        raise ArgumentTypeError(
            f"expected numbers, or a file of them: {error}"
        ) from None


def _band_list(text: str) -> list[int]:
    bands: set[int] = set()
    for part in text.replace(" ", "").split(","):
        match = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", part)
        run = match and range(int(match[1]), int(match[2] or match[1]) + 1)
        if not run:
            raise ArgumentTypeError(f"expected bands such as 0-3,107; got {part!r}")
        bands.update(run)
    return sorted(bands)


def add_select(add: Callable[..., object]) -> None:
    add(
        "--select",
        action="append",
        metavar="NAME",
        help="use only the spectra with this name, class or pattern; repeatable",
    )
