"""Bands from several places as one cube."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skhsi.io._images.masking import with_band_fills
from skhsi.io._raster import Raster
from skhsi.scene import Storage, describe_grid
from skhsi.utils.arrays import Array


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
        """Concatenate a per-band field. With no default, every part must have it."""
        lists = [getattr(part, field) for part in parts]
        n_missing = sum(values is None for values in lists)
        if n_missing == len(parts) or (n_missing and default is None):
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
        georeference=first.georeference,
        nodata=nodata,
        other_fills=tuple({fill for part in parts for fill in part.other_fills}),
        gains=joined("gains", 1.0),
        offsets=joined("offsets", 0.0),
        good_bands=joined("good_bands", True),
        wavelengths=joined("wavelengths"),
        fwhm=joined("fwhm"),
        band_names=None if names is None else names.tolist(),
    )
