"""Keeping what a summary needs while the abundances stream to their file."""

import numpy as np

from skhsi import Pixels, Scene
from skhsi.base import Unmixer
from skhsi.utils import Array

PREVIEW_SIDE = 500


class RecordingUnmixer:
    """Gives the abundances of blocks of a scene, so that a large file is read once.

    ``residual`` is the whole map, and ``preview`` a small copy of the abundance maps
    in ``previewed``.
    """

    def __init__(self, unmixer: Unmixer, scene: Scene, previewed: Array) -> None:
        self._unmixer = unmixer
        self._previewed = previewed
        self._step = -(-max(scene.shape[:2]) // PREVIEW_SIDE)
        self.residual = np.full(scene.shape[:2], np.nan, np.float32)
        shape = self.residual[:: self._step, :: self._step].shape
        self.preview = np.full((*shape, len(previewed)), np.nan, np.float32)

    def predict(self, pixels: Pixels) -> Array:
        """Return the abundances."""
        abundances, errors = self._unmixer.decompose(pixels)
        self.residual.reshape(-1)[pixels.flat_index] = errors
        cells, offsets = np.divmod(pixels.coords, self._step)
        drawn = ~offsets.any(axis=1)
        self.preview[tuple(cells[drawn].T)] = abundances[drawn][:, self._previewed]
        return abundances
