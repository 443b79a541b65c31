"""Opening HDF5 files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skhsi.io._problems import reporting_damage
from skhsi.utils.extras import import_extra


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Open an HDF5 file for reading, and name it if it proves damaged."""
    h5py = import_extra("h5py", "io")
    errors = KeyError, OSError, RuntimeError
    with reporting_damage(path, *errors), h5py.File(path, "r") as file:
        yield file


def datasets_in(file: Any) -> dict[str, Any]:
    """Return the arrays by their full names. Links to other files are not followed."""
    nodes: dict[str, Any] = {}
    file.visititems(nodes.__setitem__)
    return {
        name: node
        for name, node in nodes.items()
        if getattr(node, "shape", None) is not None
    }


def dataset_names(path: Path) -> set[str]:
    """Return the full names of a file's arrays."""
    with open_hdf5(path) as file:
        return set(datasets_in(file))
