"""ENVI images."""

from pathlib import Path

import numpy as np

from skhsi.io._images.envi_data import DATA_TYPES, RawLayout, find_envi_files
from skhsi.io._images.envi_map_info import format_map_info, read_map_info
from skhsi.io._images.header import format_header, is_library, read_header
from skhsi.io._raster import Raster, Request, band_facts
from skhsi.io._recognition import Probe, Reader
from skhsi.io._storage import MappedStorage
from skhsi.io._writing.map_values import Map


def open_envi(path: Path, request: Request) -> Raster:
    """Open an image, given the path of its header or of its data."""
    header_path, data_path = find_envi_files(path)
    header = read_header(header_path)
    if "library" in header.text("file type").lower():
        raise ValueError(f"{path} is a spectral library: open it with read_library.")
    storage = MappedStorage(RawLayout.from_header(header, data_path))
    lookup = header.numbers("class lookup")
    lookup = np.nan_to_num([] if lookup is None else lookup).clip(0, 255).astype(int)
    colors = zip(*(lookup[channel::3].tolist() for channel in range(3)), strict=False)
    return Raster(
        storage,
        (data_path, header_path),
        read_map_info(header),
        class_names=dict(enumerate(header.names("class names") or ())),
        colors=dict(enumerate(colors)),
        **band_facts(header, storage.shape[2]),
    )


def write_envi(data_path: Path, header_path: Path, image: Map) -> None:
    """Write a map, in the interleave that its extension names or else BSQ."""
    n_rows, n_cols, n_bands = image.shape
    suffix = data_path.suffix.lower()
    interleave = suffix[1:] if suffix in (".bil", ".bip") else "bsq"
    codes = {np.dtype(name): code for code, name in DATA_TYPES.items()}
    fields = {
        "samples": n_cols,
        "lines": n_rows,
        "bands": n_bands,
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": codes[image.dtype],
        "interleave": interleave,
        "byte order": 0,
        **format_map_info(image.georeference, image.shape),
        "data ignore value": image.nodata,
        "band names": image.band_names,
        **_class_fields(image),
    }
    header_path.write_text(format_header(fields), "utf-8")
    stored = image.dtype.newbyteorder("<")
    with data_path.open("wb") as file:
        for rows, strip in image.strips():
            if interleave == "bsq":
                for band in range(n_bands):
                    file.seek((band * n_rows + rows.start) * n_cols * stored.itemsize)
                    file.write(np.ascontiguousarray(strip[..., band], stored).data)
            else:
                ordered = strip.transpose(0, 2, 1) if interleave == "bil" else strip
                file.write(np.ascontiguousarray(ordered, stored).data)


def _class_fields(image: Map) -> dict[str, object]:
    if not image.colors:
        return {}
    values = range(max(image.colors) + 1)
    names = {0: "Unclassified"} | image.class_names
    return {
        "file type": "ENVI Classification",
        "classes": len(values),
        "class names": [names.get(value, value) for value in values],
        "class lookup": [c for v in values for c in image.colors.get(v, (0, 0, 0))],
    }


def _is_envi_image(file: Probe) -> bool:
    return file.envi_header is not None and not is_library(file.envi_header)


ENVI = Reader("ENVI", "image", _is_envi_image, open_envi)
