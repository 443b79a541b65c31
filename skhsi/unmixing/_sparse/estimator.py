"""Sparse unmixing against a large library."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skhsi.base import Rows, Unmixer, check_option, check_spectra, map_rows
from skhsi.unmixing._known import auto_or_number, on_used_bands, pair, selection_score
from skhsi.unmixing._sparse.active_set import solve_sparse
from skhsi.unmixing._sparse.collaborative import fit_levels
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.projection import project
from skhsi.utils.sampling import subsample
from skhsi.utils.threads import serial_blas

DEFAULT_LAM = {"l1": 1e-3, "l21": 2e-2}
# Below this share of the usual length, a dark spectrum would absorb noise for free.
MIN_WEIGHT = 0.3
MAX_SELECTING_ROWS = 2**15


class SparseUnmixer(Unmixer):
    """Non-negative abundances of a few spectra out of hundreds.

    With E the library, ``s²`` its mean squared length and ``α = lam · s²``, the
    ``"l1"`` form gives each pixel x the exact minimum over ``a ≥ 0`` of::

        ½ ‖x − a E‖² + α Σⱼ aⱼ

    The collaborative ``"l21"`` form chooses the scene's spectra in ``fit``, as those
    that are not zero in every pixel at the minimum of::

        mean over pixels of ½ ‖x − a E‖² + α Σⱼ wⱼ sqrt(mean over pixels of aⱼ²)

    Any pixel is then unmixed into the chosen spectra by non-negative least squares.
    Abundances need not sum to one, under which the L1 term would be constant.

    The forms are those of Iordache, Bioucas-Dias and Plaza (IEEE Transactions on
    Geoscience and Remote Sensing 49, 2011, and 52, 2014). The second departs from
    theirs twice. The weights ``wⱼ = max(‖eⱼ‖/s, 0.3)`` keep bright spectra from
    standing in for dim ones, and the final unpenalised fit removes the shrinkage.

    Parameters
    ----------
    endmembers : SpectralLibrary or array-like of shape (n_spectra, n_bands)
        In the same units as the data. A library is resampled to the scene's
        wavelengths, and names the outputs.
    lam : float or "auto", default="auto"
        The penalty, free of the data's units and size. Higher values use fewer
        spectra. "auto" is 0.001 for ``"l1"`` and 0.02 for ``"l21"``, which suit
        about 30 dB; lower it for cleaner data, or to keep rare materials.
    penalty : {"l1", "l21"}, default="l1"

    Attributes
    ----------
    endmembers_ : ndarray of shape (n_spectra, n_bands)
        NaN outside ``used_bands_``.
    abundances_ : ndarray of shape (n_pixels, n_spectra)
        Those of the rows seen in ``fit``.
    support_ : ndarray of shape (n_spectra,)
        True for the spectra that a pixel may use; for ``"l1"``, all of them. Of more
        than 32,768 rows, a fixed random sample of that many makes the choice.
    alpha_ : float
        The penalty's weight α, in the data's squared units.
    used_bands_ : ndarray of shape (n_bands,)
        True for the bands in which every spectrum has a value. Only they count.

    Examples
    --------
    >>> library = np.random.default_rng(0).random((100, 50))
    >>> shares = np.linspace(0, 1, 20)[:, None]
    >>> X = shares * library[7] + (1 - shares) * library[42]
    >>> unmixer = SparseUnmixer(library, penalty="l21").fit(X)
    >>> np.flatnonzero(unmixer.abundances_.mean(axis=0) > 0.01).tolist()
    [7, 42]
    """

    def __init__(
        self, endmembers: Any, lam: float | str = "auto", penalty: str = "l1"
    ) -> None:
        self.endmembers = endmembers
        self.lam = lam
        self.penalty = penalty

    def find_endmembers(self, rows: Rows) -> Array:
        """Put the library on the rows' bands, and choose spectra if asked."""
        penalty = check_option(self.penalty, "penalty", DEFAULT_LAM)
        lam = auto_or_number(self.lam, "lam", DEFAULT_LAM[penalty])
        endmembers = pair(self, rows, self.endmembers)
        spectra = np.nan_to_num(endmembers)
        power = float(np.mean(row_norms(spectra) ** 2)) or 1.0
        self.alpha_ = lam * power
        self._shrinkage = self.alpha_ if penalty == "l1" else 0.0
        self.support_ = np.ones(len(spectra), bool)
        if penalty == "l21" and lam > 0:
            self.support_ = _choose_spectra(rows, spectra, power, lam)
        return endmembers

    def abundance_function(self) -> Callable[[Array], Array]:
        spectra = np.nan_to_num(self.endmembers_[self.support_]).astype(float)
        gram = spectra @ spectra.T

        def solve(block: Array) -> Array:
            chosen = solve_sparse(gram, project(block, spectra) - self._shrinkage)
            if self.support_.all():
                return chosen
            abundances = np.zeros((len(block), len(self.support_)), block.dtype)
            abundances[:, self.support_] = chosen
            return abundances

        return solve

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of the spectra, in nats. Higher is better.

        Each spectrum that a pixel uses is paid for, by generalised cross-validation.
        """
        rows = check_spectra(self, X, reset=False)
        solve, spectra = (
            self.abundance_function(),
            on_used_bands(self, self.endmembers_),
        )

        def misfit(block: Array) -> tuple[Array, Array]:
            abundances = solve(block)
            errors = np.square(on_used_bands(self, block) - abundances @ spectra).mean(
                axis=1
            )
            return errors, np.count_nonzero(abundances, axis=1)

        return selection_score(self, rows, misfit)


def _choose_spectra(rows: Rows, spectra: Array, power: float, lam: float) -> Array:
    rows = rows[subsample(len(rows), MAX_SELECTING_ROWS)]
    weights = np.maximum(row_norms(spectra) / np.sqrt(power), MIN_WEIGHT)
    axes = spectra / weights[:, None]
    with serial_blas():
        products = map_rows(lambda block: project(block, axes / power), rows)
        return fit_levels(axes @ axes.T / power, products, lam) > 0
