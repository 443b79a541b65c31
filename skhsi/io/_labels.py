"""Reading labels from rasters and GeoJSON."""

import re
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from skhsi.io._geojson import rasterize_geojson
from skhsi.io._label_map import LabelMap
from skhsi.io._raster import Raster, Request
from skhsi.io._readers import open_raster
from skhsi.scene import Scene, describe_grid, overlap
from skhsi.utils.arrays import Array
from skhsi.utils.fill import is_measured
from skhsi.utils.labels import whole_numbers

GEOJSON_SUFFIXES = (".geojson", ".json")
# How the usual names of class 0 begin: Unclassified, No data, Background and so on.
BLANK_CLASS = re.compile(r"(?i)$|un|no[ _-]?data|none$|back|mask|0$|class 0$")


def read_labels(
    path: str | PathLike[str] | Sequence[str | PathLike[str]],
    like: Scene | None = None,
    *,
    field: str | None = None,
    variable: str | None = None,
) -> LabelMap:
    """Read a label raster, or burn the points and polygons of a GeoJSON file.

    Parameters
    ----------
    path : path-like, or a list of them
        A single-band image in a format of :func:`read_scene`, a ``.geojson`` file,
        or a list of georeferenced label tiles on the grid of ``like``.
    like : Scene, optional
        The scene that is labelled. A raster on another grid is refused. GeoJSON
        needs it, and is reprojected to it. A polygon labels the pixels whose centres
        it holds; a pixel that two classes claim stays unlabelled.
    field : str, optional
        The GeoJSON property that holds the class. By default the only one, or the
        one with a name such as ``class`` or ``label``. Positive whole numbers are
        kept. Other classes are numbered from 1 in sorted order, and named.
    variable : str, optional
        Which array of a ``.mat`` file to read, if several fit.

    Returns
    -------
    LabelMap of shape (rows, cols)
        Integers for :meth:`~skhsi.Scene.labelled`, 0 where unlabelled or no-data,
        with the attributes ``class_names`` and ``colors``.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi.io import read_labels
    >>> path = getfixture("tmp_path") / "labels.npy"
    >>> np.save(path, [[1.0, np.nan], [0.0, 2.0]])
    >>> read_labels(path).tolist()
    [[1, 0], [0, 2]]
    """
    if not isinstance(path, str | PathLike):
        return _read_tiles([Path(tile) for tile in path], like)
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix in (".shp", ".gpkg", ".kml"):
        raise ValueError(f"Cannot read {path}: export the layer as GeoJSON first.")
    if suffix in GEOJSON_SUFFIXES:
        labels = rasterize_geojson(path, like, field)
    else:
        raster = open_raster(path, Request(variable, ndim=2))
        labels = _labels_of(raster)
        if like is None or not _lies_on_map_grid(raster, like):
            return labels
    assert like is not None
    return _on_stored_pixels(labels, like)


def _labels_of(raster: Raster) -> LabelMap:
    storage, path = raster.storage, raster.files[0]
    if storage.shape[2] != 1:
        raise ValueError(
            f"{path} has {storage.shape[2]} bands; a label raster has one."
        )
    window = slice(0, storage.shape[0]), slice(0, storage.shape[1])
    raw = storage.load(*window)[..., 0]
    known = is_measured(raw, raster.nodata) & storage.load_mask(*window)
    try:
        labels = whole_numbers(np.where(known, raw, 0))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    _warn_if_zero_is_a_class(raster, known, known & (raw == 0))
    names = {v: name for v, name in raster.class_names.items() if v and name}
    # A palette has an entry for every possible value, used or not.
    classes = (set(np.unique(labels).tolist()) | set(names)) - {0}
    colors = {value: rgb for value, rgb in raster.colors.items() if value in classes}
    return LabelMap(np.ascontiguousarray(labels), names, colors)


def _warn_if_zero_is_a_class(raster: Raster, known: Array, zeros: Array) -> None:
    """Speak up if the file names class 0, or marks its blanks in another way."""
    name = raster.class_names.get(0, "")
    is_named = not BLANK_CLASS.match(name)
    has_own_blank = raster.nodata is not None and not known.all() and not name
    if zeros.any() and (is_named or has_own_blank):
        hint = f"calls 0 {name!r}" if is_named else "has another no-data value"
        warnings.warn(
            f"{zeros.sum():,} pixels of {raster.files[0]} hold 0, which means "
            f"unlabelled, although the file {hint}. If 0 is a class, renumber it.",
            stacklevel=2,
        )


def _lies_on_map_grid(raster: Raster, scene: Scene) -> bool:
    """Check a raster's grid. One with no georeferencing must match the pixels."""
    shape, place, grid = (
        raster.storage.shape[:2],
        raster.georeference,
        scene.georeference,
    )
    if place is None or grid is None:
        if shape == scene.shape[:2]:
            return False
    elif shape == grid.grid_shape(scene.shape) and grid.locate(place, shape) == (0, 0):
        return True
    raise _other_grid(raster, scene)


def _read_tiles(paths: list[Path], like: Scene | None) -> LabelMap:
    if like is None or like.georeference is None:
        raise ValueError("Label tiles need like=, a georeferenced scene.")
    grid = like.georeference
    n_rows, n_cols = grid.grid_shape(like.shape)
    labels = LabelMap(np.zeros((n_rows, n_cols), np.int64), {}, {})
    for path in reversed(paths):
        if path.suffix.lower() in GEOJSON_SUFFIXES:
            raise ValueError(
                f"Several label files must be raster tiles, but {path} is GeoJSON. "
                "Merge the layers into one file."
            )
        raster = open_raster(path, Request(ndim=2))
        tile = _labels_of(raster)
        place = raster.georeference
        start = grid.locate(place, tile.shape) if place else None
        if start is None:
            raise _other_grid(raster, like)
        here, there = overlap((slice(0, n_rows), slice(0, n_cols)), start, tile.shape)
        np.copyto(labels[here], tile[there], where=tile[there] != 0)
        for value, name in tile.class_names.items():
            if labels.class_names.setdefault(value, name) != name:
                raise ValueError(
                    f"Class {value} is {name!r} in {path}, but "
                    f"{labels.class_names[value]!r} in another tile."
                )
        labels.colors |= tile.colors
    return _on_stored_pixels(labels, like)


def _on_stored_pixels(labels: LabelMap, scene: Scene) -> LabelMap:
    """Take labels from the map grid back through a scene's lookup table, if any."""
    lookup = scene.georeference.lookup if scene.georeference else None
    if lookup is None:
        return labels
    stored: Array = np.zeros(scene.shape[:2], np.int64)
    used = (lookup >= 0) & (labels != 0)
    pixels, claims = lookup[used], np.asarray(labels)[used]
    stored.flat[pixels] = claims
    stored.flat[pixels[stored.flat[pixels] != claims]] = 0
    return LabelMap(stored, labels.class_names, labels.colors)


def _other_grid(raster: Raster, scene: Scene) -> ValueError:
    return ValueError(
        f"{raster.files[0]} is on another grid than the scene. Labels: "
        f"{describe_grid(raster.storage.shape, raster.georeference)}. Scene: "
        f"{describe_grid(scene.shape, scene.georeference)}. Resample the labels to the "
        "scene by nearest neighbour."
    )
