"""ENVI spectral libraries, and the table of classes that may lie beside one."""

from pathlib import Path

import numpy as np

from skhsi.io._images.envi_data import DATA_TYPES, RawLayout
from skhsi.io._images.envi_files import find_envi_files
from skhsi.io._images.header import Header, format_header, is_library, read_header
from skhsi.io._libraries import common
from skhsi.io._libraries.table_cells import split_cells
from skhsi.io._libraries.usgs import NOT_A_SPECTRUM
from skhsi.io._problems import warn
from skhsi.io._recognition import Probe, Reader
from skhsi.io._spelling import unguarded, unify_spellings
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import float_type
from skhsi.utils.fill import is_measured

# The format has no field for classes. Other programs pass over one they do not know.
CLASSES_KEY = "spectra classes"
# Convolving a spectrum spreads a little of its huge fill value into nearby bands.
SMEARED_FILL = 1e10


def _recognises(file: Probe) -> bool:
    # A table may share its name with a library, and so with the header.
    is_other = common.is_text(file) or file.head.lstrip().startswith(b"<")
    if is_other and file.path.suffix.lower() not in (".hdr", ".sli"):
        return False
    return file.envi_header is not None and is_library(file.envi_header)


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    header_path, data_path = find_envi_files(path)
    header = read_header(header_path)
    layout = RawLayout.from_header(header, data_path)
    n_spectra, n_bands, n_planes = layout.shape
    if n_planes != 1:
        raise ValueError(f"{path} is an image, not a spectral library: use read_scene.")

    raw = layout.map()[..., 0]
    measured = is_measured(raw, header.number("data ignore value"))
    if (header.number("data ignore value") or 0) < -SMEARED_FILL:
        measured &= raw > -SMEARED_FILL
    if (good := header.numbers("bbl", n_bands)) is not None:
        measured &= good != 0
    spectra = np.where(measured, raw.astype(float_type(raw.dtype)), np.nan)
    wavelengths, fwhm = common.bands_in_nm(
        path,
        options,
        header.numbers("wavelength", n_bands),
        header.text("wavelength units"),
        header.numbers("fwhm", n_bands),
    )
    names = _names(header, "spectra names", n_spectra)
    labels = _names(header, CLASSES_KEY, n_spectra)
    if options.classes:
        table = data_path.with_suffix(".csv")
        labels = unify_spellings(_read_classes(table, names, n_spectra, options))
    library = SpectralLibrary(
        spectra / (header.number("reflectance scale factor") or 1),
        names,
        classes=labels,
        wavelengths=wavelengths,
        fwhm=fwhm,
    )
    return library if labels else _without_usgs_records(path, library)


def _without_usgs_records(path: Path, library: SpectralLibrary) -> SpectralLibrary:
    """Leave out the wavelengths, widths and error bars among splib07's spectra."""
    is_record = np.array([bool(NOT_A_SPECTRUM.match(name)) for name in library.names])
    if is_record.all() or not is_record.any():
        return library
    kinds = list(dict.fromkeys(library.names[is_record].tolist()))[:4]
    warn(f"{path}: left out {is_record.sum()} rows that are not spectra: {kinds}.")
    return library[~is_record]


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
    path: Path, names: list[str] | None, count: int, options: common.Options
) -> list[str]:
    """Read one column of a table that has a row for each spectrum."""
    classes = options.classes or ""
    if not path.is_file():
        raise FileNotFoundError(f"classes={classes!r} needs the table {path}.")
    cells, _ = split_cells(path, common.read_text(path, options), ";\t|,")
    table = np.vectorize(unguarded, [object])(cells[cells.astype(bool).any(axis=1)])
    # The headings are in the fullest line, or in one above it that has the wanted one.
    top = int((table != "").sum(axis=1).argmax())
    top = next((i for i, row in enumerate(table[:top]) if classes in row), top)
    column = common.find_heading(path, classes, list(table[top]))
    body = table[top + 1 :]
    if names is None and len(body) == count:
        return list(body[:, column])
    wanted = [_comparable(name) for name in names or ()]
    for keys in body.T:  # Any column may hold the names.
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


ENVI_LIBRARY = Reader("ENVI library", "library", _recognises, _read)
