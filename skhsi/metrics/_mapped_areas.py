"""The ground that each class covers on a map."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skhsi.scene import Scene
from skhsi.utils.arrays import Array
from skhsi.utils.globe import geocentric

SQUARE_METRES_PER_HECTARE = 1e4
# Within this, as in UTM, areas are those of the map's plane, which a GIS reports too.
MAX_DISTORTION = 0.01
# The WGS 84 ellipsoid's semi-major axis in metres, and its squared eccentricity.
RADIUS, ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3


def mapped_areas(class_map: ArrayLike, like: Scene) -> tuple[dict[int, float], str]:
    """Return each class's area on a map, and the unit.

    Parameters
    ----------
    class_map : array-like of shape (rows, cols)
        Whole numbers on the scene's map grid, with 0 for no class.
    like : Scene
        Gives the size of a cell: on the plane of a projection, or on the WGS 84
        ellipsoid for a grid in degrees and for a projection that distorts areas by
        over 1%, as Web Mercator does.

    Returns
    -------
    areas : dict
        By class, as :func:`area_estimates` takes them.
    unit : {"hectares", "pixels"}
        Pixels, if the scene has no coordinate system on the Earth, or the map is in
        the shape of a swath.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> grid = {"transform": (30, 0, 0, 0, -30, 0), "crs": "EPSG:32633"}
    >>> mapped_areas([[1, 1, 0, 2]], Scene(np.ones((1, 4, 3)), **grid))
    ({1: 0.18, 2: 0.09}, 'hectares')
    """
    labels = np.asarray(class_map)
    if labels.ndim != 2:
        raise ValueError(f"A class map is (rows, cols); got shape {labels.shape}.")
    place: Any = like.georeference
    # A map in the shape of pixels that lie on no grid has cells of no one size.
    is_off_grid = like.transform is None and labels.shape == like.shape[:2]
    crs = None if is_off_grid else like.crs
    is_on_earth = crs is not None and (crs.is_geographic or crs.is_projected)
    sizes = _hectares(place.affine, crs, labels.shape) if is_on_earth else np.ones(1)
    areas: dict[int, float] = {}
    for row, size in zip(labels, np.broadcast_to(sizes, len(labels)), strict=True):
        for label, count in zip(*np.unique(row, return_counts=True), strict=True):
            areas[int(label)] = areas.get(int(label), 0) + float(count * size)
    areas.pop(0, None)
    return dict(sorted(areas.items())), "hectares" if is_on_earth else "pixels"


def _hectares(transform: Any, crs: Any, shape: tuple[int, ...]) -> Array:
    """Return the area of a cell in each row, or in all."""
    unit = crs.units_factor[1]  # In metres, or in radians.
    area = np.array([abs(transform.determinant) * unit**2 / SQUARE_METRES_PER_HECTARE])
    rows = np.arange(shape[0]) + 0.5
    if crs.is_projected:
        on_ground = _ground_hectares(transform, crs, rows, shape[1] / 2)
        is_distorted = np.abs(on_ground / area - 1).max() > MAX_DISTORTION
        return on_ground if is_distorted else area
    latitudes = (transform.d * shape[1] / 2 + transform.e * rows + transform.f) * unit
    flattening = (1 - ECCENTRICITY_SQUARED * np.sin(latitudes) ** 2) ** 2
    squares = RADIUS**2 * (1 - ECCENTRICITY_SQUARED) / flattening
    return np.asarray(area * squares * np.cos(latitudes))


def _ground_hectares(transform: Any, crs: Any, rows: Array, col: float) -> Array:
    """Return the area on the globe of a cell in each row, or NaN if it is not there."""
    step = 0.01  # Of a cell, so that even a large one's sides count as straight.
    t = transform
    x, y = t.a * col + t.b * rows + t.c, t.d * col + t.e * rows + t.f
    here, across, down = (
        geocentric(crs, x + step * east, y + step * north)
        for east, north in ((0, 0), (t.a, t.d), (t.b, t.e))
    )
    square_metres = np.linalg.norm(np.cross(across - here, down - here), axis=1)
    return np.asarray(square_metres / step**2 / SQUARE_METRES_PER_HECTARE)
