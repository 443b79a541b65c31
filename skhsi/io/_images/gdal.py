"""Opening files through GDAL."""

import threading
import warnings
from pathlib import Path
from typing import Any

from skhsi.scene import Georeference
from skhsi.utils.extras import import_extra

# Warning filters are shared by all threads.
_opening = threading.Lock()


def open_dataset(path: Path, mode: str, driver: str, **profile: Any) -> Any:
    """Open a local file with one driver. An image need not be georeferenced."""
    rasterio = import_extra("rasterio", "io")
    with _opening, warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        return rasterio.open(path.absolute(), mode, driver=driver, **profile)


def is_gdal_error(error: Exception) -> bool:
    """Tell GDAL's errors, which have no public base class, from others."""
    return type(error).__module__.startswith("rasterio")


def georeference_of(dataset: Any) -> Georeference | None:
    """Return a dataset's map grid. GDAL gives the identity where there is none."""
    if dataset.transform.is_identity:
        return None
    return Georeference.checked(dataset.transform, dataset.crs)


def georeference_profile(place: Georeference | None) -> dict[str, Any]:
    """Return the arguments that put a new dataset on a map grid."""
    return {} if place is None else {"crs": place.crs, "transform": place.affine}
