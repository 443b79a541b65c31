"""What all unmixers share."""

from collections.abc import Callable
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

from skhsi.base._errors import rms_errors
from skhsi.base._measured import measured_spectra
from skhsi.base._validation import check_spectra
from skhsi.scene import Rows, map_rows
from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array
from skhsi.utils.likelihood import cone_vertices, fitted_log_likelihood
from skhsi.utils.sampling import subsample
from skhsi.utils.threads import serial_blas
from skhsi.utils.variability import log_likelihood

N_SCORED = 2**14
# Against a large library, a block's abundances are wide.
BLOCK = 512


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

    References
    ----------
    :doc:`/extending` builds an unmixer on it.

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
        with serial_blas():
            self._keep_abundances(self._learn(X))
        return self

    def fit_endmembers(self, X: Any) -> Self:
        """Fit, but keep no ``abundances_``, which saves a pass over a large file.

        :func:`skhsi.io.apply_to_file` can then stream the abundances to a map.
        """
        with serial_blas():
            self._learn(X)
        return self

    def _learn(self, X: Any) -> Rows:
        rows = check_spectra(self, X, reset=True)
        self.__dict__.pop("abundances_", None)
        self.constraint_, self.endmember_names_ = "full", None
        self.endmembers_ = np.array(self.find_endmembers(rows), rows.dtype)
        self.n_endmembers_ = len(self.endmembers_)
        return rows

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
        is_free = self._constraint == "scaled"

        def misfit(block: Array) -> tuple[Array, Array]:
            abundances = solve(block).astype(block.dtype, copy=False)
            mixtures = abundances @ endmembers.astype(block.dtype)
            spectra = block if used.all() else block.compress(used, axis=1)
            return abundances, rms_errors(spectra, mixtures, is_brightness_free=is_free)

        return misfit

    @property
    def _constraint(self) -> str:
        return getattr(self, "constraint_", "full")

    @property
    def depends_on_units(self) -> bool:
        """Whether other units are refused: they are, unless brightness is free."""
        return self._constraint != "scaled"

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
        abundances = check_array(
            X,
            dtype=["f8", "f4"],
            ensure_all_finite="allow-nan",
            input_name="abundances",
        )
        if abundances.shape[1] != len(self.endmembers_):
            raise ValueError(
                f"Expected abundances of {len(self.endmembers_)} endmembers; got "
                f"{abundances.shape[1]} columns."
            )
        return abundances @ self.endmembers_.astype(abundances.dtype)

    @serial_blas()
    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of the measured spectra. Higher is better.

        ``Pixels`` are scored as they were before any preprocessing, so pipelines can
        be compared. Pixels are spread over the endmembers' simplex and its faces, with
        Gaussian noise: too large a simplex thins the density, and too small a one
        leaves pixels out. Where materials vary, as in real scenes, endmembers also
        gain by lying amid their pure pixels. An unmixer that fits each pixel in a way
        of its own pays for each parameter instead. See :doc:`/tuning`.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
            Past 16,384 rows, a fixed sample of that many is scored.
        y : ignored

        Returns
        -------
        float
            Nats per pixel. Only differences on the same pixels have a meaning.
        """
        rows = check_spectra(self, X, reset=False)
        rows = rows[subsample(len(rows), N_SCORED)]
        values = np.asarray(rows, np.float64)
        used = np.isfinite(self.endmembers_.sum(axis=0))
        features = values if used.all() else values[:, used]
        spectra, to_measured = measured_spectra(rows, features, used)
        if (fit := self._mixture_function()) is not None:
            table = map_rows(lambda block: np.column_stack(fit(block)), values, BLOCK)
            # Of a pixel with no answer, nothing is explained.
            mixtures = to_measured(np.nan_to_num(table[:, :-1], copy=False))
            return fitted_log_likelihood(spectra, mixtures, table[:, -1].astype(int))
        endmembers = self.endmembers_[:, used].astype(np.float64)
        if self._constraint not in ("full", "sum_to_one"):
            endmembers = cone_vertices(features, endmembers)
        return log_likelihood(spectra, to_measured(endmembers))

    def _mixture_function(self) -> Callable[[Array], tuple[Array, Array]] | None:
        """Return None if pixels lie on one simplex, or else how each is fitted.

        That is a map from a block to its mixtures, on the bands that the endmembers
        have, and to the number of parameters that each pixel used.
        """
        return None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
