"""EnMAP and DESIS, which DLR delivers as an image, an XML file and quality layers."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from skhsi.io._images.attributes import as_number, as_numbers
from skhsi.io._images.band_facts import checked_scale
from skhsi.io._images.envi import open_envi
from skhsi.io._images.rasters import open_with_header
from skhsi.io._problems import warn
from skhsi.io._products.bundle import open_member, read_member
from skhsi.io._products.quality import OUTSIDE, one_of
from skhsi.io._raster import Flag, Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.scene import Storage
from skhsi.utils.arrays import Array
from skhsi.utils.band_lists import stated_bands

# Catalogues add _COG to the names.
_PART = re.compile(
    r"(?i)(.*)-(SPECTRAL_IMAGE|METADATA|QL_[\w-]+?)(?:_COG)?"
    r"\.(tiff?|geotiff|jp2|bsq|bil|bip|xml|hdr)"
)
_IMAGE, _METADATA = "SPECTRAL_IMAGE", "METADATA"
_FILL = -32768.0
# The mean that the metadata give for a band with no measurement.
_DEAD_MEAN = -1e6
# In EnMAP's test flags, two bits grade the pixel, and two mark saturated detectors.
_GRADE_BITS, _LOW_QUALITY, _NOT_PRODUCED = 0b11, 2, 3
_SATURATION_BITS = 0b110000


def _any_of(*bands: int) -> Callable[[Array], Array]:
    """Return a test for a 1 in any of some bands of a layer, as far as it has them."""

    def test(strip: Array) -> Array:
        present = [band for band in bands if band < strip.shape[2]]
        return np.asarray((strip[..., present] == 1).any(axis=2))

    return test


def _is_saturated(strip: Array) -> Array:
    is_produced = (strip[..., 0] & _GRADE_BITS) != _NOT_PRODUCED
    return np.asarray(is_produced & ((strip[..., 0] & _SATURATION_BITS) != 0))


_LAYERS: dict[str, dict[str, Callable[[Array], Array]]] = {
    "QL_QUALITY_CLOUD": {"cloud": one_of(1)},
    "QL_QUALITY_CIRRUS": {"cirrus": one_of(1, 2, 3)},
    "QL_QUALITY_CLOUDSHADOW": {"shadow": one_of(1)},
    "QL_QUALITY_HAZE": {"haze": one_of(1)},
    "QL_QUALITY_SNOW": {"snow": one_of(1)},
    "QL_QUALITY_CLASSES": {"water": one_of(2), OUTSIDE: one_of(3)},
    "QL_QUALITY_TESTFLAGS": {
        "saturated": _is_saturated,
        "low quality": lambda strip: (strip[..., 0] & _GRADE_BITS) == _LOW_QUALITY,
    },
    "QL_PIXELMASK": {"defective": one_of(1, band=slice(None))},
    # DESIS.
    "QL_QUALITY-2": {
        "cloud": _any_of(5, 6),
        "shadow": _any_of(0),
        "haze": _any_of(3, 4),
        "snow": _any_of(2),
        "water": _any_of(7),
    },
    "QL_QUALITY": {"defective": lambda strip: strip != 0},
}
_DEFAULT_FLAGS = ("cloud", "cirrus", "shadow", "saturated", OUTSIDE)


def open_dlr(path: Path, request: Request) -> Raster:
    """Open a product, given its folder, its archive, its image or its XML file."""
    request.refuse_array_options(path)
    holder, products = _products(Probe(path))
    if len(products) > 1:
        raise ValueError(
            f"{path} holds several products. Name the image of one: "
            f"{', '.join(products)}."
        )
    ((stem, parts),) = products.items()
    if _IMAGE not in parts:
        raise FileNotFoundError(
            f"Found no image for {path}. Tried {stem}-{_IMAGE}.TIF."
        )
    raster = open_member(holder, parts[_IMAGE], _open_image)
    if raster.storage.dtype == np.int16:
        raster.other_fills += (_FILL,)
    if _METADATA in parts:
        xml = read_member(holder, parts[_METADATA])
        described = _described(xml, raster.storage, holder / parts[_METADATA])
        raster = described.completed_by(raster)
    elif raster.wavelengths is None:
        warn(
            f"{stem}-{_METADATA}.XML is missing, so {path} has no wavelengths and may "
            "not be scaled."
        )
    for part, tests in _LAYERS.items():
        if part in parts:
            layer = partial(_open_layer, holder, parts[part])
            for name, test in tests.items():
                is_default, is_per_band = name in _DEFAULT_FLAGS, name == "defective"
                raster.flags[name] = Flag(layer, test, is_default, is_per_band)
    files = [holder / name for name in parts.values()] if holder.is_dir() else []
    first = holder / parts[_IMAGE] if files else holder
    return replace(raster, files=tuple(dict.fromkeys([first, *raster.files, *files])))


def _open_image(path: Path, request: Request) -> Raster:
    is_raw = path.suffix.lower() in (".bsq", ".bil", ".bip")
    return (open_envi if is_raw else open_with_header)(path, request)


def _open_layer(holder: Path, name: str) -> Storage:
    return open_member(holder, name, _open_image).storage


def _products(file: Probe) -> tuple[Path, dict[str, dict[str, str]]]:
    """Return the folder or archive, and the files in it by their stem and part."""
    own = _PART.fullmatch(file.path.name) if file.path.is_file() else None
    if own and own[2].upper() not in (_IMAGE, _METADATA):
        return file.path, {}
    holder = file.path.parent if own else file.path
    names = [path.name for path in holder.iterdir()] if own else file.members
    products: dict[str, dict[str, str]] = {}
    # The file that was named comes last, and so replaces a copy in another format.
    for name in sorted(names, key=lambda name: (name == file.path.name, name)):
        match = _PART.fullmatch(name)
        if not match or match[3].lower() == "hdr" or Path(name).name[0] == ".":
            continue
        if not own or own[1].lower() == match[1].lower():
            products.setdefault(match[1].upper(), {})[match[2].upper()] = name
    return holder, {
        stem: parts
        for stem, parts in products.items()
        if _IMAGE in parts or (own and _lists_bands(holder, parts))
    }


def _lists_bands(folder: Path, parts: dict[str, str]) -> bool:
    xml = read_member(folder, parts[_METADATA]) if _METADATA in parts else b""
    return b"<bandCharacterisation" in xml


def _described(xml: bytes, storage: Storage, origin: Path) -> Raster:
    """Return the values with what the XML file says of them."""
    n_bands = storage.shape[2]
    bands = _element(xml, "bandCharacterisation", origin)
    if len(bands) != n_bands:
        raise ValueError(
            f"{origin} describes {len(bands)} bands, but the image has {n_bands}."
        )

    def listed(parent: ElementTree.Element, *tags: str) -> Any:
        texts = [x.text or "" for band in parent for x in band if x.tag.lower() in tags]
        return as_numbers(" ".join(texts), tags[0], origin, n_bands) if texts else None

    bands[:] = sorted(bands, key=lambda band: band.get("number", "").zfill(9))
    statistics = _element(xml, "bandStatistics", origin)
    means = listed(statistics, "mean") if len(statistics) == n_bands else None
    good = None if means is None else means != _DEAD_MEAN
    gains, offsets = listed(bands, "gainofband"), listed(bands, "offsetofband")
    gains, offsets = 1 if gains is None else gains, 0 if offsets is None else offsets
    centres = listed(bands, "wavelengthcenterofband")
    widths = listed(bands, "fwhmofband", "wavelengthwidthofband")
    background = _element(xml, "backgroundValue", origin).text
    return Raster(
        storage,
        (),
        nodata=as_number(background, "backgroundValue", origin) if background else None,
        **checked_scale(gains, offsets, n_bands, origin),
        **stated_bands(centres, widths, "nm", origin, good)._asdict(),
    )


def _element(xml: bytes, tag: str, origin: Path) -> ElementTree.Element:
    """Parse one element alone: the megabytes of orbit data take 100 times as long."""
    start, end = xml.find(f"<{tag}".encode()), xml.find(f"</{tag}>".encode())
    if start < 0:
        return ElementTree.Element(tag)
    try:
        return ElementTree.fromstring(xml[start : max(start, end + len(tag) + 3)])
    except ElementTree.ParseError as error:
        raise ValueError(
            f"{origin} is truncated or damaged in <{tag}>: {error}"
        ) from None


DLR = Reader("EnMAP, DESIS", "image", lambda file: bool(_products(file)[1]), open_dlr)
