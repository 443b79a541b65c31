"""The variables of a MATLAB file, of any version."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

NUMERIC_CLASSES = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def is_hdf5_matlab(path: Path) -> bool:
    """Return whether a MATLAB file is of version 7.3, which is HDF5."""
    with path.open("rb") as file, _naming_damage(path):
        return bool(scipy.io.matlab.matfile_version(file)[0] == 2)


def matlab_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """Return the shape of each numeric variable, without loading any."""
    if is_hdf5_matlab(path):
        h5py = import_extra("h5py", "io")
        with _naming_damage(path), h5py.File(path) as file:
            listing = [
                (name, node.shape[::-1], _matlab_class(node))
                for name, node in file.items()
                if isinstance(node, h5py.Dataset)
            ]
    else:
        with _naming_damage(path):
            listing = scipy.io.whosmat(path)
    return {name: shape for name, shape, kind in listing if kind in NUMERIC_CLASSES}


def load_matlab(path: Path, names: Collection[str] | None = None) -> dict[str, Array]:
    """Load some variables, or all, with the shapes that MATLAB shows.

    Of a version 7.3 file, only numeric variables are read.
    """
    if is_hdf5_matlab(path):
        wanted = [name for name in matlab_shapes(path) if not names or name in names]
        with _naming_damage(path), import_extra("h5py", "io").File(path) as file:
            return {name: file[name][()].T for name in wanted}
    with _naming_damage(path):
        variables = scipy.io.loadmat(path, variable_names=names and list(names))
    return {name: value for name, value in variables.items() if name[:2] != "__"}


def load_structs(path: Path) -> dict[str, Any]:
    """Load the structs of a file before version 7.3, as nested dicts."""
    with _naming_damage(path):
        names = [name for name, _, kind in scipy.io.whosmat(path) if kind == "struct"]
        if not names:
            return {}
        loaded = scipy.io.loadmat(path, variable_names=names, simplify_cells=True)
    return {name: loaded[name] for name in names}


def _matlab_class(node: Any) -> str:
    return np.bytes_(node.attrs.get("MATLAB_class", b"double")).decode()


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # SciPy reports damage under a dozen types.
        raise ValueError(
            f"{path} is truncated, damaged or not a MATLAB file: {error}"
        ) from error
