"""The table of readers. Of those of one kind, the first to recognise a file has it."""

from pathlib import Path

from skhsi.io._images import arrays, envi, geotiff
from skhsi.io._products import emit
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Kind, Probe, Reader
from skhsi.scene import check_size

READERS: tuple[Reader, ...] = (
    # Sensors' products, before the general formats that they are stored in.
    emit.EMIT,
    # Images.
    geotiff.TIFF,
    arrays.MATLAB,
    arrays.NPY,
    envi.ENVI,
    # Spectral libraries.
    #
    # Labels that are not images.
)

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


def find_reader(path: Path, *kinds: Kind) -> Reader:
    """Return the reader of a file, or say why it has none of these kinds."""
    if reader := recognise(path, *kinds):
        return reader
    if not path.exists():
        raise FileNotFoundError(f"{path} does not exist.")
    if other := recognise(path, "image", "labels", "library"):
        raise ValueError(f"{path} ({other.name}) is {_OPENED_WITH[other.kind]}.")
    known = ", ".join(reader.name for reader in READERS if reader.kind in kinds)
    raise ValueError(f"{path} is in an unknown format. The known ones are: {known}.")


def open_raster(path: Path, request: Request) -> Raster:
    """Open an image in any known format."""
    raster: Raster = find_reader(path, "image").read(path, request)
    check_size(raster.storage.shape, path)
    if raster.storage.dtype.kind not in "biuf":
        raise ValueError(f"{path} holds {raster.storage.dtype}, not real numbers.")
    return raster
