"""Several georeferenced scenes as one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skhsi.scene._georeference import Georeference, describe_grid
from skhsi.scene._sources import Source, Window, check_size, overlap
from skhsi.utils.arrays import Array, split_by
from skhsi.utils.wavelengths import same_wavelengths

if TYPE_CHECKING:
    from skhsi.scene._scene import Scene


class MosaicSource(Source):
    """Reads each pixel from the first scene that is valid there."""

    def __init__(self, scenes: Sequence[Scene], starts: Array) -> None:
        self.scenes = tuple(scenes)
        self.starts = starts
        self.stops = starts + [scene.shape[:2] for scene in scenes]
        n_rows, n_cols = self.stops.max(axis=0).tolist()
        self.shape = (n_rows, n_cols, scenes[0].shape[2])
        self.dtype = np.result_type(*{scene.dtype for scene in scenes})
        check_size(self.shape, "The mosaic")
        self._owners: Array | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_owners": None}

    @property
    def nbytes(self) -> int:
        return sum(scene.source.nbytes for scene in self.scenes)

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(path for scene in self.scenes for path in scene.files)

    @property
    def is_tiled(self) -> bool:
        return any(scene.source.is_tiled for scene in self.scenes)

    def read(self, rows: slice, cols: slice) -> Array:
        shape = (rows.stop - rows.start, cols.stop - cols.start, self.shape[2])
        values = np.zeros(shape, self.dtype)
        for number, here, there in self._overlaps_last_first(rows, cols):
            scene = self.scenes[number]
            valid = scene.mask[there][..., None]
            np.copyto(values[here], scene.source.read(*there), where=valid)
        return values

    def valid(self, rows: slice, cols: slice) -> Array:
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
        return MosaicSource([s.select_bands(kept) for s in self.scenes], self.starts)

    def _overlaps_last_first(
        self, rows: slice, cols: slice
    ) -> Iterator[tuple[int, Window, Window]]:
        touches = (self.starts < [rows.stop, cols.stop]).all(axis=1)
        touches &= (self.stops > [rows.start, cols.start]).all(axis=1)
        for number in np.flatnonzero(touches)[::-1].tolist():
            start = self.starts[number].tolist()
            yield number, *overlap((rows, cols), start, self.scenes[number].shape)

    def _owners_in(self, rows: slice, cols: slice) -> Array:
        shape = (rows.stop - rows.start, cols.stop - cols.start)
        owners = np.full(shape, -1, np.min_scalar_type(-len(self.scenes)))
        for number, here, there in self._overlaps_last_first(rows, cols):
            owners[here][self.scenes[number].mask[there]] = number
        return owners

    def _split_by_owner(self, index: Array) -> Iterator[tuple[Source, Array, Array]]:
        """Yield each source, the positions that it fills and its own flat indices."""
        if self._owners is None:
            self._owners = self._owners_in(*self.whole_window).ravel()
        owners = self._owners[index]
        for members in split_by(owners):
            number = owners[members[0]]
            source, (top, left) = self.scenes[number].source, self.starts[number]
            down, across = np.divmod(index[members], self.shape[1])
            if number >= 0:
                yield source, members, (down - top) * source.shape[1] + across - left


def place_on_one_grid(scenes: Sequence[Scene]) -> tuple[Array, Georeference]:
    """Return each scene's first row and column on a shared grid, and that grid."""
    first = scenes[0].georeference
    starts = []
    for number, scene in enumerate(scenes):
        place = scene.georeference
        if first is None or place is None or place.lookup is not None:
            raise ValueError(f"Scene {number} has no transform, which a mosaic needs.")
        starts.append(first.locate(place, scene.shape))
        if starts[-1] is None:
            raise ValueError(
                f"Scene {number} ({describe_grid(scene.shape, place)}) is not on the "
                f"grid of scene 0 ({describe_grid(scenes[0].shape, first)}). Resample "
                "them to one grid first."
            )
    assert first is not None
    corner = np.array(starts).min(axis=0)
    return np.array(starts) - corner, first.shifted(*corner)


def with_shared_bands(scenes: Sequence[Scene]) -> list[Scene]:
    """Drop from every scene the bands that any has lost, and check the rest."""
    if not all(_have_same_bands(scenes[0], scene) for scene in scenes):
        shared = reduce(np.intersect1d, (scene.band_indices for scene in scenes))
        counts = {scene.bands.n_original for scene in scenes}
        if len(shared) and len(counts) == 1:
            scenes = [s.select_bands(np.isin(s.band_indices, shared)) for s in scenes]
    for number, scene in enumerate(scenes):
        if not _have_same_bands(scenes[0], scene):
            raise ValueError(
                f"Scene {number} has other bands than scene 0: {scene!r} against "
                f"{scenes[0]!r}."
            )
    return list(scenes)


def _have_same_bands(first: Scene, second: Scene) -> bool:
    if first.wavelengths is None or second.wavelengths is None:
        return np.array_equal(first.band_indices, second.band_indices)
    return same_wavelengths(first.wavelengths, second.wavelengths)
