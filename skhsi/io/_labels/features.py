"""Points, lines and polygons, from a vector file or a GeoDataFrame."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._labels.claims import Claims, has_value
from skhsi.io._problems import warn
from skhsi.io._recognition import Probe, Reader
from skhsi.io._vectors import (
    SHAPEFILE,
    X_NAMES,
    Y_NAMES,
    Layer,
    is_geopackage,
    is_json,
    layer_names,
    read_layer,
)
from skhsi.scene import Georeference, Scene, describe_grid
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

Fields = str | Sequence[str] | None

CLASS_FIELDS = ("class", "label", "classname", "classid", "category")
# Formats with no sure signature, and the parts of a shapefile.
SUFFIXES = (".csv", ".tsv", ".dbf", ".shx", ".gdb", ".tab", ".mif", ".dxf", ".geojson")
_IDENTIFIER = re.compile(r"(?i)(ogc_|object|[fgo])?id|index|cat|shape_\w+")
_KML_SETTINGS = ("tessellate", "extrude", "visibility")
# GDAL counts cells in 32 bits.
FARTHEST_CELL = 1e9


def _recognises(file: Probe) -> bool:
    if file.starts(b"PK"):  # A zipped shapefile begins with any one of its parts.
        return bool(re.search(rb"(?i)\.(shp|shx|dbf|prj|cpg|kml|gpkg)", file.head))
    return (
        file.starts(SHAPEFILE, b"fgb")
        or is_geopackage(file)
        or is_json(file)
        or bool(re.search(rb"<(kml|gpx|\w+:FeatureCollection)\b", file.head))
        or (file.path.suffix.lower() in SUFFIXES and file.path.exists())
    )


def _read(path: Path, like: Scene | None, layer: str | None, **options: Any) -> Claims:
    layers = layer_names(path)
    if layer is None and len(layers) == 1:
        layer = layers[0]
    if layer is None or layer not in layers:
        raise ValueError(f"{path}: choose one of its layers with layer=: {layers}.")
    return claims_of(read_layer(path, layer), like, **options)


def layer_of(frame: Any) -> Layer:
    """Return a GeoDataFrame's features. Their ids are its index, if that is unique."""
    fields = {
        str(name): _plain_column(column)
        for name, column in frame.items()
        if name != frame.geometry.name
    }
    ids = frame.index.to_numpy() if frame.index.is_unique else np.arange(len(frame))
    crs = frame.crs and frame.crs.to_wkt()
    return Layer("The GeoDataFrame", frame.geometry.to_numpy(), crs, ids, fields)


def _plain_column(column: Any) -> Array:
    """Return pandas' nullable and categorical types as objects, with None for NA."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column)
    return np.asarray(column.astype(object).where(column.notna(), None))


def claims_of(
    layer: Layer, like: Scene | None, field: Fields, keep_small: bool = False
) -> Claims:
    """Find each feature's pixels. A polygon has those whose centres it holds.

    With ``keep_small``, one that holds no centre has the pixel in which it lies.
    """
    if like is None or like.georeference is None:
        raise ValueError(
            f"{layer.origin} can only label a georeferenced scene, given as like=."
        )
    if all(shape is None for shape in layer.shapes):
        raise ValueError(
            f"{layer.origin} holds no valid points, lines or polygons. A table needs "
            "columns lon and lat, or x and y, headed in its first line."
        )
    values, grid = _values(layer, field), like.georeference
    shape = grid.grid_shape(like.shape)
    features, pixels = _cells(_on_grid(layer, grid), shape, keep_small)
    if grid.lookup is not None:
        pixels = grid.lookup.flat[pixels]
        pairs = np.unique(np.c_[features, pixels][pixels >= 0], axis=0)
        features, pixels = pairs.T
    _warn_of_lost_features(layer, like, features, pixels)
    return Claims(layer.origin, like.shape[:2], layer.ids, values, features, pixels)


def _warn_of_lost_features(
    layer: Layer, like: Scene, features: Array, pixels: Array
) -> None:
    n_features, n_on_image = len(layer.ids), len(np.unique(features))
    if not n_on_image:
        raise ValueError(
            f"No feature of {layer.origin} covers a pixel of the scene "
            f"({describe_grid(like.shape, like.georeference)}). Is its CRS right?"
        )
    n_used = len(np.unique(features[like.mask.flat[pixels]]))
    if n_used < n_features:
        n_shapeless = sum(shape is None for shape in layer.shapes)
        n_off_image = n_features - n_on_image - n_shapeless
        reasons = {
            "no valid shape": n_shapeless,
            "off the image or between its centres": n_off_image,
            "on masked pixels": n_on_image - n_used,
        }
        listing = "; ".join(f"{reason}: {n}" for reason, n in reasons.items() if n)
        warn(
            f"{layer.origin}: {n_features - n_used} of {n_features} features have no "
            f"valid pixel ({listing})."
        )


def _values(layer: Layer, field: Fields) -> Array:
    """Return the field that is asked for, several as columns, or the evident one."""
    fields = layer.fields
    if field is not None and not isinstance(field, str):
        return np.column_stack([_values(layer, name) for name in field])
    if field is None:
        found = [n for n in fields if re.sub(r"[\W_]", "", n.lower()) in CLASS_FIELDS]
        found = found or [name for name in fields if _may_be_wanted(name, fields[name])]
    elif field in fields:
        found = [field]
    else:
        found = [name for name in fields if name.casefold() == field.casefold()]
    if len(found) != 1:
        unclear = " does not show which field is meant"
        problem = f" has no field {field!r}" if field else unclear
        raise ValueError(
            f"{layer.origin}{problem}. Name one with field=: {list(fields)}."
        )
    return fields[found[0]]


def _may_be_wanted(name: str, values: Array) -> bool:
    """Return whether a field holds more than ids, coordinates or KML's settings."""
    is_technical = name.lower() in (*_KML_SETTINGS, *X_NAMES, *Y_NAMES)
    if is_technical or not has_value(values).any():
        return False
    is_distinct = len(set(map(str, values))) == len(values)
    return not (is_distinct and _IDENTIFIER.fullmatch(name))


