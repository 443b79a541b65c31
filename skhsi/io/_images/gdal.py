"""Opening files through GDAL, which is kept off the network.

A file can name other datasets, as a VRT does, and GDAL opens those with any driver
and at any address. So names are checked first, and HTTP is disabled as well.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from skhsi.io._problems import damaged, reporting_damage
from skhsi.scene import Georeference
from skhsi.utils.extras import import_extra

# These take any file beside a header for raw values. They have readers of their own.
_RAW_DRIVERS = ("ENVI", "EHdr")
_EXCLUDED_DRIVERS = {
    # Web services and databases, and indexes of tiles that may lie anywhere.
    *("DAAS", "EEDA", "EEDAI", "GeoRaster", "GTI", "HTTP", "KMLSUPEROVERLAY", "NGW"),
    *("OGCAPI", "PLMOSAIC", "PostGISRaster", "STACIT", "STACTA", "WCS", "WMS", "WMTS"),
    *("DERIVED", "GDALG", "MEM", "MRF", "MSSQLSpatial", "TileDB"),
    # It takes any table of three columns for an image.
    "XYZ",
    *_RAW_DRIVERS,
}
_OPTIONS = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    # curl gives up on a proxy of an unknown kind before it connects to anything.
    "GDAL_HTTP_PROXY": "offline://",
    "GDAL_HTTPS_PROXY": "offline://",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    # Uncompressed values then skip the block cache.
    "GTIFF_DIRECT_IO": "YES",
    # Otherwise the missing part of a truncated file is made up.
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "YES",
    "GDAL_ONE_BIG_READ": "NO",
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",
}
_VRT_SOURCE_TAGS = ("sourcefilename", "sourcedataset")

# Warning filters are shared by all threads.
_creating = threading.Lock()


def open_dataset(
    name: Path | str, mode: str, driver: str | list[str], **profile: Any
) -> Any:
    """Open a file with a driver, or one of a list. It need not be georeferenced."""
    rasterio = import_extra("rasterio", "io")
    name = name.absolute() if isinstance(name, Path) else name
    if mode == "r":
        return _quiet_reader()(str(name), driver)
    with _creating, warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        return rasterio.open(name, mode, driver=driver, **profile)


@cache
def _quiet_reader() -> Any:
    """Return rasterio's reader, without its warning of a missing georeference.

    Files are opened for reading in many threads, where a warnings filter is not safe.
    """
    reader = import_extra("rasterio.io", "io").DatasetReader
    # rasterio calls this method only to decide whether to warn.
    return type("QuietReader", (reader,), {"_has_gcps_or_rpcs": lambda self: True})


@contextmanager
def reading(
    path: Path, driver: str | list[str] | None = None, prefix: str = ""
) -> Iterator[Any]:
    """Open a file, or with a prefix a part of it, and name it if it proves damaged."""
    name = f"{prefix}{path.absolute()}"
    try:
        with (
            import_extra("rasterio", "io").Env(**_OPTIONS),
            open_dataset(name, "r", driver or _file_drivers()) as dataset,
        ):
            yield dataset
    except Exception as error:
        if not is_gdal_error(error):
            raise
        reason = " ".join(str(error.__cause__ or error).split())
        raise damaged(path, reason) from error


def gdal_recognises(path: Path) -> bool:
    """Return whether some driver takes a file for an image, even a damaged one."""
    if _vrt_sources(path) is not None:
        return True
    try:
        with reading(path) as dataset:
            return bool(dataset.count or dataset.subdatasets)
    except ValueError as error:
        return "not recognized as" not in str(error)


def local_sources(path: Path, _seen: set[Path] | None = None) -> list[Path]:
    """Return the files that GDAL opens along with one. All must be local."""
    seen = set() if _seen is None else _seen
    seen.add(path.resolve())
    sidecars = [Path(f"{path}.{ending}") for ending in ("ovr", "OVR", "msk", "MSK")]
    found = []
    for other in [*(_vrt_sources(path) or ()), *filter(Path.is_file, sidecars)]:
        if other.resolve() not in seen:
            if not other.is_file():
                raise ValueError(
                    f"{path} takes values from {other}, which is not a local file."
                )
            found += [other, *local_sources(other, seen)]
            if other in sidecars or not _is_raw_vrt(path):
                with reading(other, [*_file_drivers(), *_RAW_DRIVERS]) as dataset:
                    refuse_named_overviews(dataset, other)
    return found


def refuse_named_overviews(dataset: Any, path: Path) -> None:
    """Refuse the tag that makes GDAL open any other dataset as overviews."""
    if "OVERVIEW_FILE" in map(str.upper, dataset.tags(ns="OVERVIEWS")):
        raise ValueError(f"{path} names an OVERVIEW_FILE, which may not be local.")


def _vrt_sources(path: Path) -> list[Path] | None:
    """Return the files that a VRT names, or None for any other format."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        if b"<VRTDataset" not in file.read(1024):
            return None
    with reporting_damage(path, ElementTree.ParseError):
        nodes = list(ElementTree.parse(path).iter())
    sources = []
    for node in nodes:
        # GDAL ignores case and namespaces, and takes an attribute for an element.
        attrs = {key.lower(): value for key, value in node.attrib.items()}
        sources += [Path(attrs[tag]) for tag in _VRT_SOURCE_TAGS if tag in attrs]
        if node.tag.rpartition("}")[2].lower() in _VRT_SOURCE_TAGS:
            is_relative = attrs.get("relativetovrt", "0") != "0"
            folder = path.parent if is_relative else Path()
            sources.append(folder / (node.text or "").strip())
    return sources


def _is_raw_vrt(path: Path) -> bool:
    """Return whether GDAL takes a VRT's sources as bytes, with no driver."""
    bands = ElementTree.parse(path).getroot().findall("VRTRasterBand")
    return {band.get("subClass") for band in bands} == {"VRTRawRasterBand"}


@cache
def _file_drivers() -> list[str]:
    with import_extra("rasterio", "io").Env() as environment:
        return [name for name in environment.drivers() if name not in _EXCLUDED_DRIVERS]


def is_gdal_error(error: Exception) -> bool:
    """Tell GDAL's errors, which have no public base class, from others."""
    return type(error).__module__.startswith("rasterio")


def window_of(rows: slice, cols: slice) -> Any:
    """Return two slices as rasterio wants them."""
    return import_extra("rasterio.windows", "io").Window.from_slices(rows, cols)


def sidecar_of(path: Path) -> Path:
    """Return the file in which GDAL keeps what a format has no place for."""
    return path.with_name(f"{path.name}.aux.xml")


def georeference_of(dataset: Any) -> Georeference | None:
    """Return a dataset's map grid. GDAL gives the identity where there is none."""
    if dataset.transform.is_identity:
        return None
    return Georeference.checked(dataset.transform, dataset.crs)


def georeference_profile(place: Georeference | None) -> dict[str, Any]:
    """Return the arguments that put a new dataset on a map grid."""
    return {} if place is None else {"crs": place.crs, "transform": place.affine}
