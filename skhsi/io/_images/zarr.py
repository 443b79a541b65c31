"""Zarr stores in a folder: one array, or a group as xarray writes it."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._images.conventions import raster_in
from skhsi.io._images.variables import Variable, Variables, VariableStorage
from skhsi.io._problems import check_claimed_size, damaged
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Probe, Reader
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

_MARKERS = ("zarr.json", ".zgroup", ".zarray")


class _ZarrStorage(VariableStorage):
    def check_plausible(self) -> None:
        claimed = prod(self.shape) * self.dtype.itemsize
        check_claimed_size(self.path, _stored_bytes(self.path), claimed)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """Yield the store's root as a group, even if it is a single array."""
    zarr = import_extra("zarr", "io")
    try:
        root = zarr.open(zarr.storage.LocalStore(path, read_only=True), mode="r")
        yield {"": root} if isinstance(root, zarr.Array) else root
    except Exception as error:  # Each codec has its own type of error.
        if str(path) in str(error):  # One of ours, which names the file already.
            raise
        raise damaged(path, error) from error


def open_zarr(path: Path, request: Request) -> Raster:
    """Open the image in a store."""
    with _opened(path) as root:
        is_bare = isinstance(root, dict)
        nodes = root.items() if is_bare else root.members(max_depth=None)
        arrays = {n: _variable(path, n, a) for n, a in nodes if hasattr(a, "shape")}
        return raster_in(
            Variables(path, arrays, {} if is_bare else root.attrs), request
        )


def _variable(path: Path, name: str, array: Any) -> Variable:
    codecs = (*array.filters, *array.compressors)
    if any("pickle" in type(codec).__name__.lower() for codec in codecs):
        raise ValueError(
            f"{path} holds '{name}' as a pickle, which could run any code."
        )
    attrs = dict(array.attrs)
    dims = getattr(array.metadata, "dimension_names", None)
    # Where xarray keeps the fill value depends on the version of the format.
    if "_ARRAY_DIMENSIONS" in attrs:
        dims, attrs["_FillValue"] = attrs["_ARRAY_DIMENSIONS"], array.fill_value
    elif isinstance(attrs.get("_FillValue"), str) and array.dtype.kind == "f":
        attrs["_FillValue"] = np.frombuffer(
            base64.b64decode(attrs["_FillValue"]), "<f8"
        )

    def read() -> Array:
        check_claimed_size(path, _stored_bytes(path), array.nbytes, in_memory=True)
        return np.asarray(array[...])

    return Variable(
        array.shape,
        read,
        partial(_ZarrStorage, path, _opened, name, array),
        attrs,
        tuple(dim or "" for dim in dims or ()),
        array.dtype.kind in "biufc",
    )


def _stored_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))


def _is_zarr(file: Probe) -> bool:
    return any((file.path / name).is_file() for name in _MARKERS)


ZARR = Reader("Zarr", "image", _is_zarr, open_zarr)
