"""Several sources side by side as one."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from skhsi.scene._georeference import Georeference, describe_grid
from skhsi.scene._sources import Source, check_size
from skhsi.scene._tiling import Window, overlap, window_shape
from skhsi.utils.arrays import Array, split_by


class MosaicSource(Source):
    """Reads each pixel from the first source that is valid there."""

    def __init__(self, parts: Sequence[Source], starts: Array) -> None:
        self.parents, self.starts = tuple(parts), starts
        self.stops = starts + [part.shape[:2] for part in parts]
        shape = (*self.stops.max(axis=0).tolist(), parts[0].shape[2])
        check_size(shape, "The whole of these scenes")
        super().__init__(shape, np.result_type(*{part.dtype for part in parts}))
        self.is_tiled = any(part.is_tiled for part in parts)

    def read(self, rows: slice, cols: slice) -> Array:
        values = np.zeros((*window_shape((rows, cols)), self.shape[2]), self.dtype)
        for number, here, there in self._overlaps_last_first(rows, cols):
            part = self.parents[number]
            np.copyto(
                values[here], part.read(*there), where=part.mask[there][..., None]
            )
        return values

    def screen(self, rows: slice, cols: slice) -> Array:
        return self._owners_in(rows, cols) >= 0

    def take(self, index: Array) -> Array:
        spectra = np.zeros((len(index), self.shape[2]), self.dtype)
        for source, members, inner in self._split_by_owner(index):
            spectra[members] = source.take(inner)
        return spectra

    def prepare(self, index: int) -> None:
        for source, _, inner in self._split_by_owner(np.array([index])):
            source.prepare(int(inner[0]))

    def group_by_tile(self, index: Array) -> list[Array]:
        return [
            members[group]
            for source, members, inner in self._split_by_owner(index)
            for group in source.group_by_tile(inner)
        ]

    def select_bands(self, kept: Array) -> Source:
        return type(self)(
            [part.select_bands(kept) for part in self.parents], self.starts
        )

    def _overlaps_last_first(
        self, rows: slice, cols: slice
    ) -> Iterator[tuple[int, Window, Window]]:
        touches = (self.starts < [rows.stop, cols.stop]).all(axis=1)
        touches &= (self.stops > [rows.start, cols.start]).all(axis=1)
        for number in np.flatnonzero(touches)[::-1].tolist():
            start = self.starts[number].tolist()
            yield number, *overlap((rows, cols), start, self.parents[number].shape)

    def _owners_in(self, rows: slice, cols: slice) -> Array:
        dtype = np.min_scalar_type(-len(self.parents))
        owners = np.full(window_shape((rows, cols)), -1, dtype)
        for number, here, there in self._overlaps_last_first(rows, cols):
            owners[here][self.parents[number].mask[there]] = number
        return owners

    def _split_by_owner(self, index: Array) -> Iterator[tuple[Source, Array, Array]]:
        """Yield each source, the positions that it fills and its own flat indices."""
        if "owners" not in self._known:
            self._known["owners"] = self._owners_in(*self.whole_window).ravel()
        owners = self._known["owners"][index]
        for members in split_by(owners):
            number = owners[members[0]]
            source, (top, left) = self.parents[number], self.starts[number]
            down, across = np.divmod(index[members], self.shape[1])
            if number >= 0:
                yield source, members, (down - top) * source.shape[1] + across - left


class StackSource(MosaicSource):
    """Unrelated images, one below another, with a masked row between each two."""

    def __init__(self, parts: Sequence[Source], starts: Array | None = None) -> None:
        tops = np.cumsum([0, *(part.shape[0] + 1 for part in parts[:-1])])
        super().__init__(parts, np.column_stack([tops, np.zeros_like(tops)]))
        pairs = zip(parts, tops, strict=True)
        self.images = np.vstack(
            [part.images + np.array([top, 0, 0]) for part, top in pairs]
        )
        self.is_tiled = True


def warn_of_lost_bands(counts: list[int], n_shared: int) -> None:
    """Say if some images lose bands by joining the others."""
    if max(counts) > n_shared:
        warnings.warn(
            f"Only {n_shared} of up to {max(counts)} bands are alive in every image. "
            "The others are left out.",
            stacklevel=4,
        )


def place_on_one_grid(
    places: Sequence[Georeference | None], shapes: Sequence[tuple[int, ...]]
) -> tuple[Array, Georeference]:
    """Return each image's first row and column on a shared grid, and that grid."""
    first = places[0]
    starts = []
    for number, (place, shape) in enumerate(zip(places, shapes, strict=True)):
        if first is None or place is None or not place.is_gridded:
            raise ValueError(f"Scene {number} has no transform, which a mosaic needs.")
        starts.append(first.locate(place, shape))
        if starts[-1] is None:
            raise ValueError(
                f"Scene {number} ({describe_grid(shape, place)}) is not on the grid of "
                f"scene 0 ({describe_grid(shapes[0], first)}). Resample them to one "
                "grid first."
            )
    assert first is not None
    spots = {(start, shape[:2]) for start, shape in zip(starts, shapes, strict=True)}
    if shapes[0][2] == 1 and len(spots) < len(shapes):
        raise ValueError(
            "Some of these scenes have one band and cover the same pixels, so they "
            "look like bands rather than tiles. read_scene([paths]) stacks bands."
        )
    corner = np.array(starts).min(axis=0)
    return np.array(starts) - corner, first.shifted(*corner)
