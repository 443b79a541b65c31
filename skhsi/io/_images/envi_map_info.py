"""ENVI's georeferencing keys, interpreted by GDAL so that they agree with QGIS.

GDAL sees only these keys, beside a one-pixel image, since it misreads long headers.
"""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from skhsi.io._images.gdal import georeference_of, georeference_profile, open_dataset
from skhsi.io._images.header import Header, format_header, read_header
from skhsi.scene import Georeference

_KEYS = ("map info", "projection info", "coordinate system string")
_ONE_PIXEL = {"samples": 1, "lines": 1, "bands": 1, "data type": 1}


def read_map_info(header: Header) -> Georeference | None:
    """Return the map grid that a header describes, if any."""
    items = header.names("map info")
    if items is None:
        return None
    try:
        # GDAL would read anything else as 0.
        Header({"map info": " ".join(items[1:7])}, header.origin).numbers("map info", 6)
        fields = _map_fields(header)
        # GDAL knows these words in one spelling only.
        fields["map info"] = re.sub(
            r"(?i)\b(rotation|units)\s*=\s*",
            lambda match: f"{match[1].lower()}=",
            fields["map info"],
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "pixel.img")
            path.write_bytes(b"\0\0")
            text = format_header(_ONE_PIXEL | fields)
            path.with_suffix(".hdr").write_text(text, "ascii", "replace")
            with open_dataset(path, "r", "ENVI") as dataset:
                place = georeference_of(dataset)
    except ValueError as error:
        raise ValueError(
            f"{header.origin}: 'map info' does not describe a grid: {', '.join(items)}"
        ) from error
    if place and (place.crs_text or "").startswith("LOCAL_CS"):
        return replace(place, crs_text=None)
    return place


def format_map_info(
    place: Georeference | None, shape: tuple[int, ...]
) -> dict[str, str]:
    """Return the header fields of a map grid, if they can express it."""
    if place is None:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pixel.img")
        profile = {"width": 2, "height": 1, "count": 1, "dtype": "uint8"}
        open_dataset(
            path, "w", "ENVI", **profile, **georeference_profile(place)
        ).close()
        header = read_header(path.with_suffix(".hdr"))
    written = read_map_info(header)
    if (
        written is None
        or (place.crs_text and not written.crs_text)
        or place.locate(written, shape) != (0, 0)
    ):
        raise ValueError(
            "An ENVI header cannot express this scene's grid or CRS. Write a GeoTIFF."
        )
    return _map_fields(header)


def _map_fields(header: Header) -> dict[str, str]:
    texts = {key: " ".join(header.text(key).split()) for key in _KEYS}
    return {key: f"{{{text}}}" for key, text in texts.items() if text}
