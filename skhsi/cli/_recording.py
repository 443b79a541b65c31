"""Keeping what a summary needs while the abundances stream to their file."""

import numpy as np

from skhsi import Pixels, Scene
from skhsi.base import Unmixer
from skhsi.utils import Array

PREVIEW_SIDE = 500


def preview_step(scene: Scene) -> int:
    """Return the step between the rows, and the columns, that a preview keeps."""
    return -(-max(scene.shape[:2]) // PREVIEW_SIDE)


class RecordingUnmixer:
    """Gives the abundances of blocks of a scene, so that a large file is read once.

    ``residual`` is the whole map, and ``preview`` a small copy of the abundance maps
    in ``previewed``.
    """

    def __init__(self, unmixer: Unmixer, scene: Scene, previewed: Array) -> None:
        self._unmixer = unmixer
        self._previewed = previewed
        self._step = preview_step(scene)
        self._is_counted = np.zeros(scene.shape[0] * scene.shape[1], bool)
        self._totals = np.zeros(unmixer.n_endmembers_)
        self.residual = np.full(scene.shape[:2], np.nan, np.float32)
        shape = self.residual[:: self._step, :: self._step].shape
        self.preview = np.full((*shape, len(previewed)), np.nan, np.float32)

    @property
    def mean_abundances(self) -> Array:
        """The means over the pixels that have an answer."""
        return np.asarray(self._totals / (self._is_counted.sum() or 1))

    def predict(self, pixels: Pixels) -> Array:
        """Return the abundances."""
        abundances, errors = self._unmixer.decompose(pixels)
        index = pixels.flat_index
        self.residual.reshape(-1)[index] = errors
        # The first few pixels come twice, since they also serve as a trial.
        is_new = ~self._is_counted[index] & ~np.isnan(abundances[:, 0])
        self._is_counted[index[is_new]] = True
        self._totals += np.einsum("ij->j", abundances.compress(is_new, 0), dtype=float)
        cells, offsets = np.divmod(pixels.coords, self._step)
        drawn = (offsets[:, 0] == 0) & (offsets[:, 1] == 0)
        self.preview[tuple(cells[drawn].T)] = abundances[drawn][:, self._previewed]
        return abundances
