"""What all unmixers share once they have endmembers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from skhsi.base._validation import check_spectra
from skhsi.scene import Rows, map_rows, reduce_rows, row_moments
from skhsi.scene._fill import without_fill
from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array
from skhsi.utils.likelihood import BlurredSimplex
from skhsi.utils.threads import serial_blas

N_PROBED = 4096


class Unmixer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Base of the unmixers, whose ``fit`` sets ``endmembers_`` and ``abundances_``."""

    endmembers_: Array
    abundances_: Array

    @property
    def _constraint(self) -> str:
        """The abundances' constraint, as ``AbundanceSolver`` names it."""
        return "full"

    def _abundance_function(self) -> Callable[[Array], Array]:
        """Return the fitted map from a block of spectra to their abundances."""
        return AbundanceSolver(self.endmembers_, self._constraint)

    def _unmix(self, rows: Rows) -> Array:
        with serial_blas():
            solve = self._abundance_function()
            return map_rows(
                lambda block: solve(block).astype(rows.dtype, copy=False), rows
            )

    @property
    def _n_features_out(self) -> int:
        return len(self.endmembers_)

    def transform(self, X: Any) -> Array:
        """Return each pixel's abundances.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)

        Returns
        -------
        ndarray of shape (n_pixels, n_endmembers)
        """
        return self._unmix(check_spectra(self, X, reset=False))

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and return a copy of ``abundances_``."""
        return self.fit(X, y).abundances_.copy()

    def inverse_transform(self, X: Any) -> Array:
        """Return the spectra that abundances mix.

        Where each pixel has its own brightness, as under ``constraint="scaled"``,
        abundances do not hold it: the spectra have the right shapes, but not lengths.

        Parameters
        ----------
        X : array-like of shape (n_pixels, n_endmembers)

        Returns
        -------
        ndarray of shape (n_pixels, n_bands)
        """
        check_is_fitted(self)
        abundances = check_array(X, dtype=["f8", "f4"], input_name="abundances")
        if abundances.shape[1] != len(self.endmembers_):
            raise ValueError(
                f"Expected abundances of {len(self.endmembers_)} endmembers; got "
                f"{abundances.shape[1]} columns."
            )
        return abundances @ self.endmembers_.astype(abundances.dtype)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of the spectra. Higher is better.

        The model spreads pixels over the endmembers' simplex and its faces, and adds
        Gaussian noise. A simplex that is too large thins the density, and one that is
        too small leaves pixels out, so a search can trust this score where it cannot
        trust the reconstruction error. Where brightness is free, black is one more
        vertex.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
        y : ignored

        Returns
        -------
        float
            Nats per pixel. Only differences on the same pixels have a meaning.
        """
        rows = check_spectra(self, X, reset=False)
        rows = rows[without_fill(rows)]
        with serial_blas():
            probe = np.asarray(rows[:: len(rows) // N_PROBED + 1])
            density = BlurredSimplex(self._vertices(rows), row_moments(rows), probe)
            return reduce_rows(density.total_log_likelihood, rows) / len(rows)

    def _vertices(self, rows: Rows) -> Array:
        """Return the corners of the simplex in which the model puts these rows."""
        vertices = self.endmembers_.astype(np.float64)
        if self._constraint in ("full", "sum_to_one"):
            return vertices
        solve = AbundanceSolver(vertices, "nonnegative")
        brightest = map_rows(lambda block: solve(block).sum(axis=1), rows).max()
        return np.vstack([brightest * vertices, np.zeros(vertices.shape[1])])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
