"""What a format has no place for, in the files beside it where GDAL looks."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from skhsi.io._images.gdal import sidecar_of
from skhsi.io._images.gdal_tags import geolocation_of
from skhsi.io._writing.geotiff import write_geotiff
from skhsi.io._writing.legend import Legend
from skhsi.io._writing.map_values import Image, Map
from skhsi.scene import Swath


def write_sidecar(path: Path, image: Image, *, has_class_names: bool) -> None:
    """Save a swath's coordinates, and class names unless the format holds them."""
    names = {} if has_class_names else image.class_names
    if not names and image.swath is None:
        return
    # GDAL has written a sidecar already if the CRS does not fit in a TIFF's keys.
    sidecar = sidecar_of(path)
    root = ElementTree.fromstring(
        sidecar.read_bytes() if sidecar.exists() else "<PAMDataset/>"
    )
    if image.swath is not None:
        domain = ElementTree.SubElement(root, "Metadata", domain="GEOLOCATION")
        for key, value in _write_geolocation(geolocation_of(path), image.swath).items():
            ElementTree.SubElement(domain, "MDI", key=key).text = str(value)
    if names:
        band = ElementTree.SubElement(root, "PAMRasterBand", band="1")
        categories = ElementTree.SubElement(band, "CategoryNames")
        for value in range(max(names) + 1):
            ElementTree.SubElement(categories, "Category").text = names.get(value)
    sidecar.write_text(ElementTree.tostring(root, "unicode"), "utf-8")


def _write_geolocation(path: Path, swath: Swath) -> dict[str, object]:
    """Save the coordinates, and return the tags that lead GDAL to them."""
    degrees = np.dstack([swath.longitudes, swath.latitudes])
    everywhere = np.ones(degrees.shape[:2], bool)
    names = ["longitude", "latitude"]
    write_geotiff(path, Map(degrees, everywhere, None, names, Legend(None, None)))
    tags = {"SRS": swath.crs.to_wkt(), "GEOREFERENCING_CONVENTION": "PIXEL_CENTER"}
    for band, axis, step in (1, "X", "PIXEL"), (2, "Y", "LINE"):
        tags |= {f"{axis}_DATASET": path.name, f"{axis}_BAND": band}
        tags |= {f"{axis}_DATASET_RELATIVE_TO_SOURCE": "YES"}
        tags |= {f"{step}_OFFSET": 0, f"{step}_STEP": 1}
    return tags
