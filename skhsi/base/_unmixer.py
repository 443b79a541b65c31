"""What all unmixers share."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    OneToOneFeatureMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from skhsi.base._validation import check_spectra
from skhsi.scene import Pixels, Rows, map_rows, reduce_rows, row_moments
from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array, row_norms, unit_rows
from skhsi.utils.likelihood import BlurredSimplex
from skhsi.utils.sampling import subsample
from skhsi.utils.threads import serial_blas

N_PROBED = 4096


class Unmixer(TransformerMixin, BaseEstimator):
    """Base of the unmixers. A subclass defines :meth:`find_endmembers`.

    It then has exact abundances, ``residuals``, ``inverse_transform`` and a ``score``
    that a search can use. For another mixing model, also define
    :meth:`abundance_function` and :meth:`misfit_function`.

    Attributes
    ----------
    endmembers_ : ndarray of shape (n_endmembers, n_bands)
    abundances_ : ndarray of shape (n_pixels, n_endmembers)
        Those of the rows seen in ``fit``.
    n_endmembers_ : int
    constraint_ : str
        ``"full"``, unless ``find_endmembers`` sets another of those that
        :class:`~skhsi.unmixing.LinearUnmixer` takes.
    endmember_names_ : ndarray of shape (n_endmembers,) or None
        The outputs' names, if ``find_endmembers`` sets them.

    See Also
    --------
    skhsi.testing.check_rules : Tests a subclass.

    Examples
    --------
    >>> class FirstAndLast(Unmixer):
    ...     def find_endmembers(self, rows):
    ...         return rows[[0, -1]]
    >>> FirstAndLast().fit_transform([[1, 0], [0.75, 0.25], [0, 1]])[1].tolist()
    [0.75, 0.25]
    """

    endmembers_: Array
    abundances_: Array
    endmember_names_: Array | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the endmembers, and the abundances of these rows.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
        y : ignored

        Returns
        -------
        self
        """
        rows = check_spectra(self, X, reset=True)
        self.constraint_, self.endmember_names_ = "full", None
        with serial_blas():
            self.endmembers_ = np.array(self.find_endmembers(rows), rows.dtype)
            self.n_endmembers_ = len(self.endmembers_)
            self._keep_abundances(rows)
        return self

    def find_endmembers(self, rows: Rows) -> ArrayLike:
        """Return ``(n_endmembers, n_bands)`` spectra. ``fit`` calls this.

        ``rows`` are validated ``Pixels`` or floats. A band that is NaN in the result
        has no say in the abundances.
        """
        raise NotImplementedError("Define find_endmembers.")

    def abundance_function(self) -> Callable[[Array], Array]:
        """Return the fitted map from a block of spectra to their abundances."""
        # A band that is zero in every endmember has no say in the abundances.
        return AbundanceSolver(np.nan_to_num(self.endmembers_), self._constraint)

    def misfit_function(self) -> Callable[[Array], tuple[Array, Array]]:
        """Return the fitted map from a block to its abundances and its RMS errors."""
        used = np.isfinite(self.endmembers_).all(axis=0)
        endmembers, solve = self.endmembers_[:, used], self.abundance_function()

        def misfit(block: Array) -> tuple[Array, Array]:
            abundances = solve(block).astype(block.dtype, copy=False)
            mixtures = abundances @ endmembers.astype(block.dtype)
            spectra = block if used.all() else block.compress(used, axis=1)
            if self._constraint == "scaled":
                mixtures = unit_rows(mixtures)
                mixtures *= np.einsum("ij,ij->i", mixtures, spectra).clip(0)[:, None]
            mixtures -= spectra
            return abundances, row_norms(mixtures) / int(used.sum()) ** 0.5

        return misfit

    @property
    def _constraint(self) -> str:
        return getattr(self, "constraint_", "full")

    def _follows_units(self, spectra: Array, factor: float) -> bool:
        return self._constraint == "scaled"

    def _keep_abundances(self, rows: Rows) -> None:
        self.abundances_ = self._unmix(rows)

    @serial_blas()
    def _unmix(self, rows: Rows) -> Array:
        solve = self.abundance_function()
        return map_rows(lambda block: solve(block).astype(rows.dtype, copy=False), rows)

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
        """Fit, and return the abundances of these rows."""
        found = getattr(self.fit(X, y), "abundances_", None)
        return self.transform(X) if found is None else found.copy()

    def residuals(self, X: Any) -> Array:
        """Return each pixel's root-mean-square error, in the data's units.

        It is taken over the bands that the endmembers have. Where each pixel has its
        own brightness, the mixture gets the one that fits best.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)

        Returns
        -------
        ndarray of shape (n_pixels,)
        """
        return self.decompose(X)[1].copy()

    @serial_blas()
    def decompose(self, X: Any) -> tuple[Array, Array]:
        """Return what ``transform`` and ``residuals`` do, in one pass over ``X``."""
        rows, misfit = check_spectra(self, X, reset=False), self.misfit_function()
        table = map_rows(lambda block: np.column_stack(misfit(block)), rows)
        table = table.astype(rows.dtype, copy=False)
        return table[:, :-1], table[:, -1]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the endmembers' names, or else the class's with a number."""
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # Validates.
        names = getattr(self, "endmember_names_", None)
        if names is None:
            prefix = type(self).__name__.lower()
            names = [f"{prefix}{i}" for i in range(len(self.endmembers_))]
        return np.array(names).astype(object)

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
        used = np.isfinite(self.endmembers_).all(axis=0)
        if not used.all():
            narrow = partial(np.compress, used, axis=1)
            rows = (
                rows.map(narrow, used.sum())
                if isinstance(rows, Pixels)
                else narrow(rows)
            )
        with serial_blas():
            probe = np.asarray(rows[subsample(len(rows), N_PROBED)])
            vertices = self._vertices(
                rows, self.endmembers_[:, used].astype(np.float64)
            )
            density = BlurredSimplex(vertices, row_moments(rows), probe)
            return reduce_rows(density.total_log_likelihood, rows) / len(rows)

    def _vertices(self, rows: Rows, vertices: Array) -> Array:
        """Return the corners of the simplex in which the model puts these rows."""
        if self._constraint in ("full", "sum_to_one"):
            return vertices
        solve = AbundanceSolver(vertices, "nonnegative")
        brightest = map_rows(lambda block: solve(block).sum(axis=1), rows).max()
        return np.vstack([brightest * vertices, np.zeros(vertices.shape[1])])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
