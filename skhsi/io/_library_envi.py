"""ENVI spectral libraries, and the table of classes that may lie beside one."""

from pathlib import Path

import numpy as np

from skhsi.io._images.envi_data import DATA_TYPES, RawLayout, find_envi_files
from skhsi.io._images.header import Header, format_header, read_header
from skhsi.io._library_cells import label, read_cells, unify_spellings
from skhsi.io._library_csv import find_heading
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import float_type
from skhsi.utils.fill import is_measured
from skhsi.utils.wavelengths import to_nanometres

# The format has no field for classes. Other programs pass over one they do not know.
CLASSES_KEY = "spectra classes"


def read_envi_library(
    path: Path, classes: str | None, encoding: str
) -> SpectralLibrary:
    """Read a library, given its header or its data file."""
    header_path, data_path = find_envi_files(path)
    header = read_header(header_path)
    layout = RawLayout.from_header(header, data_path)
    n_spectra, n_bands, n_planes = layout.shape
    is_library = (
        "library" in header.text("file type").lower() or "spectra names" in header
    )
    if n_planes != 1 or not is_library:
        raise ValueError(f"{path} is an image, not a spectral library: use read_scene.")

    raw = layout.map()[..., 0]
    measured = is_measured(raw, header.number("data ignore value"))
    if (good := header.numbers("bbl", n_bands)) is not None:
        measured &= good != 0
    spectra = SpectralLibrary(
        np.where(measured, raw.astype(float_type(raw.dtype)), np.nan)
    )
    scale = header.number("reflectance scale factor") or 1
    wavelengths, fwhm = to_nanometres(
        header.numbers("wavelength", n_bands),
        header.numbers("fwhm", n_bands),
        header.text("wavelength units"),
    )
    names = _names(header, "spectra names", n_spectra)
    labels = _names(header, CLASSES_KEY, n_spectra)
    if classes:
        table = data_path.with_suffix(".csv")
        labels = unify_spellings(
            _read_classes(table, names, n_spectra, classes, encoding)
        )
    return SpectralLibrary(
        spectra.spectra / scale,
        names,
        classes=labels,
        wavelengths=wavelengths,
        fwhm=fwhm,
    )


def write_envi_library(data: Path, header: Path, library: SpectralLibrary) -> None:
    """Write the values, in their own precision, and their header."""
    stored = library.spectra.dtype.str[1:]
    fields = {
        "samples": library.spectra.shape[1],
        "lines": len(library),
        "bands": 1,
        "header offset": 0,
        "file type": "ENVI Spectral Library",
        "data type": next(code for code, kind in DATA_TYPES.items() if kind == stored),
        "interleave": "bsq",
        "byte order": 0,
        "wavelength units": None if library.wavelengths is None else "Nanometers",
        "wavelength": library.wavelengths,
        "fwhm": library.fwhm,
        "spectra names": library.names,
        CLASSES_KEY: library.classes,
    }
    data.write_bytes(library.spectra.astype(f"<{stored}").tobytes())
    header.write_text(format_header(fields), encoding="utf-8")


def _names(header: Header, key: str, count: int) -> list[str] | None:
    names = header.names(key, count)
    if names is None and key in header:
        raise ValueError(
            f"{header.origin}: '{key}' lists {len(header.names(key) or ())} items for "
            f"{count} spectra. A comma inside a name splits it in two."
        )
    return names


def _read_classes(
    path: Path, names: list[str] | None, count: int, classes: str, encoding: str
) -> list[str]:
    """Read one column of a table that has a row for each spectrum."""
    if not path.is_file():
        raise FileNotFoundError(f"classes={classes!r} needs the table {path}.")
    table = np.vectorize(label, otypes=[object])(read_cells(path, encoding).text)
    top = int((table != "").sum(axis=1).argmax())
    top = next((i for i, row in enumerate(table[:top]) if classes in row), top)
    column = find_heading(dict(enumerate(table[top])), classes, path)
    body = table[top + 1 :]
    if names is None and len(body) == count:
        return list(body[:, column])
    wanted = [_comparable(name) for name in names or ()]
    for keys in body.T:
        keys = [_comparable(key) for key in keys]
        if keys == wanted:
            return list(body[:, column])
        found = dict(zip(keys, body[:, column], strict=True))
        is_consistent = len(set(zip(keys, body[:, column], strict=True))) == len(found)
        if wanted and is_consistent and found.keys() >= set(wanted):
            return [found[name] for name in wanted]
        # Rows in the library's order may spell a few names in another way.
        respelt = [key for key, name in zip(keys, wanted, strict=False) if key != name]
        is_in_order = len(keys) == len(wanted) and set(respelt).isdisjoint(wanted)
        if is_in_order and 10 * len(respelt) <= count:
            return list(body[:, column])
    raise ValueError(
        f"{path} has no column that lists the library's {count} names, each with one "
        "class, so its classes cannot be assigned."
    )


def _comparable(name: str) -> str:
    """Keep what survives in a header, which cannot hold all punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))
