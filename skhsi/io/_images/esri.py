"""Raw values under ESRI's kind of header, which some cameras extend with bands."""

import re
from pathlib import Path

from skhsi.io._images.band_facts import band_facts
from skhsi.io._images.envi_files import find_envi_files, header_of
from skhsi.io._images.header import Header, header_text
from skhsi.io._images.rasters import open_gdal
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader

_WAVELENGTHS = re.compile(r"(?im)^[ \t]*WAVELENGTHS\s([-+.,\deE\s]*)")
_UNIT = re.compile(r"(?im)^[ \t]*WAVELENGTH_UNITS[ \t]+(\S+)")


def open_esri(path: Path, request: Request) -> Raster:
    """Open an image, given the path of its header or of its data."""
    header_path, data_path = find_envi_files(path)
    raster = open_gdal(data_path, request, "EHdr")
    text = header_text(header_path)
    found = {
        "wavelength": _WAVELENGTHS.search(text),
        "wavelength units": _UNIT.search(text),
    }
    # The pattern for numbers also takes the E of a keyword that follows them.
    fields = {key: match[1].rstrip("eE") for key, match in found.items() if match}
    facts = band_facts(Header(fields, header_path), raster.storage.shape[2])
    return raster.completed_by(Raster(raster.storage, (header_path,), **facts))


def _is_esri(file: Probe) -> bool:
    header = header_of(file.path)
    return bool(header and re.search(r"(?im)^[ \t]*NROWS\s", header_text(header)))


ESRI = Reader("ESRI .hdr", "image", _is_esri, open_esri)
