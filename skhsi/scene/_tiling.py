"""The one way in which images are cut into windows."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from skhsi.utils.arrays import Array, split_by

Window = tuple[slice, slice]

# A filter whose input and output exceed this runs on overlapping tiles. An image
# that is read from disk is allowed an eighth of it.
MAX_IMAGE_BYTES = 2**32
FILTER_TILE_BYTES = 2**28
# Tiles that are not kept have sides of this times a power of two, so that they nest.
MIN_SIDE = 256


class Tiling:
    """A grid of tiles on each of the images that a scene holds one below another.

    Parameters
    ----------
    images : ndarray of shape (n_images, 3)
        Each image's first row in the scene, and its rows and columns.
    sizes : array-like of shape (2,) or (n_images, 2)
        The rows and columns of a tile. Those at an image's edges may be smaller.
    """

    def __init__(self, images: Array, sizes: ArrayLike) -> None:
        self.images = images
        self.sizes = np.minimum(np.asarray(sizes), images[:, 1:])
        self.width = int(images[:, 2].max())

    @classmethod
    def even(cls, images: Array, largest: int) -> "Tiling":
        """Return the fewest, nearly equal tiles with sides up to ``largest``."""
        return cls(images, -(-images[:, 1:] // -(-images[:, 1:] // largest)))

    @classmethod
    def for_kept_filter(
        cls, images: Array, reach: int, pixel_bytes: int, in_memory: bool
    ) -> "Tiling":
        """Return the tiles that fit in memory and waste the least on their margins.

        They need nest with no others, since each is kept once it has been filtered.
        """
        most_pixels = _filter_bytes(in_memory) // pixel_bytes

        def sizes_for(shape: Array) -> Array:
            if shape.prod() <= most_pixels:
                return shape
            # A tile narrower than its margin would be mostly wasted work.
            most = -(-shape // max(MIN_SIDE, reach))
            counts = np.indices(most.tolist()).reshape(2, -1).T + 1
            sizes = -(-shape // counts)
            padded = (sizes + reach * np.minimum(counts - 1, 2)).prod(axis=1)
            work = (shape + 2 * reach * (counts - 1)).prod(axis=1)
            return np.asarray(sizes[np.lexsort((work, padded.clip(most_pixels)))[0]])

        return cls(images, np.array([sizes_for(shape) for shape in images[:, 1:]]))

    @classmethod
    def for_filter(
        cls, upstream: "Tiling", reach: int, pixel_bytes: int, in_memory: bool
    ) -> "Tiling":
        """Return the tiles of a filter, which are no larger than an earlier one's."""
        limit = _filter_bytes(in_memory)

        def side_for(shape: Array, largest: int) -> int:
            def padded_bytes(side: int) -> int:
                return int(np.minimum(side + 2 * reach, shape).prod()) * pixel_bytes

            side = largest if padded_bytes(shape.max()) <= limit else MIN_SIDE
            # A tile narrower than its margin would be mostly wasted work.
            while side < largest and (
                side < reach or padded_bytes(2 * side) <= FILTER_TILE_BYTES
            ):
                side *= 2
            return largest if padded_bytes(side) == padded_bytes(largest) else side

        sides = map(side_for, upstream.images[:, 1:], upstream.sizes.max(axis=1))
        return cls(upstream.images, np.array(list(sides))[:, None])

    @classmethod
    def nested(cls, images: Array, most_pixels: int) -> "Tiling":
        """Return squares that nest with any filter's tiles, of about the usual size."""
        return cls(images, MIN_SIDE * (1 + (most_pixels >= 4 * MIN_SIDE**2)))

    @property
    def is_whole(self) -> bool:
        """Whether there is only one tile."""
        return len(self.images) == 1 and bool((self.sizes == self.images[:, 1:]).all())

    def image_of(self, rows: ArrayLike) -> Array:
        """Return the image in which each of the scene's rows lies."""
        return np.searchsorted(self.images[:, 0], rows, "right") - 1

    def corners(self, index: Array | int) -> tuple[Array, Array, Array | int]:
        """Return the first row and column of the pixels' tiles, and their images."""
        rows, cols = np.divmod(index, self.width)
        image = self.image_of(rows) if len(self.images) > 1 else 0
        top, (height, width) = self.images[image, 0], self.sizes[image].T
        return top + (rows - top) // height * height, cols // width * width, image

    def group(self, index: Array) -> list[Array]:
        """Return, for each tile that some flat indices touch, their positions."""
        top, left, _ = self.corners(index)
        return split_by(top * self.width + left)

    def around(self, index: int) -> Window:
        """Return the tile that holds a flat index."""
        top, left, image = map(int, self.corners(index))
        height, width = self.sizes[image].tolist()
        return self.padded((slice(top, top + height), slice(left, left + width)), 0)

    def padded(self, window: Window, margin: int) -> Window:
        """Return a window with a margin around it, cut off at its image's border."""
        rows, cols = window
        top, n_rows, n_cols = self.images[self.image_of(rows.start)].tolist()
        return (
            slice(max(rows.start - margin, top), min(rows.stop + margin, top + n_rows)),
            slice(max(cols.start - margin, 0), min(cols.stop + margin, n_cols)),
        )

    def starts(self, within: Window | None = None) -> Array:
        """Return the first flat index of each tile, or of those under a window."""
        rows, cols = within or (
            slice(0, self.images[-1, :2].sum()),
            slice(0, self.width),
        )
        found = []
        for (top, n_rows, n_cols), (height, width) in zip(
            self.images, self.sizes, strict=True
        ):
            tops, lefts = (
                np.arange(top, top + n_rows, height),
                np.arange(0, n_cols, width),
            )
            tops = tops[(tops < rows.stop) & (tops + height > rows.start)]
            lefts = lefts[(lefts < cols.stop) & (lefts + width > cols.start)]
            found.append((tops[:, None] * self.width + lefts).ravel())
        return np.concatenate(found)

    def windows(self, within: Window | None = None) -> Iterator[Window]:
        """Yield the tiles, or those that touch a window, row by row."""
        return map(self.around, self.starts(within).tolist())

    def nested_order(self, index: Array) -> Array:
        """Sort flat indices in Z-order, which ends each tile before the next."""
        rows, cols, image = Tiling(self.images, MIN_SIDE).corners(index)
        rows, cols = (rows - self.images[image, 0]) // MIN_SIDE, cols // MIN_SIDE
        code = np.zeros(len(rows), np.int64) + (image << 48)
        for bit in range(int((rows | cols).max(initial=0)).bit_length()):
            code |= ((rows >> bit & 1) << 1 | cols >> bit & 1) << 2 * bit
        return np.argsort(code, kind="stable")


