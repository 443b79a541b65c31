"""Bands from several places as one cube."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._raster import Raster
from skhsi.scene import Storage, describe_grid
from skhsi.utils.arrays import Array
from skhsi.utils.fill import is_measured

_NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


class StackedStorage(Storage):
    """The bands of several cubes of one size, in turn or in a given order."""

    def __init__(self, parts: Sequence[Storage], order: Array | None = None) -> None:
        self.parts = tuple(parts)
        counts = [part.shape[2] for part in parts]
        places = np.arange(sum(counts)) if order is None else np.argsort(order)
        self.places = np.split(places, np.cumsum(counts)[:-1])
        self.shape = (*parts[0].shape[:2], sum(counts))
        self.dtype = np.result_type(*{part.dtype for part in parts})
        self.chunk_shape = parts[0].chunk_shape or (1, self.shape[1])
        self.nbytes = sum(part.nbytes for part in parts)

    def load(self, rows: slice, cols: slice) -> Array:
        shape = (self.shape[2], rows.stop - rows.start, cols.stop - cols.start)
        bands = np.empty(shape, self.dtype)
        for part, places in zip(self.parts, self.places, strict=True):
            bands[places] = part.load(rows, cols).transpose(2, 0, 1)
        return bands.transpose(1, 2, 0)

    def load_mask(self, rows: slice, cols: slice) -> Array | bool:
        valid: Array | bool = True
        for part in self.parts:
            valid = valid & part.load_mask(rows, cols)
        return valid


class BandFillStorage(Storage):
    """Turns a fill value that differs from band to band into NaN."""

    def __init__(self, inner: Storage, fills: Sequence[float | None]) -> None:
        self.inner, self.fills = inner, list(fills)
        self.shape, self.nbytes = inner.shape, inner.nbytes
        self.dtype = np.result_type(inner.dtype, np.float32)
        self.chunk_shape = inner.chunk_shape or (1, self.shape[1])

    def load(self, rows: slice, cols: slice) -> Array:
        raw = self.inner.load(rows, cols)
        values = raw.astype(self.dtype)
        for band, fill in enumerate(self.fills):
            values[..., band][~is_measured(raw[..., band], fill)] = np.nan
        return values

    def load_mask(self, rows: slice, cols: slice) -> Array | bool:
        return self.inner.load_mask(rows, cols)


class AlphaStorage(Storage):
    """Masks the pixels of a memory map where one of some bands is 0."""

    def __init__(self, inner: Storage, alphas: Array) -> None:
        self.inner, self.alphas = inner, alphas
        self.shape, self.dtype = inner.shape, inner.dtype

    def load(self, rows: slice, cols: slice) -> Array:
        return self.inner.load(rows, cols)

    def load_mask(self, rows: slice, cols: slice) -> Array:
        return np.asarray((self.load(rows, cols)[..., self.alphas] > 0).all(axis=2))


def with_band_fills(
    storage: Storage, fills: Sequence[float | None]
) -> tuple[Storage, float | None]:
    """Return the values and their one fill, given the fill of each band."""
    if len(set(map(repr, fills))) == 1:  # As text, NaN equals itself.
        return storage, fills[0]
    return BandFillStorage(storage, fills), None


def are_on_one_grid(first: Raster, second: Raster) -> bool:
    """Return whether two images have the same pixels, as far as they say."""
    shape, place, other = first.storage.shape, first.georeference, second.georeference
    if shape[:2] != second.storage.shape[:2] or (place is None) != (other is None):
        return False
    if place is None or other is None:
        return True
    return (
        place.is_gridded and other.is_gridded and place.locate(other, shape) == (0, 0)
    )


def stacked(parts: Sequence[Raster]) -> Raster:
    """Return the bands of images on one grid, in turn, as one image."""
    first = parts[0]
    for part in parts:
        if not are_on_one_grid(first, part):
            grids = (
                describe_grid(r.storage.shape, r.georeference) for r in (part, first)
            )
            raise ValueError(
                f"{part.files[0]} and {first.files[0]} are not bands of one image: "
                f"their grids are {' and '.join(grids)}."
            )
    fills = [part.nodata for part in parts for _ in range(part.storage.shape[2])]
    storage, nodata = with_band_fills(StackedStorage([p.storage for p in parts]), fills)

    def joined(field: str, default: Any = None) -> Any:
        lists = [getattr(part, field) for part in parts]
        if (any if default is None else all)(values is None for values in lists):
            return None
        return np.concatenate(
            [
                np.full(part.storage.shape[2], default) if values is None else values
                for part, values in zip(parts, lists, strict=True)
            ]
        )

    names = joined("band_names")
    return Raster(
        storage,
        tuple(dict.fromkeys(path for part in parts for path in part.files)),
        first.georeference,
        nodata,
        tuple({fill for part in parts for fill in part.other_fills}),
        joined("gains", 1.0),
        joined("offsets", 0.0),
        joined("good_bands", True),
        joined("wavelengths"),
        joined("fwhm"),
        None if names is None else names.tolist(),
    )


def differ_in_numbers(paths: Sequence[Path]) -> bool:
    """Return whether files are numbered, so that their names give an order."""
    return len({tuple(_NUMBER.findall(str(path))) for path in paths}) > 1


def in_natural_order(paths: Sequence[Path]) -> list[Path]:
    """Sort files so that band 2 comes before band 10, and 450.25 before 450.5."""
    split = [_NUMBER.split(str(path.with_suffix("")).lower()) for path in paths]
    keys = [[float(p) if i % 2 else p for i, p in enumerate(ps)] for ps in split]
    return [paths[i] for i in sorted(range(len(paths)), key=keys.__getitem__)]
