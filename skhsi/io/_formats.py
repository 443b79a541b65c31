"""Which reader a file needs."""

from pathlib import Path

from skhsi.io._arrays import open_matlab, open_npy
from skhsi.io._emit import open_emit
from skhsi.io._envi import open_envi
from skhsi.io._geotiff import open_geotiff
from skhsi.io._raster import Raster
from skhsi.scene import check_size

TIFF_SUFFIXES = (".tif", ".tiff")


def open_raster(path: Path, variable: str | None, ndim: int = 3) -> Raster:
    """Open an image by its extension. ENVI data can have any, or none."""
    suffix = path.suffix.lower()
    is_envi = suffix not in (*TIFF_SUFFIXES, ".mat", ".nc", ".npy")
    if not is_envi and not path.is_file():
        raise FileNotFoundError(f"{path} does not exist, or is not a file.")
    if suffix == ".mat":
        raster = open_matlab(path, variable, ndim)
    elif suffix == ".nc":
        raster = open_emit(path, variable)
    elif variable is not None:
        raise ValueError(f"{path} has no variables: only .mat and .nc files do.")
    elif suffix == ".npy":
        raster = open_npy(path, ndim)
    else:
        raster = open_envi(path) if is_envi else open_geotiff(path)
    check_size(raster.storage.shape, path)
    if raster.storage.dtype.kind not in "biuf":
        raise ValueError(f"{path} holds {raster.storage.dtype}, not real numbers.")
    return raster
