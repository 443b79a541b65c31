"""What an unmixer leaves unexplained in each pixel."""

from typing import Any

import numpy as np

from skhsi.base import Unmixer, check_spectra, map_rows
from skhsi.scene import Pixels, Scene
from skhsi.utils.arrays import Array, row_norms, unit_rows

PREVIEW_SIDE = 500


def unmix_with_residuals(unmixer: Unmixer, X: Any) -> tuple[Array, Array]:
    """Return each row's abundances and RMS error, in one pass over the rows.

    The error is over the bands that the endmembers have. Where the model gives each
    pixel a free brightness, the mixture gets the one that fits best.
    """
    rows = check_spectra(unmixer, X, reset=False)
    used = np.isfinite(unmixer.endmembers_).all(axis=0)
    endmembers = unmixer.endmembers_[:, used].astype(rows.dtype)
    solve = unmixer._abundance_function()

    def unmix(block: Array) -> Array:
        abundances = solve(block).astype(rows.dtype, copy=False)
        mixtures = abundances @ endmembers
        spectra = block if used.all() else block.compress(used, axis=1)
        if unmixer._constraint == "scaled":
            mixtures = unit_rows(mixtures)
            mixtures *= np.einsum("ij,ij->i", mixtures, spectra).clip(0)[:, None]
        mixtures -= spectra
        errors = row_norms(mixtures) / int(used.sum()) ** 0.5
        return np.column_stack([abundances, errors])

    table = map_rows(unmix, rows)
    return table[:, :-1], table[:, -1]


class RecordingUnmixer:
    """Gives the abundances of blocks of a scene, and keeps what a summary needs.

    A large file is then read once, rather than once for each result. ``residual`` is
    the whole map, and ``preview`` a small copy of the abundance maps in ``previewed``.
    """

    def __init__(self, unmixer: Unmixer, scene: Scene, previewed: Array) -> None:
        self._unmixer = unmixer
        self._previewed = previewed
        self._step = -(-max(scene.shape[:2]) // PREVIEW_SIDE)
        self.residual = np.full(scene.shape[:2], np.nan, np.float32)
        shape = self.residual[:: self._step, :: self._step].shape
        self.preview = np.full((*shape, len(previewed)), np.nan, np.float32)

    def __call__(self, pixels: Pixels) -> Array:
        abundances, errors = unmix_with_residuals(self._unmixer, pixels)
        self.residual.reshape(-1)[pixels.flat_index] = errors
        cells, offsets = np.divmod(pixels.coords, self._step)
        drawn = ~offsets.any(axis=1)
        self.preview[tuple(cells[drawn].T)] = abundances[drawn][:, self._previewed]
        return abundances
