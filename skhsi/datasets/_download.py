"""Finding a public file in the data folder, or downloading it there."""

import hashlib
import os
from pathlib import Path
from typing import TypeAlias

from skhsi.datasets._registry import FILES
from skhsi.io import load_matlab
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

Folder: TypeAlias = str | os.PathLike[str] | None


def locate(name: str, data_home: Folder, download: bool) -> Path:
    """Return the path of a registered file whose content has the pinned hash."""
    home = data_home or os.environ.get("SKHSI_DATA") or "~/skhsi_data"
    path = Path(home).expanduser() / name
    digest, *addresses = FILES[name]
    if path.exists():
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != digest:
            # It may be the user's own work, so it is never replaced.
            raise OSError(
                f"{path} is not the published file: its SHA-256 is {found}, not "
                f"{digest}. Move it away to download it again."
            )
    elif download:
        _download(path, digest, addresses)
    else:
        raise FileNotFoundError(
            f"{path} is missing. Pass download=True, or point data_home= or SKHSI_DATA "
            f"at a folder that holds {name}."
        )
    return path


def only_array(path: Path) -> Array:
    """Return the single variable of a MATLAB file."""
    (array,) = load_matlab(path).values()
    return array


def _download(path: Path, digest: str, addresses: list[str]) -> None:
    pooch = import_extra("pooch", "io")
    path.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for address in addresses:
        try:
            # The file gets its name only once its hash has been checked.
            pooch.retrieve(address, f"sha256:{digest}", path.name, path.parent)
        except (OSError, ValueError) as error:
            failures.append(f"{address} ({error})")
        else:
            return
    raise OSError(
        f"Could not download {path.name} from {' or '.join(failures)}. A copy from "
        f"elsewhere can be saved as {path}."
    )
