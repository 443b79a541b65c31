"""ENVI images."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from skhsi.io._images.band_facts import band_facts
from skhsi.io._images.envi_data import RawLayout
from skhsi.io._images.envi_files import find_envi_files
from skhsi.io._images.envi_map_info import read_map_info
from skhsi.io._images.gdal import open_dataset, reading, sidecar_of
from skhsi.io._images.gdal_storage import value_bands
from skhsi.io._images.gdal_tags import described
from skhsi.io._images.header import Header, is_library, read_header
from skhsi.io._images.masking import AlphaStorage
from skhsi.io._problems import reporting_damage
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.io._storage import MappedStorage
from skhsi.scene import Storage, check_size


def open_envi(path: Path, request: Request) -> Raster:
    """Open an image, given the path of its header or of its data."""
    request.refuse_array_options(path)
    header_path, data_path = find_envi_files(path)
    header = read_header(header_path)
    storage = MappedStorage(RawLayout.from_header(header, data_path))
    raster = described_by_header(header, storage, (data_path, header_path))
    if not sidecar_of(data_path).is_file():
        return raster
    check_size(storage.shape, path)
    with _sidecar_dataset(sidecar_of(data_path), storage.shape[2]) as dataset:
        is_alpha = ~np.isin(dataset.indexes, value_bands(dataset))
        added = described(dataset, storage, data_path, request)
    if is_alpha.any():  # The sidecar's lists then leave that band out.
        alpha = AlphaStorage(storage, np.flatnonzero(is_alpha))
        added = Raster(alpha, added.files, nodata=added.nodata, good_bands=~is_alpha)
    raster.storage = added.storage
    return raster.completed_by(added)


@contextmanager
def _sidecar_dataset(sidecar: Path, n_bands: int) -> Iterator[Any]:
    """Yield what an ``.aux.xml`` file says, as a dataset.

    GDAL reads such a file only along with an image, so it gets an empty one-pixel TIFF.
    """
    with reporting_damage(sidecar, ElementTree.ParseError):
        root = ElementTree.parse(sidecar).getroot()
    # Drop its copy of the header, which may be stale, and its links to overviews.
    root[:] = [node for node in root if node.get("domain", "") in ("", "GEOLOCATION")]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pixel.tif")
        size = {"width": 1, "height": 1, "count": n_bands, "dtype": "float64"}
        open_dataset(path, "w", "GTiff", **size).close()
        sidecar_of(path).write_text(ElementTree.tostring(root, "unicode"), "utf-8")
        with reading(path, "GTiff") as dataset:
            yield dataset


def described_by_header(
    header: Header, storage: Storage, files: tuple[Path, ...]
) -> Raster:
    """Return some values with what an ENVI header says of them."""
    lookup = header.numbers("class lookup")
    lookup = np.nan_to_num([] if lookup is None else lookup).clip(0, 255).astype(int)
    colors = zip(*(lookup[channel::3].tolist() for channel in range(3)), strict=False)
    return Raster(
        storage,
        files,
        read_map_info(header),
        class_names=dict(enumerate(header.names("class names") or ())),
        colors=dict(enumerate(colors)),
        **band_facts(header, storage.shape[2]),
    )


def _is_envi_image(file: Probe) -> bool:
    return file.envi_header is not None and not is_library(file.envi_header)


ENVI = Reader("ENVI", "image", _is_envi_image, open_envi)
