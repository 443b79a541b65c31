"""Raw values that GDAL decodes."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._images.envi_data import RawLayout
from skhsi.io._images.gdal import reading, window_of
from skhsi.io._storage import FileStorage, MappedStorage
from skhsi.scene import inside
from skhsi.utils.arrays import Array

MOST_CACHED_BYTES = 2**25


class GdalStorage(FileStorage):
    """Opens the file for each window, which also frees GDAL's own cache."""

    def __init__(
        self, path: Path, dataset: Any, indexes: Sequence[int], prefix: str = ""
    ) -> None:
        super().__init__(path)
        self.driver, self.prefix, self.indexes = dataset.driver, prefix, list(indexes)
        self.shape = (dataset.height, dataset.width, len(indexes))
        kind = dataset.dtypes[indexes[0] - 1]
        self.dtype = np.dtype(kind.replace("complex_int16", "complex64"))
        self.chunk_shape = dataset.block_shapes[indexes[0] - 1]
        self.is_interleaved = _is_interleaved(dataset)
        self.alphas = sorted(set(dataset.indexes) - set(value_bands(dataset)))
        flags = {flag.name for flag in dataset.mask_flag_enums[0]}
        self.has_mask = "per_dataset" in flags and "alpha" not in flags
        if self.driver != "VRT":
            self.check_plausible()

    def load(self, rows: slice, cols: slice) -> Array:
        self.check_unchanged()
        assert self.chunk_shape is not None
        # GDAL keeps each block that it decodes until the file is closed, so a window
        # that touches many large ones is read in parts.
        height, width = self.chunk_shape
        n_bands, block_bytes = self.shape[2], height * width * self.dtype.itemsize
        n_blocks = max(1, MOST_CACHED_BYTES // (block_bytes * n_bands))
        acrosses = _cut(cols, width, n_blocks)
        n_across = min(n_blocks, len(_cut(cols, width, 1)))
        downs = _cut(rows, height, n_blocks // n_across)
        step = (
            n_bands if self.is_interleaved else max(1, MOST_CACHED_BYTES // block_bytes)
        )
        if len(downs) == len(acrosses) == 1 and step >= n_bands:
            return self._read(rows, cols, slice(None))
        size = (rows.stop - rows.start, cols.stop - cols.start)
        if self.is_interleaved:
            values = np.empty((*size, n_bands), self.dtype)
        else:
            values = np.empty((n_bands, *size), self.dtype).transpose(1, 2, 0)
        for down, across, first in product(downs, acrosses, range(0, n_bands, step)):
            bands = slice(first, first + step)
            values[*inside((down, across), (rows, cols)), bands] = self._read(
                down, across, bands
            )
        return values

    def _read(self, rows: slice, cols: slice, bands: slice) -> Array:
        with self._opened() as dataset:
            return read_window(dataset, rows, cols, self.indexes[bands])

    def load_mask(self, rows: slice, cols: slice) -> Array | bool:
        if not self.has_mask and not self.alphas:
            return True
        window = window_of(rows, cols)
        with self._opened() as dataset:
            # GDAL itself heeds an alpha band only after one band or three.
            layers = [dataset.read(alpha, window=window) for alpha in self.alphas]
            if self.has_mask:
                layers.append(dataset.read_masks(1, window=window))
        return np.asarray(np.all([layer > 0 for layer in layers], axis=0))

    def mapped(self) -> MappedStorage | None:
        """Map a TIFF whose strips are uncompressed and follow one another."""
        # With four bands or fewer, GDAL may convert colours as it reads.
        if self.driver != "GTiff" or self.prefix or self.shape[2] <= 4:
            return None
        self.check_unchanged()
        with self._opened() as dataset:
            is_whole = self.indexes == list(dataset.indexes)
            offset = _plain_offset(dataset, self.dtype.itemsize) if is_whole else None
        if offset is None:
            return None
        with self.path.open("rb") as file:
            dtype = self.dtype.newbyteorder("<" if file.read(2) == b"II" else ">")
        axes = (0, 1, 2) if self.is_interleaved else (2, 0, 1)
        layout = RawLayout(self.path, self.shape, dtype.str, axes, offset)
        return MappedStorage(layout) if layout.end <= self.stamp[0] else None

    def check_complete(self, dataset: Any) -> None:
        """Refuse a file that ends before its last block does."""
        n_rows, n_cols, _ = self.shape
        if self.driver == "GTiff":
            height, width = dataset.block_shapes[0]
            block = f"{(n_cols - 1) // width}_{(n_rows - 1) // height}"
            tags = (f"BLOCK_{item}_{block}" for item in ("OFFSET", "SIZE"))
            end = sum(
                int(dataset.get_tag_item(tag, "TIFF", dataset.count) or 0)
                for tag in tags
            )
        elif self.driver == "PCIDSK":  # This driver pads a short file with zeros.
            with self.path.open("rb") as file:
                end = 512 * int(file.read(32)[16:])
        else:
            corner = window_of(slice(n_rows - 1, n_rows), slice(n_cols - 1, n_cols))
            dataset.read(dataset.count, window=corner)
            return
        if end > self.stamp[0]:
            raise ValueError(
                f"{self.path} is truncated: it holds {self.stamp[0]:,} bytes, but its "
                f"image needs {end:,}."
            )

    def _opened(self) -> Any:
        return reading(self.path, self.driver, self.prefix)


def _plain_offset(dataset: Any, itemsize: int) -> int | None:
    """Return where a TIFF's values start, if they lie as in a raw binary file."""
    height, width = dataset.block_shapes[0]
    if dataset.compression or width != dataset.width:
        return None
    planes = [1] if _is_interleaved(dataset) else dataset.indexes
    row_bytes = width * itemsize * dataset.count // len(planes)

    def tag(name: str, plane: int, top: int) -> int:
        item = f"BLOCK_{name}_0_{top // height}"
        return int(dataset.get_tag_item(item, "TIFF", plane) or 0)

    start, tops = tag("OFFSET", 1, 0), range(0, dataset.height, height)
    is_plain = tag("SIZE", 1, 0) == height * row_bytes and all(
        tag("OFFSET", plane, top)
        == start + ((plane - 1) * dataset.height + top) * row_bytes
        for plane, top in product(planes, tops)
    )
    return start if is_plain else None


def _cut(span: slice, block: int, n_blocks: int) -> list[slice]:
    """Cut a span into parts that each touch at most some blocks."""
    step = block * n_blocks
    starts = range(span.start // block * block, span.stop, step)
    return [slice(max(at, span.start), min(at + step, span.stop)) for at in starts]


def _is_interleaved(dataset: Any) -> bool:
    return getattr(dataset.interleaving, "name", "") == "pixel"


def value_bands(dataset: Any) -> list[int]:
    """Return the bands, from 1, that hold values rather than transparency."""
    kinds = zip(dataset.indexes, dataset.colorinterp, strict=True)
    return [i for i, kind in kinds if kind.name != "alpha"] or list(dataset.indexes)


def read_window(dataset: Any, rows: slice, cols: slice, indexes: list[int]) -> Array:
    """Return ``(rows, cols, bands)`` values, in the memory order of the file."""
    window = window_of(rows, cols)
    if not _is_interleaved(dataset):
        return np.asarray(dataset.read(indexes, window=window)).transpose(1, 2, 0)
    shape = (window.height, window.width, len(indexes))
    values = np.empty(shape, dataset.dtypes[indexes[0] - 1])
    dataset.read(indexes, window=window, out=values.transpose(2, 0, 1))
    return values
