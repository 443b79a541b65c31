"""ENVI's regions of interest, as its classic export to text lists them."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._labels.claims import Claims
from skhsi.io._recognition import Probe, Reader
from skhsi.scene import Scene
from skhsi.utils.arrays import Array

MAX_PIXELS = 2**31


def _recognises(file: Probe) -> bool:
    return bool(re.match(rb"(?s)\W*;.*ROI name:", file.head)) or (
        b"ENVI Output of ROIs" in file.head[:100]
    )


def _read(path: Path, like: Scene | None, **_: Any) -> Claims:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = "".join(line for line in file if line.lstrip().startswith(";"))
    names = [name.strip() for name in re.findall(r"ROI name:(.*)", header)]
    counts = [int(count) for count in re.findall(r"ROI npts: *(\d{1,10})", header)]
    cols, rows = _points(path, header).T
    if len(names) != len(counts) or sum(counts) != len(rows):
        raise ValueError(
            f"{path} lists {len(rows):,} points, but announces {sum(counts):,} in "
            f"{len(names)} regions. Is the file cut short?"
        )
    n_rows, n_cols = shape = _shape(path, header, like)
    if (outside := (rows < 1) | (rows > n_rows) | (cols < 1) | (cols > n_cols)).any():
        raise ValueError(
            f"{path}: the point at X {cols[outside][0]}, Y {rows[outside][0]} is "
            f"outside the {n_cols} columns and {n_rows} rows, which count from 1."
        )
    ids = np.arange(len(names))
    colors = re.findall(r"ROI rgb value: *\{ *(\d+), *(\d+), *(\d+)", header)
    palette = {
        name: (int(red), int(green), int(blue))
        for name, (red, green, blue) in zip(names, colors, strict=False)
        if len(colors) == len(names)
    }
    pixels = (rows - 1) * n_cols + cols - 1
    values = np.array(names, object)
    return Claims(path, shape, ids, values, ids.repeat(counts), pixels, palette)


def _points(path: Path, header: str) -> Array:
    """Return each point's X and Y. Coordinates and spectra may follow them."""
    heading = re.search(r"(?m)^\s*;\s*(ID\s+)?X\s+Y\b", header)
    if heading is None:
        raise ValueError(
            f"{path} has no columns X and Y. Export the regions with their point "
            "locations from ENVI Classic, or as a shapefile."
        )
    first = 1 if heading[1] else 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = (line.split(maxsplit=3) for line in file)
        cells = [
            line[first : first + 2] for line in lines if line and line[0][0] != ";"
        ]
    try:
        return np.array(cells, np.int64).reshape(len(cells), 2)
    except (OverflowError, ValueError):
        raise ValueError(
            f"{path} has a point that is cut short or not whole."
        ) from None


def _shape(path: Path, header: str, like: Scene | None) -> tuple[int, int]:
    stated = re.search(r"File Dimension: *(\d{1,10}) *x *(\d{1,10})", header)
    shape = stated and (int(stated[2]), int(stated[1]))
    if like is not None and shape not in (None, like.shape[:2]):
        raise ValueError(
            f"{path} is on another grid than the scene. Its rows and columns are "
            f"{shape}, and the scene's {like.shape[:2]}."
        )
    if like is not None:
        return like.shape[0], like.shape[1]
    if shape is None or shape[0] * shape[1] >= MAX_PIXELS:
        raise ValueError(f"{path} states no usable size. Pass its scene as like=.")
    return shape


ENVI_ROI = Reader("ENVI ROI text", "labels", _recognises, _read)
