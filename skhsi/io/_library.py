"""Reading and writing spectral libraries."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from skhsi.base import check_option
from skhsi.io._images.matlab import load_matlab, matlab_shapes
from skhsi.io._library_csv import read_csv_library, write_csv_library
from skhsi.io._library_envi import read_envi_library, write_envi_library
from skhsi.io._writing.atomic import atomic_outputs
from skhsi.library import SpectralLibrary
from skhsi.utils.wavelengths import to_nanometres

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
# The USGS matrix starts with each band's wavelength, width and channel number.
USGS_LEADING_COLUMNS = 3


def read_library(
    path: str | PathLike[str],
    *,
    classes: str | None = None,
    spectra_in: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> SpectralLibrary:
    """Read an ENVI spectral library, a table of spectra or the USGS MATLAB file.

    Wavelengths become nm. Missing values and bad bands become NaN, and a header's
    reflectance scale factor is divided out. Bands keep the file's order.

    Parameters
    ----------
    path : str or path-like
        A ``.csv``, ``.tsv`` or ``.txt`` table; a ``.mat`` file that holds
        ``datalib`` and ``names``; or an ENVI library's header or data file.
    classes : str, optional
        The heading of the column that gives each spectrum's class: in the table
        itself, where "class" is the default, or in the ``.csv`` file beside an ENVI
        library.
    spectra_in : {"rows", "columns"}, optional
        Needed only for a table that could be read either way.
    decimal : {".", ","}, optional
        Needed only for a table whose numbers could be read either way.
    encoding : str, default="utf-8"
        A table's text encoding.

    Returns
    -------
    SpectralLibrary

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "field.csv")
    ...     _ = path.write_text("wavelength;grass;soil\\n0,55;0,1;0,2\\n0,86;0,5;0,3")
    ...     read_library(path)
    <SpectralLibrary: 2 spectra, 2 bands, 550-860 nm>
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if spectra_in is not None:
        check_option(spectra_in, "spectra_in", ("rows", "columns"))
    if decimal is not None:
        check_option(decimal, "decimal", (".", ","))
    if suffix in (".xls", ".xlsx", ".ods"):
        raise ValueError(f"{path} is a workbook. Save its sheet as CSV UTF-8.")
    if suffix in TABLE_SUFFIXES:
        return read_csv_library(path, classes, spectra_in, decimal, encoding)
    if suffix != ".mat":
        return read_envi_library(path, classes, encoding)
    if classes:
        raise ValueError(f"{path} is a MATLAB library, which has no classes.")
    return _read_usgs_matlab(path)


def write_library(
    path: str | PathLike[str],
    library: SpectralLibrary,
    *,
    overwrite: bool = False,
    inputs: Sequence[Path] = (),
) -> Path:
    """Write a library as ENVI or CSV, whole or not at all.

    An ENVI header cannot hold commas or braces in a name: they become semicolons
    and parentheses. In a CSV file, a name that a spreadsheet would run as a formula
    gets a leading apostrophe, which :func:`read_library` removes. A CSV file that
    would not read back, as with a spectrum named "fwhm", is refused.

    Parameters
    ----------
    path : str or path-like
        ``name.csv``, or ``name.sli``, whose header is ``name.hdr``, or
        ``name.sli.hdr`` if that name is another file's.
    library : SpectralLibrary
    overwrite : bool, default=False
        Whether an existing library may be replaced.
    inputs : sequence of Path, optional
        Files that must not be replaced even then.

    Returns
    -------
    Path
        The file that holds the values.
    """
    path = Path(path).expanduser()
    if not isinstance(library, SpectralLibrary):
        raise TypeError(
            f"Expected a SpectralLibrary; got {type(library).__name__}. Wrap an array "
            "in SpectralLibrary(spectra, names, wavelengths=...)."
        )
    if path.suffix.lower() == ".csv":
        with atomic_outputs([path], overwrite=overwrite, inputs=inputs) as drafts:
            write_csv_library(drafts[0], library)
            if not _reads_back(drafts[0], library):
                raise ValueError(
                    f"Cannot write {path}: in a table, these names would be taken for "
                    "wavelengths or headings. Rename the spectra, or write a .sli file."
                )
        return path
    if path.suffix.lower() != ".sli":
        raise ValueError(f"Cannot write {path}: a library's name ends in .sli or .csv.")
    # name.hdr may be an image's header, and readers try name.sli.hdr before it.
    short, long = path.with_suffix(".hdr"), path.with_name(f"{path.name}.hdr")
    is_taken = long.exists() or (short.exists() and not path.exists())
    files = [path, long if is_taken else short]
    with atomic_outputs(files, overwrite=overwrite, inputs=inputs) as (data, header):
        write_envi_library(data, header, library)
    return path


def _reads_back(table: Path, library: SpectralLibrary) -> bool:
    """Return whether a table gives each spectrum back, under its name."""
    try:
        found = read_csv_library(table, None, None, None, "utf-8")
    except ValueError:
        return False
    return found.spectra.shape == library.spectra.shape and all(
        ours.split() in (theirs.split(), [])
        for ours, theirs in zip(library.names, found.names, strict=True)
    )


def _read_usgs_matlab(path: Path) -> SpectralLibrary:
    variables = load_matlab(path, ["datalib", "names"])
    if len(variables) < 2:
        raise ValueError(
            f"{path} is not laid out as the USGS library, with 'datalib' and 'names'; "
            f"it holds {matlab_shapes(path)}. Load the spectra yourself and pass them, "
            "as rows, to SpectralLibrary."
        )
    columns, names = variables["datalib"].T, variables["names"]
    if names.dtype.kind in "iu":
        names = np.array(["".join(map(chr, codes)) for codes in names])
    names = np.array([" ".join(np.ravel(name)).strip() for name in names.ravel()])
    if not USGS_LEADING_COLUMNS < len(columns) == len(names):
        raise ValueError(
            f"{path} has {len(names)} names for the {len(columns)} columns of "
            "'datalib', which are wavelength, width, channel and then the spectra."
        )
    wavelengths, fwhm = to_nanometres(columns[0], columns[1])
    spectra = np.s_[USGS_LEADING_COLUMNS:]
    return SpectralLibrary(
        columns[spectra], names[spectra], wavelengths=wavelengths, fwhm=fwhm
    )
