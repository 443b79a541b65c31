"""Finding the image among a file's named arrays, whatever the container."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import takewhile
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._raster import Request
from skhsi.io._storage import FileStorage, MemoryStorage
from skhsi.scene import Storage
from skhsi.utils.arrays import Array
from skhsi.utils.band_lists import CENTRE_NAMES, COLUMN_NAMES, ROW_NAMES

#: Where an array has its rows, its columns and, unless it is flat, its bands. Any
#: other axis has length 1.
Axes = tuple[int, ...]
Opener = Callable[[Path], AbstractContextManager[Any]]

# Names of the image itself, where it lies beside its abundances or uncertainties.
_IMAGE_NAMES = (
    *("reflectance", "surface_reflectance", "reflectance_data", "radiance"),
    *("toa_radiance", "rrs", "rhos"),
)
# Papers on unmixing call the image Y or V. Elsewhere these may be the labels, so they
# count only for a file's largest array.
_MATRIX_NAMES = ("y", "v")


@dataclass(frozen=True)
class Variable:
    """An array whose values may still be in its file."""

    shape: tuple[int, ...]
    read: Callable[[], Array]
    #: Makes a storage that reads on demand, if the container allows it.
    on_demand: Callable[[Axes], Storage] | None = None
    attrs: Mapping[str, Any] = field(default_factory=dict)
    dims: tuple[str, ...] = ()
    is_numeric: bool = True

    @classmethod
    def holding(cls, values: Array) -> "Variable":
        """Wrap an array in memory."""
        return cls(
            values.shape, lambda: values, is_numeric=values.dtype.kind in "biufc"
        )

    @property
    def length(self) -> int | None:
        """The number of values, if they lie along one axis."""
        size = prod(self.shape)
        return size if size == max(self.shape, default=1) else None

    def storage(self, axes: Axes = (0, 1)) -> Storage:
        """Return the values as ``(rows, cols, bands)``."""
        if self.on_demand:
            return self.on_demand(axes)
        return MemoryStorage(_as_cube(self.read(), axes, slice(None), slice(None)))


class VariableStorage(FileStorage):
    """An array in a container that is opened for each window."""

    def __init__(
        self, path: Path, opener: Opener, name: str, array: Any, axes: Axes
    ) -> None:
        super().__init__(path)
        self.opener, self.name, self.axes = opener, name, axes
        n_rows, n_cols, *bands = (array.shape[axis] for axis in axes)
        self.shape = (n_rows, n_cols, bands[0] if bands else 1)
        self.dtype = np.dtype(array.dtype)
        chunks = array.chunks
        self.chunk_shape = (chunks[axes[0]], chunks[axes[1]]) if chunks else (1, n_cols)
        self.check_plausible()

    def load(self, rows: slice, cols: slice) -> Array:
        self.check_unchanged()
        with self.opener(self.path) as file:
            return _as_cube(file[self.name], self.axes, rows, cols)


def _as_cube(array: Any, axes: Axes, rows: slice, cols: slice) -> Array:
    spans = dict(zip(axes, (rows, cols, slice(None)), strict=False))
    values = np.asarray(array[tuple(spans.get(a, 0) for a in range(len(array.shape)))])
    return np.atleast_3d(values.transpose(np.argsort(np.argsort(axes))))


@dataclass(frozen=True)
class Variables:
    """A file's arrays, by names with ``/`` between groups, and its own attributes."""

    path: Path
    arrays: Mapping[str, Variable]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    #: Gives the attributes of a group, by its name.
    group_attrs: Callable[[str], Mapping[str, Any]] = lambda group: {}

    def __getitem__(self, name: str) -> Variable:
        if name not in self.arrays:
            raise ValueError(f"{self.path} is incomplete: it lacks '{name}'.")
        return self.arrays[name]

    def called(
        self, leaves: Sequence[str], near: str = ""
    ) -> Iterator[tuple[str, Variable]]:
        """Yield the arrays, in any group, whose last name is one of ``leaves``.

        Those that share the most groups with the array ``near`` come first.
        """

        def distance(name: str) -> tuple[int, int]:
            pairs = zip(name.split("/")[:-1], near.split("/")[:-1], strict=False)
            n_shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            return -n_shared, leaves.index(leaf_of(name))

        names = [name for name in self.arrays if leaf_of(name) in leaves]
        return ((name, self.arrays[name]) for name in sorted(names, key=distance))

    def choose(self, request: Request, also: Collection[str] = ()) -> str:
        """Return the name of the image asked for, or of the only likely one.

        Otherwise the error lists the choices. ``also`` names arrays that are images
        although their shapes do not show it.
        """
        fitting = [
            name
            for name, array in self.arrays.items()
            if name in also or (array.is_numeric and _fits(array.shape, name, request))
        ]
        if request.variable is not None:
            wanted = request.variable.strip("/")
            chosen = [n for n in fitting if wanted in (n, n.replace("/", "."))]
            chosen = chosen or [n for n in fitting if n.endswith(f"/{wanted}")]
        elif request.ndim == 3:
            named = [name for name in fitting if self._is_named_as_image(name, fitting)]
            chosen = (
                named or [n for n in fitting if self._has_wavelengths(n)] or fitting
            )
        else:
            chosen = [name for name in fitting if len(self[name].shape) == 2] or fitting
        if len(chosen) == 1:
            return chosen[0]
        listing = ", ".join(f"{n} {self[n].shape}" for n in fitting or self.arrays)
        if not fitting:
            raise ValueError(
                f"{self.path} holds no such image. It has: {listing or 'nothing'}."
            )
        problem = (
            "holds several images" if chosen else f"has no image {request.variable!r}"
        )
        raise ValueError(
            f"{self.path} {problem}. Choose with variable= among: {listing}."
        )

    def _is_named_as_image(self, name: str, fitting: Sequence[str]) -> bool:
        is_largest = prod(self[name].shape) == max(prod(self[n].shape) for n in fitting)
        return leaf_of(name) in _IMAGE_NAMES + (_MATRIX_NAMES if is_largest else ())

    def _has_wavelengths(self, name: str) -> bool:
        return not self._listed_lengths(name).isdisjoint(self[name].shape)

    def _listed_lengths(self, name: str) -> set[int]:
        lengths = {array.length for _, array in self.called(CENTRE_NAMES, name)}
        lengths |= {np.size(self[name].attrs.get(key, ())) for key in CENTRE_NAMES}
        return {length for length in lengths if length and length > 1}

    def axes_of(self, name: str, request: Request) -> Axes:
        """Return where an array has its rows, columns and bands."""
        array = self[name]
        axes = list(range(len(array.shape)))
        while len(axes) > 3:  # Such as a time axis with one step.
            axes.remove(next(axis for axis in axes if array.shape[axis] == 1))
        dims = [array.dims[axis].lower() if array.dims else "" for axis in axes]
        if len(axes) == 3:
            shape = [array.shape[axis] for axis in axes]
            spectral = [i for i, dim in enumerate(dims) if dim in CENTRE_NAMES]
            others = [
                i for i, d in enumerate(dims) if d not in COLUMN_NAMES + ROW_NAMES
            ]
            if request.band_axis is None and 1 in (len(spectral), len(others)):
                band = (spectral or others)[0]
            else:
                band = find_band_axis(
                    self.path, shape, request, self._listed_lengths(name)
                )
            axes.append(axes.pop(band))
            dims.pop(band)
        if dims[0] in COLUMN_NAMES or dims[1] in ROW_NAMES:
            axes[:2] = axes[1::-1]
        return tuple(axes)


