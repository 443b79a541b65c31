"""Arrays in HDF5 files, which NetCDF-4 and HDF-EOS 5 files are too."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._images.attributes import as_text
from skhsi.io._images.conventions import raster_in
from skhsi.io._images.envi_data import RawLayout
from skhsi.io._images.hdf5_file import datasets_in, open_hdf5
from skhsi.io._images.variables import Axes, Variable, Variables, VariableStorage
from skhsi.io._problems import check_claimed_size
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Reader
from skhsi.scene import Storage
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

# A memory map reads whole pages, which is wasteful for a window smaller than this.
LEAST_MAPPED_BYTES = 2**22
# NetCDF stores a dimension with no coordinates as zeros, whose NAME holds this text.
_BARE_DIMENSION = "This is a netCDF dimension but not"


class _ContiguousStorage(VariableStorage):
    """Maps whole rows into memory, which avoids a copy and HDF5's global lock."""

    def __init__(self, path: Path, name: str, dataset: Any, axes: Axes) -> None:
        super().__init__(path, open_hdf5, name, dataset, axes)
        order, offset = tuple(np.argsort(axes).tolist()), dataset.id.get_offset()
        self.layout = RawLayout(self.path, self.shape, self.dtype.str, order, offset)
        self.layout.check_size()

    def load(self, rows: slice, cols: slice) -> Array:
        n_bytes = (rows.stop - rows.start) * self.layout.end // self.shape[0]
        if cols.stop - cols.start < self.shape[1] or n_bytes < LEAST_MAPPED_BYTES:
            return super().load(rows, cols)
        self.check_unchanged()
        return self.layout.map()[rows]


@contextmanager
def hdf5_variables(path: Path) -> Iterator[Variables]:
    """Yield a file's arrays. Their storages still work after the file is closed."""
    with open_hdf5(path) as file:
        arrays = {
            name: Variable(
                dataset.shape,
                partial(_read, path, dataset),
                partial(_storage, path, name, dataset),
                dataset.attrs,
                _dims(dataset),
                dataset.dtype.kind in "biufc",
            )
            for name, dataset in datasets_in(file).items()
            if _BARE_DIMENSION not in as_text(dataset.attrs.get("NAME"))
        }
        yield Variables(path, arrays, file.attrs, lambda group: file[group].attrs)


def _dims(dataset: Any) -> tuple[str, ...]:
    if dataset.ndim < 2:
        return ()
    names = (as_text(dim[0].name if len(dim) else dim.label) for dim in dataset.dims)
    return tuple(name.rpartition("/")[2] for name in names)


def _read(path: Path, dataset: Any) -> Array:
    _refuse_other_files(path, dataset)
    check_claimed_size(path, path.stat().st_size, dataset.nbytes, in_memory=True)
    return np.asarray(dataset[()])


def _storage(path: Path, name: str, dataset: Any, axes: Axes) -> Storage:
    _refuse_other_files(path, dataset)
    standard = import_extra("h5py", "io").h5t.py_create(dataset.dtype)
    is_plain = dataset.id.get_offset() is not None and dataset.id.get_type() == standard
    if is_plain and dataset.ndim == len(axes) == 3:
        return _ContiguousStorage(path, name, dataset, axes)
    return VariableStorage(path, open_hdf5, name, dataset, axes)


def _refuse_other_files(path: Path, dataset: Any) -> None:
    if dataset.external or dataset.is_virtual:
        raise ValueError(f"{path} keeps '{dataset.name}' in other files.")


def open_any_hdf5(path: Path, request: Request) -> Raster:
    """Open the image in a file that is no known product."""
    with hdf5_variables(path) as file:
        return raster_in(file, request)


HDF5 = Reader("HDF5, NetCDF-4", "image", lambda file: file.is_hdf5, open_any_hdf5)
