"""Writing ENVI images."""

from pathlib import Path

import numpy as np

from skhsi.io._images.band_facts import INDEX_KEY, N_ORIGINAL_KEY
from skhsi.io._images.envi_data import DATA_TYPES
from skhsi.io._images.envi_map_info import format_map_info
from skhsi.io._images.header import format_header
from skhsi.io._writing.map_values import Image


def write_envi(data_path: Path, header_path: Path, image: Image) -> None:
    """Write an image, in the interleave that its extension names or else BSQ."""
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
        **format_map_info(image.grid, image.shape),
        "data ignore value": image.nodata,
        "band names": image.band_names,
        "wavelength units": None if image.wavelengths is None else "Nanometers",
        "wavelength": image.wavelengths,
        "fwhm": image.fwhm,
        **_class_fields(image),
    }
    if image.origin:
        fields[N_ORIGINAL_KEY], fields[INDEX_KEY] = image.origin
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


def _class_fields(image: Image) -> dict[str, object]:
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
