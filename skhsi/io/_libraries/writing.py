"""Writing spectral libraries."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from skhsi.io._libraries.common import Options
from skhsi.io._libraries.envi import write_envi_library
from skhsi.io._libraries.own_csv import OWN_CSV, write_own_csv
from skhsi.io._writing.atomic import atomic_outputs
from skhsi.library import SpectralLibrary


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
            write_own_csv(drafts[0], library)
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
        found = OWN_CSV.read(table, Options())
    except ValueError:
        return False
    return found.spectra.shape == library.spectra.shape and all(
        ours.split() in (theirs.split(), [])
        for ours, theirs in zip(library.names, found.names, strict=True)
    )
