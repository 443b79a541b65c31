"""Pairing a ``.hdr`` file with the data that it describes."""

import glob
from pathlib import Path

DATA_SUFFIXES = ("", ".img", ".dat", ".bsq", ".bil", ".bip", ".raw", ".bin", ".sli")
# Files that share an image's stem, but never hold its raw values.
_OTHER_SUFFIXES = {
    *(".hdr", ".xml", ".ovr", ".msk", ".aux", ".sta", ".stx", ".prj", ".enp", ".roi"),
    *(".txt", ".csv", ".tsv", ".log", ".json", ".geojson", ".gpkg", ".shp", ".shx"),
    *(".dbf", ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pdf", ".vrt", ".zip", ".npz"),
    *(".npy", ".mat", ".h5", ".nc"),
}


def find_envi_files(path: Path) -> tuple[Path, Path]:
    """Return the header's path and the data's, given either or their shared stem."""
    header = header_of(path)
    if header is None and path.is_file():
        raise missing_header(path)
    if header is None:
        raise FileNotFoundError(f"{path} does not exist, or is not a file.")
    if path.is_file() and path.suffix.lower() != ".hdr":
        return header, path
    found = data_files_of(header)
    if not found:
        raise _missing("data file", header, _data_names(header))
    if len(found) > 1:
        choices = " or ".join(data.name for data in found)
        raise ValueError(
            f"{header} could describe {choices}. Give the data file's path."
        )
    return header, found[0]


def header_of(path: Path) -> Path | None:
    """Return the path if it is a header's, or else the header beside it, if any."""
    if not path.name:
        return None
    names = [path.name] if path.suffix.lower() == ".hdr" else _header_names(path)
    if not path.is_file() or path.suffix.lower() in _OTHER_SUFFIXES:
        names = names[:1]
    return next(iter(_existing(path.parent, names)), None)


def missing_header(path: Path) -> FileNotFoundError:
    """Return the error for raw data that has no header."""
    return _missing("header", path, _header_names(path))


def data_files_of(header: Path) -> list[Path]:
    """Return the files that a header could describe.

    Cameras' makers invent extensions. If no file has a usual one, the answer is the
    largest file with the header's stem.
    """
    names = _data_names(header)
    found = _existing(header.parent, names) or _existing(
        header.parent, [f"{name}.gz" for name in names]
    )
    if own := [data for data in found if _has_header(data, header)]:
        return own
    others = header.parent.glob(f"{glob.escape(header.stem)}.*")
    others = (data for data in others if data.is_file() and data.suffix != ".hdr")
    own = [data for data in others if _has_header(data, header)]
    return sorted(own, key=lambda data: data.stat().st_size)[-1:] or found


def _has_header(data: Path, header: Path) -> bool:
    nearest = header_of(data)
    return nearest is not None and nearest != data and nearest.samefile(header)


def _header_names(path: Path) -> list[str]:
    bare = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    return [f"{name}.hdr" for name in (path.name, bare.name, bare.stem)]


def _data_names(header: Path) -> list[str]:
    return [header.stem + suffix for suffix in DATA_SUFFIXES]


def _existing(folder: Path, names: list[str]) -> list[Path]:
    """Return the files of these names, with an extension in either case."""
    found: list[Path] = []
    for name in names:
        path = folder / name
        for spelling in (path, path.with_name(path.stem + path.suffix.upper())):
            if spelling.is_file() and not any(map(spelling.samefile, found)):
                found.append(spelling)
    return found


def _missing(partner: str, path: Path, names: list[str]) -> FileNotFoundError:
    tried = ", ".join(dict.fromkeys(names))
    return FileNotFoundError(f"Found no ENVI {partner} for {path}. Tried {tried}.")
