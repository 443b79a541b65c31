"""Array types and the small helpers that every module shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skhsi.utils.threads import run_blocks

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.RandomState | None

COPY_BYTES = 2**22


def float_type(dtype: DTypeLike) -> np.dtype[Any]:
    """Return the type to compute in: float32 for narrow floats, else float64."""
    dtype = np.dtype(dtype)
    is_narrow = dtype.kind == "f" and dtype.itemsize <= 4
    return np.dtype(np.float32 if is_narrow else np.float64)


def read_only(array: Array) -> Array:
    """Return a view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def kernel_input(array: Array, dtype: DTypeLike | None = None) -> Array:
    """Return a read-only, C-ordered array.

    Numba compiles anew for each layout and writability, so this leaves one version of
    a kernel for each dtype.
    """
    return read_only(np.ascontiguousarray(array, dtype))


def row_norms(rows: Array) -> Array:
    """Return the Euclidean length along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", rows, rows))


def unit_rows(rows: Array) -> Array:
    """Scale along the last axis to length one. All-zero rows stay zero."""
    norms = row_norms(rows)[..., None]
    return rows / np.where(norms > 0, norms, 1)


def signed_roots(values: Array) -> Array:
    """Return signed square roots, whose noise is alike in bright and dark pixels."""
    roots = np.abs(values)
    return np.asarray(np.copysign(np.sqrt(roots, out=roots), values, out=roots))


def fix_signs(axes: Array) -> Array:
    """Flip each row so that its entry of largest magnitude is positive."""
    largest = np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1)
    return np.where(largest < 0, -axes, axes)


def split_by(keys: Array) -> list[Array]:
    """Group the positions of ``keys`` by their value, in ascending order of key."""
    order = np.argsort(keys, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return groups if len(keys) else []


def copy_by_pixel(cube: Array) -> Array:
    """Return a C-ordered copy of a cube, in native byte order, made on all cores."""
    copy = np.empty(cube.shape, cube.dtype.newbyteorder("="))
    # In MATLAB's order, going by rows would miss the cache at every value.
    outer = int(abs(cube.strides[1]) > abs(cube.strides[0]))
    source, target = cube.swapaxes(0, outer), copy.swapaxes(0, outer)
    step = max(1, COPY_BYTES // source[0].nbytes)
    run_blocks(lambda part: np.copyto(target[part], source[part]), len(source), step)
    return copy
