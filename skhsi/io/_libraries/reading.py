"""Reading spectral libraries, from a file or from many."""

import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from skhsi.io._images.envi_files import find_envi_files
from skhsi.io._images.matlab import matlab_shapes
from skhsi.io._libraries.common import Options
from skhsi.io._libraries.envi import ENVI_LIBRARY
from skhsi.io._libraries.joining import join
from skhsi.io._libraries.table import TABLE
from skhsi.io._libraries.usgs import NOT_A_SPECTRUM, record_title
from skhsi.io._problems import warn
from skhsi.io._readers import find_reader, recognise
from skhsi.io._recognition import Probe
from skhsi.library import SpectralLibrary
from skhsi.utils.parameters import check_option

MAX_FILES = 100_000
WORKBOOKS = (".xls", ".xlsx", ".ods")
# The heading of a single spectrum often says what it measures, not what it is.
_QUANTITY = re.compile(
    r"(?i)\W*(refl|trans[m.]|absorb|emissiv|radiance|intensity|value|counts|[rty]\b)[a-z.]*"
    r"\W*([(\[].*)?"
)


def read_library(
    path: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    classes: str | None = None,
    spectra_in: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    unit: str | None = None,
    field: str | None = None,
) -> SpectralLibrary:
    """Read a library, a table of spectra, or a folder of spectrometer files.

    Wavelengths become nm, and percent becomes a fraction. Missing values and bad
    bands become NaN, and a header's reflectance scale factor is divided out. Bands
    keep the file's order. A warning names whatever is left out.

    Parameters
    ----------
    path : path-like, or a list of them
        A text table; an ENVI library's header or data file, or its ASCII plot; an
        ASD, SED or SIG file; a spectrum of ECOSTRESS, ASTER or splib07; the USGS
        ``.mat`` file; or an EnMAP-Box GeoPackage or GeoJSON. The content tells the
        format. A folder, with those below it, or a list gives one library.
    classes : str, optional
        The heading, field or key that gives each spectrum's class, by default
        "class". For an ENVI library, it is a column of the ``.csv`` file beside it.
    spectra_in : {"rows", "columns"}, optional
        Needed only for a table that could be read either way.
    decimal : {".", ","}, optional
        Needed only for a table whose numbers could be read either way.
    encoding : str, default="utf-8"
        The encoding of text files.
    unit : {"nm", "um", "cm-1"}, optional
        The unit of the file's axis, needed only if it is unstated and unclear.
    field : str, optional
        The EnMAP-Box field that holds the spectra, by default "profiles".

    Returns
    -------
    SpectralLibrary

    See Also
    --------
    write_library : Save a library as CSV or ENVI.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "field.csv")
    ...     _ = path.write_text("wavelength;grass;soil\\n0,55;0,1;0,2\\n0,86;0,5;0,3")
    ...     read_library(path)
    <SpectralLibrary: 2 spectra, 2 bands, 550-860 nm>
    """
    for value, name, choices in (
        (spectra_in, "spectra_in", ("rows", "columns")),
        (decimal, "decimal", (".", ",")),
        (unit, "unit", ("nm", "um", "cm-1")),
    ):
        if value is not None:
            check_option(value, name, choices)
    options = Options(classes, spectra_in, decimal, encoding, unit, field)
    origin: object = "the list"
    if isinstance(path, str | PathLike):
        origin = Path(path).expanduser()
        if not origin.is_dir():
            return _read_file(origin, options)
        path = [origin]
    parts: list[SpectralLibrary] = []
    items = [Path(each).expanduser() for each in path]
    companions = dict.fromkeys(filter(_is_usgs_companion, items))
    options.shared["folders"] = [item.absolute().parent for item in companions]
    for item in items:
        if item.is_dir():
            parts += _read_folder(item, options)
        elif item not in companions:
            parts.append(_named_after(item, _read_file(item, options)))
    return join(origin, parts)


def _read_file(path: Path, options: Options) -> SpectralLibrary:
    if path.suffix.lower() in WORKBOOKS:
        raise ValueError(f"{path} is a workbook. Save its sheet as CSV UTF-8.")
    if Probe(path).starts(b"MATLAB") and not recognise(path, "library"):
        raise ValueError(
            f"{path} is not laid out as the USGS library, with 'datalib' and 'names'; "
            f"it holds {matlab_shapes(path)}. Load the spectra yourself and pass them, "
            "as rows, to SpectralLibrary."
        )
    library: SpectralLibrary = find_reader(path, "library").read(path, options)
    return library


def _read_folder(folder: Path, options: Options) -> Iterator[SpectralLibrary]:
    """Read each file once. Notes and photographs are passed over, with a warning."""
    readers = {path: recognise(path, "library") for path in _files_below(folder)}
    for path in [path for path, reader in readers.items() if reader is ENVI_LIBRARY]:
        header, data = find_envi_files(path)
        for companion in header, data.with_suffix(".csv"):
            readers.pop(companion, None)
    skipped = []
    for path, reader in readers.items():
        if reader is None:
            skipped.append(f"{path} is not a library.")
        elif path.name.lower().startswith("errorbars"):
            skipped.append(f"{path} holds error bars.")
        elif not _is_usgs_companion(path):
            try:
                yield _named_after(path, reader.read(path, options))
            except ValueError as error:
                if reader is not TABLE:
                    raise
                skipped.append(str(error))
    if skipped:
        reasons = " ".join(skipped[:10])
        warn(f"Left out {len(skipped)} of the files in {folder}: {reasons}")


def _files_below(folder: Path) -> list[Path]:
    """Return the files that are not hidden, with "2" before "10"."""
    keys = {}
    for n_seen, path in enumerate(folder.rglob("*")):
        if n_seen == MAX_FILES:
            raise ValueError(f"{folder} holds over {MAX_FILES:,} files. Pass a list.")
        name = f"/{path.relative_to(folder).as_posix()}"
        if "/." not in name and path.is_file():
            keys[path] = re.sub(r"\d+", lambda run: run[0].zfill(20), name.casefold())
    return sorted(keys, key=lambda path: (keys[path], path))


def _is_usgs_companion(path: Path) -> bool:
    """Return whether a file holds splib07's wavelengths, widths or error bars."""
    return bool(NOT_A_SPECTRUM.match(record_title(Probe(path)) or ""))


def _named_after(path: Path, library: SpectralLibrary) -> SpectralLibrary:
    """Name a single spectrum after its file, if it is headed "Reflectance" or so."""
    if len(library) > 1 or not _QUANTITY.fullmatch(library.names[0]):
        return library
    return SpectralLibrary(
        library.spectra,
        [path.stem],
        classes=library.classes,
        wavelengths=library.wavelengths,
        fwhm=library.fwhm,
    )
