"""The fit that all blind unmixers share."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from skhsi.base import Unmixer, check_spectra
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.threads import serial_blas


class BlindUnmixer(Unmixer):
    """Base of the unmixers that find their own endmembers, in ``_find_endmembers``."""

    n_endmembers: int | None
    random_state: Seed

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the endmembers, and the abundances of these rows.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
            Undeclared fill is left out of the search. Past 1,048,576 rows, a seeded
            sample is searched.
        y : ignored

        Returns
        -------
        self
        """
        rows = check_spectra(self, X, reset=True)
        rng = check_random_state(self.random_state)
        with serial_blas():
            endmembers = self._find_endmembers(Sample.draw(rows, rng), rng)
            self.endmembers_ = endmembers.astype(rows.dtype)
            self.n_endmembers_ = len(endmembers)
            self.abundances_ = self._unmix(rows)
        return self

    def _find_endmembers(self, sample: Sample, rng: np.random.RandomState) -> Array:
        raise NotImplementedError
