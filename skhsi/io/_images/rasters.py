"""TIFF, and whatever else GDAL opens."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from skhsi.io._images.band_facts import PER_BAND_KEYS, band_facts
from skhsi.io._images.envi import described_by_header
from skhsi.io._images.envi_data import RawLayout
from skhsi.io._images.envi_files import data_files_of, find_envi_files, header_of
from skhsi.io._images.gdal import (
    gdal_recognises,
    local_sources,
    reading,
    refuse_named_overviews,
)
from skhsi.io._images.gdal_storage import GdalStorage, value_bands
from skhsi.io._images.gdal_tags import described
from skhsi.io._images.header import Header
from skhsi.io._images.stack import StackedStorage, stacked
from skhsi.io._images.variables import find_band_axis
from skhsi.io._problems import warn
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.io._storage import MemoryStorage
from skhsi.scene import Storage, check_size


def open_gdal(path: Path, request: Request, driver: str | None = None) -> Raster:
    """Open an image with one of GDAL's drivers, or with whichever knows it."""
    sources = local_sources(path)
    for source in sources:
        file = Probe(source)
        if file.envi_header and not file.has_signature:
            # This refuses a truncated file, which GDAL would pad with zeros.
            RawLayout.from_header(file.envi_header, source)
    with reading(path, driver) as dataset:
        if dataset.driver == "GTiff" and dataset.subdatasets:
            raster = _open_pages(dataset, path, request)
        else:
            request.refuse_array_options(path)
            raster = _open_bands(dataset, path, request)
    return replace(raster, files=(*raster.files, *sources))


def _open_bands(dataset: Any, path: Path, request: Request, prefix: str = "") -> Raster:
    if not dataset.count:
        raise ValueError(
            f"{path} holds several images. Save one of them with gdal_translate: "
            f"{', '.join(dataset.subdatasets)}."
        )
    check_size((*dataset.shape, dataset.count), path)
    refuse_named_overviews(dataset, path)
    indexes = value_bands(dataset)
    is_uniform = len(set(dataset.dtypes)) == 1
    groups = [indexes] if is_uniform else [[index] for index in indexes]
    parts = [GdalStorage(path, dataset, group, prefix) for group in groups]
    parts[-1].check_complete(dataset)
    storage: Storage = parts[0] if is_uniform else StackedStorage(parts)
    return described(dataset, storage, path, request)


def _open_pages(first: Any, path: Path, request: Request) -> Raster:
    """Stack the pages of a TIFF that are as large as its largest."""
    request.refuse_variable(path)
    pages = []
    for number in range(1, len(first.subdatasets) + 1):
        with reading(path, "GTiff", f"GTIFF_DIR:{number}:") as page:
            # By its offset, a page opens without a walk through those before it.
            offset = page.get_tag_item("IFD_OFFSET", "TIFF", 1)
            pages.append(_open_bands(page, path, request, f"GTIFF_DIR:off:{offset}:"))
    size = max((page.storage.shape[:2] for page in pages), key=lambda s: s[0] * s[1])
    kept = [page for page in pages if page.storage.shape[:2] == size]
    if len(kept) < len(pages):
        warn(
            f"{len(pages) - len(kept)} of the {len(pages)} pages of {path} are not "
            f"{size[0]} x {size[1]} pixels, and are left out."
        )
    # Often only the first page is georeferenced, or gives the fill value.
    shared: dict[str, Any] = {"georeference": kept[0].georeference}
    if all(page.nodata is None for page in kept[1:]):
        shared["nodata"] = kept[0].nodata
    raster = stacked([replace(page, **shared) for page in kept])
    n_pages = raster.storage.shape[2]
    axis = find_band_axis(path, (n_pages, *size), request, default=0)
    if axis == 0:
        tags = Header(first.tags(), path).without_other_lengths(PER_BAND_KEYS, n_pages)
        facts = band_facts(tags, n_pages)
        return raster.completed_by(Raster(raster.storage, (), **facts))
    # Some programs save any array with a page for each step along its first axis.
    stored = raster.storage.load(slice(0, size[0]), slice(0, size[1]))
    cube = stored.transpose((2, 1, 0) if axis == 1 else (2, 0, 1))
    return Raster(MemoryStorage(cube), raster.files, nodata=raster.nodata)


def open_with_header(path: Path, request: Request) -> Raster:
    """Open a TIFF or a picture, with what an ENVI header beside it adds."""
    if path.suffix.lower() == ".hdr":
        path = find_envi_files(path)[1]
    file = Probe(path)
    raster = open_gdal(path, request, "GTiff" if file.is_tiff else None)
    header, header_path = file.envi_header, own_header(path)
    if header is None or header_path is None:
        return raster
    shape = raster.storage.shape
    keys = zip(("lines", "samples", "bands"), shape, strict=True)
    stated = tuple(header.integer(key, length) for key, length in keys)
    if stated != shape:
        warn(
            f"{header_path} is left out: it describes an image of shape {stated}, but "
            f"{path.name} has {shape}."
        )
        return raster
    if raster.georeference is not None:
        header = header.without("map info")
    said = described_by_header(header, raster.storage, (path, header_path))
    return said.completed_by(raster)


def own_header(path: Path) -> Path | None:
    """Return the ENVI header beside an image, unless it is another file's."""
    header = header_of(path)
    if header is None or not path.is_file():
        return None
    return header if any(map(path.samefile, data_files_of(header))) else None


def _is_known_to_gdal(file: Probe) -> bool:
    return file.path.exists() and not file.envi_header and gdal_recognises(file.path)


TIFF = Reader("TIFF", "image", lambda file: file.data.is_tiff, open_with_header)
PICTURE = Reader(
    "JPEG 2000, PNG, JPEG, ERDAS",
    "image",
    lambda file: file.data.is_picture,
    open_with_header,
)
GDAL = Reader("VRT and GDAL's other formats", "image", _is_known_to_gdal, open_gdal)