def _filter_bytes(in_memory: bool) -> int:
    return MAX_IMAGE_BYTES if in_memory else MAX_IMAGE_BYTES // 8


def window_shape(window: Window) -> tuple[int, int]:
    """Return a window's rows and columns."""
    return window[0].stop - window[0].start, window[1].stop - window[1].start


def flat_indices(window: Window, chosen: Array, width: int) -> Array:
    """Return the flat indices of a window's pixels at which ``chosen`` is True."""
    down, across = np.nonzero(chosen)
    return (down + window[0].start) * width + across + window[1].start


def shifted(window: Window, down: int, across: int) -> Window:
    """Move a window."""
    rows, cols = window
    return (
        slice(rows.start + down, rows.stop + down),
        slice(cols.start + across, cols.stop + across),
    )


def inside(window: Window, outer: Window) -> Window:
    """Return a window in the frame of another."""
    return shifted(window, -outer[0].start, -outer[1].start)


def overlap(
    window: Window, start: Sequence[int], shape: Sequence[int]
) -> tuple[Window, Window]:
    """Return what a window shares with an image at ``start``, in each one's frame."""
    rows, cols = (
        slice(low := max(span.start, first), max(low, min(span.stop, first + size)))
        for span, first, size in zip(window, start, shape, strict=False)
    )
    return inside((rows, cols), window), shifted((rows, cols), -start[0], -start[1])