def find_band_axis(
    path: Path,
    shape: Sequence[int],
    request: Request,
    lengths: Collection[int] = (),
    default: int = 2,
) -> int:
    """Return the axis asked for, or the one as long as the list of wavelengths."""
    if request.band_axis is not None:
        return request.band_axis % 3
    if request.ndim == 2:
        lengths = (1,)
    elif request.n_bands is not None:
        lengths = (request.n_bands,)
    matching = [axis for axis, length in enumerate(shape) if length in lengths]
    if default in matching or not matching:
        return default
    if len(matching) > 1:
        raise ValueError(
            f"{path} holds an array of shape {tuple(shape)}, whose bands may lie on "
            f"axis {matching[0]} or {matching[1]}. Say which with band_axis=."
        )
    return matching[0]


def _fits(shape: tuple[int, ...], name: str, request: Request) -> bool:
    n_long = sum(length > 1 for length in shape)
    is_named = request.variable is not None and name.endswith(request.variable)
    if request.ndim == 2:
        return len(shape) >= 2 and (n_long == 2 or (is_named and n_long <= 3))
    return len(shape) == 3 or (len(shape) > 3 and n_long == 3)


def leaf_of(name: str) -> str:
    """Return an array's name without its groups, in lower case."""
    return name.rpartition("/")[2].lower()
