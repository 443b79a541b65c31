"""Labelled points and polygons."""

import json
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._label_map import LabelMap
from skhsi.scene import Georeference, Scene, describe_grid
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

_CLASS_FIELDS = ("class", "label", "classname", "classid", "category")
_DEFAULT_CRS = "OGC:CRS84"
# GDAL counts cells in 32 bits.
_FARTHEST_CELL = 1e9
# How many lists deep each kind of geometry holds its lists of points.
_DEPTHS = {"MultiPoint": 0, "LineString": 0, "MultiLineString": 1} | {
    "Polygon": 1,
    "MultiPolygon": 2,
}


def rasterize_geojson(path: Path, scene: Scene | None, field: str | None) -> LabelMap:
    """Burn each feature's class into the scene's map grid."""
    if scene is None or scene.georeference is None:
        raise ValueError(
            f"{path} can only label a georeferenced scene, given as like=."
        )
    rasterio = import_extra("rasterio.features", "io")
    grid = scene.georeference
    shape = grid.grid_shape(scene.shape)
    try:
        document = json.loads(path.read_bytes())
        features = [document] if document["type"] == "Feature" else document["features"]
        features = [feature for feature in features if feature["geometry"]]
        classes = _classes([feature["properties"] or {} for feature in features], field)
        values, names = _number_classes(set(classes) - {None})
        project = _projection(document, grid)
        shapes = sorted(
            (
                (geometry, values[name])
                for feature, name in zip(features, classes, strict=True)
                if name is not None
                for geometry in _in_cells(feature["geometry"], project)
            ),
            key=lambda pair: pair[1],
        )
    except (OverflowError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from error
    except (AttributeError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"{path} is not GeoJSON with features: {error!r}.") from error
    labels = np.zeros(shape, np.int32)
    if shapes:
        # The last shape wins, so the two orders differ just where classes overlap.
        highest, lowest = (
            rasterio.rasterize(ordered, shape, dtype="int32")
            for ordered in (shapes, shapes[::-1])
        )
        labels = np.where(highest == lowest, highest, 0)
    lost = [name for name, value in values.items() if value not in np.unique(labels)]
    if len(lost) == len(values):
        raise ValueError(
            f"No feature of {path} labels a pixel of the scene "
            f"({describe_grid(scene.shape, grid)}). Is its CRS right?"
        )
    if lost:
        warnings.warn(f"{path}: no pixel falls to the classes {lost}.", stacklevel=3)
    return LabelMap(labels.astype(np.int64), names, {})


def _classes(properties: list[dict[str, Any]], field: str | None) -> list[Any]:
    """Return each feature's class, or None."""
    fields = list(dict.fromkeys(key for table in properties for key in table))
    likely = [key for key in fields if key.lower().replace("_", "") in _CLASS_FIELDS]
    if field is None and len(likely or fields) == 1:
        field = (likely or fields)[0]
    if field not in fields:
        raise ValueError(
            f"name the property that holds the class with field=: {fields}."
        )
    classes = []
    for table in properties:
        name = table.get(field)
        if isinstance(name, str):
            name = int(name) if name.strip().isdecimal() else name.strip() or None
        elif isinstance(name, float) and name.is_integer():
            name = int(name)
        elif not isinstance(name, int | None):
            raise ValueError(f"a class is a name or a whole number; got {name!r}.")
        classes.append(name)
    return classes


def _number_classes(classes: set[Any]) -> tuple[dict[Any, int], dict[int, str]]:
    """Return each class's value in the map, and the names of renumbered ones."""
    if all(type(name) is int and 0 < name < 2**31 for name in classes):
        return {name: name for name in classes}, {}
    ordered = sorted(classes, key=lambda name: (isinstance(name, str), name))
    values = {name: value for value, name in enumerate(ordered, start=1)}
    return values, {value: str(name) for name, value in values.items()}


def _projection(document: Any, grid: Georeference) -> Callable[[Array], Array]:
    """Return the function from the file's coordinates to columns and rows."""
    stated = document.get("crs")
    if grid.crs is None:
        return grid.to_cells
    name = stated["properties"]["name"] if stated else _DEFAULT_CRS
    # GDAL would take any other text for a path or an address to fetch.
    code = re.search(r"(?i)(EPSG|ESRI|OGC)[:/][\d.]*[:/]?(?<=[:/])(\w+)$", name)
    if code is None:
        raise ValueError(f"the CRS {name!r} is not a code such as EPSG:32633.")
    crs = import_extra("rasterio.crs", "io").CRS.from_authority(
        code[1].upper(), code[2]
    )
    target, warp = grid.crs, import_extra("rasterio.warp", "io")

    def project(points: Array) -> Array:
        if crs.is_geographic and (np.abs(points) > [360, 90]).any():
            raise ValueError(
                f"{points[0].tolist()} is not a longitude and latitude. Export the "
                "layer in EPSG:4326, or with its 'crs' member."
            )
        try:
            return grid.to_cells(
                np.column_stack(warp.transform(crs, target, *points.T))
            )
        except Exception as error:  # rasterio does not export GDAL's error types.
            raise ValueError(f"cannot project {points[0].tolist()}: {error}") from error

    return project


def _in_cells(
    geometry: dict[str, Any], project: Callable[[Array], Array]
) -> Iterator[dict[str, Any]]:
    """Yield a geometry's parts, validated and in columns and rows."""
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for part in geometry["geometries"]:
            yield from _in_cells(part, project)
        return
    if not geometry["coordinates"]:
        return
    coordinates = geometry["coordinates"]
    if kind == "Point":
        kind, coordinates = "MultiPoint", [coordinates]
    fewest = 4 if "Polygon" in kind else 2 if "Line" in kind else 1

    def convert(nested: Any, depth: int) -> list[Any]:
        if depth and nested:
            return [convert(inner, depth - 1) for inner in nested]
        points = np.array([point[:2] for point in nested], float)
        if (
            points.shape[1:] != (2,)
            or len(points) < fewest
            or not np.isfinite(points).all()
        ):
            raise ValueError(f"a {kind} has too few points, or one is not two numbers.")
        return project(points).clip(-_FARTHEST_CELL, _FARTHEST_CELL).tolist()

    yield {"type": kind, "coordinates": convert(coordinates, _DEPTHS[kind])}
