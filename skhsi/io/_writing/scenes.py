"""Writing a scene's values with its wavelengths."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from skhsi.io._writing.map_values import Image, checked_band_names, row_ranges
from skhsi.io._writing.maps import publish
from skhsi.scene import Pixels, Scene
from skhsi.utils.arrays import Array

TURNED_STRIP_BYTES = 2**28


def write_scene(
    path: str | PathLike[str], scene: Scene, *, overwrite: bool = False
) -> Path:
    """Write a scene as GeoTIFF or ENVI, with its wavelengths and its place.

    The values are stored as they are read, scaled and in the scene's own type, with
    NaN where it is masked. The file appears whole or not at all, and is written in
    strips, so the scene need not fit in memory. A scene with no wavelengths keeps its
    ``band_indices``, so that a fitted model knows the copy's bands.

    Parameters
    ----------
    path : path-like
        ``.tif`` gives GeoTIFF. ``.img``, ``.dat``, ``.bsq``, ``.bil``, ``.bip`` and
        ``.hdr`` give ENVI.
    scene : Scene
        If it has a lookup table, as EMIT's do, it is written on its map grid.
    overwrite : bool, default=False
        Whether to replace an existing image. The scene's own files never are.

    Returns
    -------
    Path
        The file that holds the values.

    See Also
    --------
    read_scene : Opens it again.
    write_map : Writes a result, which has no wavelengths.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> from skhsi.io import read_scene, write_scene
    >>> scene = Scene(np.arange(24.0).reshape(2, 4, 3), wavelengths=[450, 550, 650])
    >>> read_scene(write_scene(getfixture("tmp_path") / "cube.tif", scene))
    <Scene: 2 x 4 pixels, 3 bands, float64, 450-650 nm>
    """
    if not isinstance(scene, Scene):
        raise TypeError(
            f"Expected a Scene; got {type(scene).__name__}. Wrap a cube in Scene(cube, "
            "wavelengths=...)."
        )
    return publish(path, _SceneImage(scene), scene.files, overwrite)


class _SceneImage(Image):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene.shape, scene.georeference)
        self._scene = scene
        self.dtype, self.nodata = scene.dtype, np.nan
        self.wavelengths, self.fwhm = scene.wavelengths, scene.fwhm
        n_original, indices = scene.bands.n_original, scene.band_indices
        is_subset = not np.array_equal(indices, np.arange(n_original))
        if is_subset and scene.wavelengths is None:  # Nothing else tells the bands.
            self.origin = n_original, indices
        if scene.band_names is not None:
            self.band_names = checked_band_names(
                scene.band_names.tolist(), scene.shape[2]
            )

    def _least_height(self) -> int:
        """Return the height of strips that do not decode a tile over and over."""
        source = self._scene.source
        if not source.is_tiled:
            return 1
        if self.lookup is None:
            return int(source.tiling.around(0)[0].stop)
        # A strip of a turned grid crosses most of the tiles.
        return TURNED_STRIP_BYTES // (
            self.shape[1] * self.shape[2] * self.dtype.itemsize
        )

    def strips(self) -> Iterator[tuple[slice, Array]]:
        _, n_cols, n_bands = self.shape
        valid = self._scene.mask.ravel()
        for rows in row_ranges(self.shape, self._least_height()):
            if self.lookup is None:
                index = np.arange(rows.start * n_cols, rows.stop * n_cols)
            else:
                index = self.lookup[rows].ravel()
            is_filled = (index >= 0) & valid[index]
            strip = np.full((len(index), n_bands), np.nan, self.dtype)
            if is_filled.any():
                strip[is_filled] = np.asarray(Pixels(self._scene, index[is_filled]))
            yield rows, strip.reshape(-1, n_cols, n_bands)
