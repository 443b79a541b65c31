"""Where a map's coordinates lie in space, which shows how its projection distorts."""

from typing import Any

import numpy as np

from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

GEOCENTRIC = "EPSG:4978"


def geocentric(crs: Any, x: Array, y: Array) -> Array:
    """Return ``(n, 3)`` metres from the Earth's centre, or NaN if a point is off it."""
    rasterio, warp = (
        import_extra(name, "io") for name in ("rasterio", "rasterio.warp")
    )
    try:
        with rasterio.Env():  # Keeps GDAL from printing errors.
            points = np.transpose(warp.transform(crs, GEOCENTRIC, x, y, 0 * x))
    except Exception:  # GDAL's error has no public class.
        return np.full((len(x), 3), np.nan)
    return np.where(np.isfinite(points), points, np.nan)
