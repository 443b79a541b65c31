"""Writing a table of pixels as points on the ground."""

import warnings
from collections.abc import Mapping
from io import BytesIO
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import distance_transform_edt

from skhsi.io._writing.atomic import atomic_outputs
from skhsi.scene import Georeference, Scene, Swath
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra


def write_points(
    path: str | PathLike[str],
    table: Mapping[str, ArrayLike],
    like: Scene,
    *,
    overwrite: bool = False,
) -> Path:
    """Write a GeoPackage with a point at the centre of each of some pixels.

    The file appears whole or not at all.

    Parameters
    ----------
    path : path-like
        It ends in ``.gpkg``.
    table : dict of array-like of shape (n_points,), or DataFrame
        The points' fields, among which ``row`` and ``col`` give their pixels.
    like : Scene
        It gives the coordinates. If it has no georeferencing they are GDAL's, in which
        x counts columns and y counts rows, from the image's corner.
    overwrite : bool, default=False
        Whether to replace an existing file. The scene's own are never replaced.

    Returns
    -------
    Path

    See Also
    --------
    skhsi.detection.find_objects : Gives such a table.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "finds.gpkg"
    >>> grid = {"crs": "EPSG:32633", "transform": (30, 0, 4e5, 0, -30, 58e5)}
    >>> scene = Scene(np.ones((2, 2, 5)), **grid)
    >>> write_points(path, {"row": [1], "col": [0], "kind": ["boat"]}, scene).name
    'finds.gpkg'
    """
    path, fields = Path(path), {name: np.asarray(table[name]) for name in table}
    if path.suffix.lower() != ".gpkg":
        raise ValueError(f"Points are written as a GeoPackage: end {path} in .gpkg.")
    if not {"row", "col"} <= set(fields):
        raise ValueError(f"The table needs a row and a col; it has {list(fields)}.")
    if len(like.source.images) > 1:
        raise ValueError("Write each image's points apart, with its own scene as like.")
    cells = np.column_stack([fields["row"], fields["col"]]).astype(np.intp)
    if ((cells < 0) | (cells >= like.shape[:2])).any():
        raise ValueError(f"A row or a col of the table lies outside {like!r}.")
    pyogrio, shapely = import_extra("pyogrio", "io"), import_extra("shapely", "io")
    place, content = like.georeference, BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.raw.write(
            content,
            shapely.to_wkb(shapely.points(_centres(cells, place, like.shape[:2]))),
            [v.astype(object) if v.dtype.kind == "U" else v for v in fields.values()],
            list(fields),
            layer="points",
            driver="GPKG",
            geometry_type="Point",
            crs=place and place.crs_text,
        )
    with atomic_outputs([path], overwrite=overwrite, inputs=like.files) as (draft,):
        draft.write_bytes(content.getvalue())
    return path


def _centres(cells: Array, place: Georeference | None, shape: tuple[int, ...]) -> Array:
    """Return the x and y of some pixels, which are given as rows and columns."""
    if place is None or place.is_gridded:
        centres = cells[:, ::-1] + 0.5
        return centres if place is None else place.to_ground(centres)
    if isinstance(place, Swath):
        ground = np.dstack([place.longitudes, place.latitudes]).astype(float)
    else:
        lookup, ground = np.asarray(place.lookup), np.full((*shape, 2), np.nan)
        on_grid = np.argwhere(lookup >= 0)[:, ::-1] + 0.5
        ground.reshape(-1, 2)[lookup[lookup >= 0]] = place.to_ground(on_grid)
    # A lookup table skips some pixels, which then take their nearest neighbour's place.
    nearest = distance_transform_edt(
        np.isnan(ground[..., 0]), return_distances=False, return_indices=True
    )
    return np.asarray(ground[*nearest[:, *cells.T]])
