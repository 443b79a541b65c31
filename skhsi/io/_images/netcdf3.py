"""Classic NetCDF files, which are not HDF5."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from skhsi.io._images.conventions import raster_in
from skhsi.io._images.variables import Variable, Variables, VariableStorage
from skhsi.io._problems import reporting_damage
from skhsi.io._raster import Raster, Request
from skhsi.io._recognition import Reader
from skhsi.utils.extras import import_extra


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    xarray = import_extra("xarray", "io")
    with reporting_damage(path, IndexError, KeyError, TypeError, ValueError):
        dataset = xarray.open_dataset(
            path, engine="scipy", decode_cf=False, cache=False
        )
    with dataset:
        yield dataset.variables


def open_netcdf3(path: Path, request: Request) -> Raster:
    """Open the image among a file's variables."""
    with _opened(path) as variables:
        arrays = {
            name: Variable(
                array.shape,
                array.to_numpy,
                partial(VariableStorage, path, _opened, name, array),
                array.attrs,
                array.dims,
                array.dtype.kind in "biuf",
            )
            for name, array in variables.items()
        }
        return raster_in(Variables(path, arrays), request)


NETCDF3 = Reader(
    "NetCDF-3", "image", lambda file: file.starts(b"CDF\1", b"CDF\2"), open_netcdf3
)
