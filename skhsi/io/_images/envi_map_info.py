"""ENVI's georeferencing keys, interpreted by GDAL so that they agree with QGIS.

GDAL sees only these keys, beside a one-pixel image, since it misreads long headers.
"""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from skhsi.io._images.gdal import (
    georeference_of,
    georeference_profile,
    open_dataset,
    reading,
)
from skhsi.io._images.header import Header, format_header, read_header
from skhsi.io._problems import warn
from skhsi.scene import Georeference
from skhsi.utils.extras import import_extra

_KEYS = ("map info", "projection info", "coordinate system string")
_ONE_PIXEL = {"samples": 1, "lines": 1, "bands": 1, "data type": 1}
_OPTION = re.compile(r"(?i)^(rotation|units)\b\s*=?\s*")
_WGS_84 = re.compile(r"(?i)(WGS|World Geodetic System)[-_ ]?(19)?84")
# At these northings, "S" may be the band from 32 to 40 degrees north, or the south.
_BAND_S = (3.5e6, 4.5e6)


def read_map_info(header: Header) -> Georeference | None:
    """Return the map grid that a header describes, if any.

    Where the header leaves its CRS in doubt, the grid has none and a warning says
    why: GDAL would assume a hemisphere or a datum.
    """
    place, doubt = interpret_map_info(header)
    if doubt:
        warn(
            f"{header.origin}: the CRS stays unknown, as 'map info' {doubt}. Add a "
            "'coordinate system string' to the header."
        )
    return place


def interpret_map_info(header: Header) -> tuple[Georeference | None, str]:
    """Return a header's map grid, and why it has no CRS if it should have one."""
    items = header.names("map info")
    if items is None:
        return None, ""
    try:
        # This raises unless the six items are numbers. GDAL would read a word as 0.
        Header({"map info": " ".join(items[1:7])}, header.origin).numbers("map info", 6)
        # GDAL knows these words in one spelling only.
        items = [_OPTION.sub(lambda word: f"{word[1].lower()}=", x) for x in items]
        is_utm = items[0].upper().startswith("UTM") and len(items) > 8
        if is_utm:
            items[8] = _hemisphere(items[8], float(items[4]))
        fields = _map_fields(header) | {"map info": f"{{{', '.join(items)}}}"}
        place = _interpreted_by_gdal(fields)
    except ValueError as error:
        raise ValueError(
            f"{header.origin}: 'map info' does not describe a grid: {', '.join(items)}"
        ) from error
    if place is None or place.crs_text is None:
        return place, ""
    doubt = _assumption(items, header, place.crs_text)
    if doubt or place.crs_text.startswith("LOCAL_CS"):
        return replace(place, crs_text=None), doubt
    return place, ""


def _interpreted_by_gdal(fields: dict[str, str]) -> Georeference | None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pixel.img")
        path.write_bytes(b"\0\0")
        text = format_header(_ONE_PIXEL | fields)
        path.with_suffix(".hdr").write_text(text, "ascii", "replace")
        with reading(path, "ENVI") as dataset:
            return georeference_of(dataset)


def _hemisphere(text: str, northing: float) -> str:
    """Spell out a hemisphere that is abbreviated, or given by a band of latitude."""
    letter = text.upper()
    if letter == "S" and _BAND_S[0] <= northing <= _BAND_S[1]:
        return text
    if re.fullmatch("[C-HJ-MS]|SOUTH.*", letter):
        return "South"
    return "North" if re.fullmatch("[NP-X]|NORTH.*", letter) else text


def _assumption(items: list[str], header: Header, crs_text: str) -> str:
    """Return what GDAL had to assume in order to make a CRS of the items."""
    kind = items[0].lower()
    if kind.startswith(("arbitrary", "pixel")) or _has_valid_wkt(header):
        return ""
    if crs_text.startswith("LOCAL_CS"):
        return f"does not define the projection {items[0]!r}"
    is_utm = kind.startswith("utm")
    if is_utm and items[8] not in ("North", "South"):
        return f"gives the hemisphere as {items[8]!r}, not as North or South"
    named = [item for item in items[9 if is_utm else 7 :] if item and "=" not in item]
    if not named and (is_utm or kind.startswith("geographic")):
        return "names no datum"
    said = " ".join([*named, header.text("projection info")])
    if re.search(r'DATUM\["WGS_1984"', crs_text) and not _WGS_84.search(said):
        return f"names a datum that GDAL does not know, {' '.join(named)!r}"
    return ""


def _has_valid_wkt(header: Header) -> bool:
    rasterio = import_extra("rasterio", "io")
    try:
        with rasterio.Env():
            return bool(rasterio.CRS.from_wkt(header.text("coordinate system string")))
    except rasterio.errors.CRSError:
        return False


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
    written, _ = interpret_map_info(header)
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