def _on_grid(layer: Layer, grid: Georeference) -> Array:
    """Return the shapes in columns and rows."""
    shapely, warp = import_extra("shapely", "io"), import_extra("rasterio.warp", "io")
    points = shapely.get_coordinates(layer.shapes)
    if layer.crs is None and grid.crs is not None:
        warn(f"{layer.origin} states no CRS, so it is taken to be in the scene's.")
    elif grid.crs is not None and len(points):
        try:
            crs = import_extra("rasterio.crs", "io").CRS.from_user_input(layer.crs)
            far = points[(abs(points) > [360, 90]).any(axis=1)]
            if crs.is_geographic and len(far):
                raise ValueError(f"{far[0].tolist()} is not a longitude and latitude")
            points = np.column_stack(warp.transform(crs, grid.crs, *points.T))
        except Exception as error:  # rasterio does not export GDAL's error types.
            raise ValueError(
                f"Cannot reproject {layer.origin}: {error}. Is its CRS right?"
            ) from error
    if not (abs(points) < 1e100).all():
        raise ValueError(f"{layer.origin} has a point that is not a pair of numbers.")
    cells = grid.to_cells(points).clip(-FARTHEST_CELL, FARTHEST_CELL)
    return np.asarray(shapely.set_coordinates(layer.shapes.copy(), cells))


def _cells(
    shapes: Array, size: tuple[int, int], keep_small: bool
) -> tuple[Array, Array]:
    """Return each pair of a feature's position and the flat index of a cell of it."""
    shapely, rasterio = import_extra("shapely", "io"), import_extra("rasterio", "io")
    rasterize = import_extra("rasterio.features", "io").rasterize
    bounds, limits = np.floor(shapely.bounds(shapes)), size[::-1]
    starts, stops = bounds[:, :2].clip(0, limits), (bounds[:, 2:] + 1).clip(0, limits)
    is_near = (starts < stops).all(axis=1)
    is_point = is_near & (shapely.get_type_id(shapes) == shapely.GeometryType.POINT)
    features, cells = [np.flatnonzero(is_point)], [starts[is_point].astype(int)]
    with rasterio.Env():
        for feature in np.flatnonzero(is_near & ~is_point):
            # Each is burnt alone, in its own window, since features may overlap.
            start, (width, height) = starts[feature], stops[feature] - starts[feature]
            window = rasterio.Affine.translation(*start)
            burnt = rasterize(
                [shapes[feature]],
                (int(height), int(width)),
                transform=window,
                dtype="uint8",
            )
            found = np.argwhere(burnt)[:, ::-1] + start
            if keep_small and not len(found):
                found = np.floor(shapely.get_coordinates(shapes[feature].centroid))
                found = found[((found >= 0) & (found < limits)).all(axis=1)]
            cells.append(found.astype(int))
            features.append(np.full(len(found), feature))
    pixels = [found[:, 1] * size[1] + found[:, 0] for found in cells]
    return np.concatenate(features), np.concatenate(pixels)


VECTOR = Reader(
    "vector files (shapefile, GeoPackage, GeoJSON, KML)", "labels", _recognises, _read
)
