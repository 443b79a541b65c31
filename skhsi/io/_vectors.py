"""Opening vector files, through pyogrio."""

import mmap
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._problems import warn
from skhsi.io._recognition import Probe
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

SHAPEFILE = b"\0\0\x27\x0a"
# QGIS keeps its styles in a table of this name.
STYLES = "layer_styles"
_LINKED_CRS = re.compile(rb'(?is)"crs"\s*:\s*\{[^}]{0,999}"(href|url)"')
_GEOMETRY_KEY = re.compile(rb'"geometry"\s*:')
X_NAMES = ("lon", "long", "longitude", "lng", "x", "easting")
Y_NAMES = ("lat", "latitude", "y", "northing")
# What R, pandas, spreadsheets and databases write for a missing value.
_GAPS = ("NA", "NaN", "nan", "#N/A", "NULL", "None", "")
_CSV_OPTIONS = {
    "X_POSSIBLE_NAMES": ",".join(X_NAMES),
    "Y_POSSIBLE_NAMES": ",".join(Y_NAMES),
    "encoding": "UTF-8",
    "KEEP_GEOM_COLUMNS": "YES",
    "AUTODETECT_TYPE": "YES",
    "AUTODETECT_SIZE_LIMIT": "0",
}


@dataclass(frozen=True)
class Layer:
    """Features as columns. A shape or a value that is missing is None or NaN."""

    origin: object
    #: Shapely geometries.
    shapes: Array
    crs: str | None
    ids: Array
    fields: dict[str, Array]


def is_geopackage(file: Probe) -> bool:
    """Return whether a file is an SQLite database, as a GeoPackage is."""
    return file.starts(b"SQLite format 3\0")


def is_json(file: Probe) -> bool:
    """Return whether a file opens a JSON object, or a sequence of them."""
    return file.head.lstrip(b"\xef\xbb\xbf\x1e \t\r\n").startswith(b"{")


def layer_names(path: Path) -> list[str]:
    """Return the names of a file's layers: those with shapes, if there are any."""
    with _opening(path) as pyogrio:
        layers = dict(pyogrio.list_layers(path.absolute()).tolist())
    layers.pop(STYLES, None)
    return [name for name, kind in layers.items() if kind] or list(layers)


def read_layer(path: Path, layer: str, max_features: int | None = None) -> Layer:
    """Read a layer's features. In a CSV file, two columns may give points."""
    is_csv = path.suffix.lower() in (".csv", ".tsv")
    with _opening(path) as pyogrio:
        facts, ids, shapes, columns = pyogrio.raw.read(
            path.absolute(),
            layer=layer,
            force_2d=True,
            return_fids=True,
            datetime_as_string=True,
            max_features=max_features,
            **(_CSV_OPTIONS if is_csv else {}),
        )
    fields, crs = dict(zip(facts["fields"], columns, strict=True)), facts["crs"]
    if is_csv:
        fields = {name: _with_gaps(column) for name, column in fields.items()}
    if is_csv and {"lat", "latitude"} & set(map(str.lower, fields)):
        crs = crs or "EPSG:4326"
    # GDAL passes over a feature whose "type" is mistyped, and says nothing.
    is_whole_json = max_features is None and is_json(Probe(path))
    n_lost = _count(_GEOMETRY_KEY, path) - len(ids) if is_whole_json else 0
    if n_lost > 0 and "geometry" not in fields:
        warn(f"{path}: left out {n_lost} invalid features.")
    shapes = np.full(len(ids), None) if shapes is None else shapes
    shapes = import_extra("shapely", "io").from_wkb(shapes, on_invalid="fix")
    return Layer(path, shapes, crs, ids, fields)


def _with_gaps(column: Array) -> Array:
    """Return numbers among which a program wrote NA as numbers, with NaN."""
    if column.dtype.kind != "O":
        return column
    is_gap = np.array([str(cell).strip() in _GAPS for cell in column], bool)
    try:
        numbers = np.where(is_gap, "nan", column).astype(float)
    except (TypeError, ValueError):
        return column
    return numbers if is_gap.any() and not is_gap.all() else column


def _check_file(file: Probe) -> None:
    """Refuse what GDAL would read only in part, or would fetch from elsewhere."""
    path = file.path
    if file.starts(SHAPEFILE):  # Its header gives its length, in pairs of bytes.
        size, stated = path.stat().st_size, 2 * int.from_bytes(file.head[24:28])
        if size < stated:
            raise ValueError(
                f"{path} is truncated: it has {size:,} of {stated:,} bytes."
            )
    if is_json(file) and _count(_LINKED_CRS, path):
        raise ValueError(f"{path}: its CRS is a link, not a code such as EPSG:4326.")


def _count(pattern: re.Pattern[bytes], path: Path) -> int:
    with (
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
    ):
        return len(pattern.findall(text))


@contextmanager
def _opening(path: Path) -> Iterator[Any]:
    """Yield pyogrio, and turn what GDAL says of a damaged file into one error."""
    pyogrio = import_extra("pyogrio", "io")
    _check_file(Probe(path))
    errors = pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError
    try:
        with warnings.catch_warnings(record=True, action="always") as remarks:
            yield pyogrio
    except (*errors, OverflowError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise ValueError(
            f"{path} is truncated, damaged or incomplete: {reason}"
        ) from None
    for remark in dict.fromkeys(str(remark.message) for remark in remarks):
        warn(f"{path}: {remark}")
