"""The table of readers. A file goes to the first of a kind that recognises it."""

from os import PathLike
from pathlib import Path

from skhsi.io._images import (
    band_files,
    envi,
    esri,
    hdf5,
    matlab_images,
    netcdf3,
    numpy_files,
    rasters,
    zarr,
)
from skhsi.io._images.envi_files import DATA_SUFFIXES, missing_header
from skhsi.io._labels import features, regions
from skhsi.io._libraries import (
    asd,
    ecostress,
    enmapbox,
    envi_plot,
    own_csv,
    sed,
    sig,
    table,
    usgs,
)
from skhsi.io._libraries.envi import ENVI_LIBRARY
from skhsi.io._products import aviris, dlr, emit, neon, pace, prisma, tanager
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Kind, Probe, Reader
from skhsi.scene import check_size

READERS: tuple[Reader, ...] = (
    # Sensors' products, before the general formats that they are stored in.
    dlr.DLR,
    prisma.PRISMA,
    tanager.TANAGER,
    neon.NEON,
    pace.PACE,
    aviris.AVIRIS,
    emit.EMIT,
    # Images that have a signature, then raw values under a header, then the rest.
    rasters.TIFF,
    rasters.PICTURE,
    matlab_images.MATLAB,
    hdf5.HDF5,
    netcdf3.NETCDF3,
    numpy_files.NPY,
    numpy_files.NPZ,
    zarr.ZARR,
    envi.ENVI,
    esri.ESRI,
    rasters.GDAL,
    band_files.FOLDER,
    # Spectral libraries.
    asd.ASD,
    sed.SED,
    sig.SIG,
    ecostress.ECOSTRESS,
    usgs.SPLIB07,
    usgs.MATLAB_LIBRARY,
    enmapbox.ENMAPBOX,
    envi_plot.ENVI_PLOT,
    ENVI_LIBRARY,
    own_csv.OWN_CSV,
    table.TABLE,
    # Labels that are not images.
    regions.ENVI_ROI,
    features.VECTOR,
)

_RAW_SUFFIXES = (".img", ".bsq", ".bil", ".bip", ".raw", ".sli", ".hyspex", ".cue")
_OPENED_WITH = {
    "image": "an image: open it with read_scene",
    "library": "a spectral library: open it with read_library",
    "labels": "a file of labels: open it with read_labels",
}


def recognise(path: Path, *kinds: Kind) -> Reader | None:
    """Return the reader of a file, if it has one, trying some kinds in turn."""
    file = Probe(path)
    readers = (reader for kind in kinds for reader in READERS if reader.kind == kind)
    return next((reader for reader in readers if reader.recognises(file)), None)


def is_library(path: str | PathLike[str]) -> bool:
    """Return whether a file or folder is for ``read_library``, not ``read_scene``."""
    path = Path(path).expanduser()
    reader = recognise(path, "library")
    # Any folder or text might be a library, so it is one unless it is an image.
    if path.is_dir() or reader is table.TABLE:
        return recognise(path, "image") is None
    return reader is not None


def find_reader(path: Path, *kinds: Kind) -> Reader:
    """Return the reader of a file, or say why it has none of these kinds."""
    if reader := recognise(path, *kinds):
        return reader
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist.")
    if other := recognise(path, "image", "labels", "library"):
        raise ValueError(f"{path} ({other.name}) is {_OPENED_WITH[other.kind]}.")
    if path.is_file() and not path.stat().st_size:
        raise ValueError(f"{path} is empty: it was truncated, or never written.")
    if path.suffix.lower() in _RAW_SUFFIXES:
        raise missing_header(path)
    known = ", ".join(reader.name for reader in READERS if reader.kind in kinds)
    message = f"{path} is in an unknown format. The known ones are: {known}."
    if path.is_file() and path.suffix.lower() in DATA_SUFFIXES:
        message += f" Is it raw values? {missing_header(path)}"
    raise ValueError(message)


def open_raster(path: Path, request: Request) -> Raster:
    """Open an image in any known format."""
    raster: Raster = find_reader(path, "image").read(path, request)
    check_size(raster.storage.shape, path)
    if raster.storage.dtype.kind not in "biuf":
        raise ValueError(f"{path} holds {raster.storage.dtype}, not real numbers.")
    return raster
