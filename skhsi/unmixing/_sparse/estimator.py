"""Sparse unmixing against a large library."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array, vstack

from skhsi.base import (
    Rows,
    Unmixer,
    auto_or_number,
    check_option,
    known_names,
    map_rows,
    on_used_bands,
    pair_spectra,
)
from skhsi.scene import block_length
from skhsi.unmixing._sparse.active_set import solve_sparse
from skhsi.unmixing._sparse.collaborative import fit_levels
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.projection import project
from skhsi.utils.sampling import subsample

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

    The second departs from Iordache et al. (2014) twice. The weights
    ``wⱼ = max(‖eⱼ‖/s, 0.3)`` keep bright spectra from standing in for dim ones, and the
    final unpenalised fit removes the shrinkage.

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
        Those of the rows seen in ``fit``. The array is built whenever it is read.
    sparse_abundances_ : scipy.sparse.csr_array of shape (n_pixels, n_spectra)
        The same, as the model keeps them. Use these for a large scene and library.
    support_ : ndarray of shape (n_spectra,)
        True for the spectra that a pixel may use; for ``"l1"``, all of them. Of more
        than 32,768 rows, a fixed random sample of that many makes the choice.
    alpha_ : float
        The penalty's weight α, in the data's squared units.
    used_bands_ : ndarray of shape (n_bands,)
        True for the bands in which every spectrum has a value. Only they count.

    See Also
    --------
    LinearUnmixer : For a few endmembers that are known to be present.
    MESMA : Allows one spectrum of each class in a pixel.

    References
    ----------
    Iordache, Bioucas-Dias and Plaza, "Sparse unmixing of hyperspectral data", IEEE
    Transactions on Geoscience and Remote Sensing 49, 2011.

    Iordache, Bioucas-Dias and Plaza, "Collaborative sparse regression for hyperspectral
    unmixing", IEEE Transactions on Geoscience and Remote Sensing 52, 2014.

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
        self.__dict__.pop("sparse_abundances_", None)  # Those of an earlier fit.
        penalty = check_option(self.penalty, "penalty", DEFAULT_LAM)
        lam = auto_or_number(self.lam, "lam", DEFAULT_LAM[penalty])
        endmembers = pair_spectra(self, rows, self.endmembers)
        self.endmember_names_ = known_names(self.endmembers)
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

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, and return the abundances of these rows as a dense array."""
        return self.fit(X, y).abundances_

    @property
    def abundances_(self) -> Array:  # type: ignore[override]
        """The abundances of the rows seen in ``fit``, made dense at each use."""
        return self.sparse_abundances_.toarray()

    def _keep_abundances(self, rows: Rows) -> None:
        solve, numbers = self.abundance_function(), count()
        parts: dict[int, csr_array] = {}
        # Only this many rows' abundances are dense at a time, in each thread.
        size = block_length(max(self.endmembers_.shape))

        def keep(block: Array) -> Array:
            number = next(numbers)
            parts[number] = _compressed(solve(block), rows.dtype)
            return number * size + np.arange(len(block))

        # Blocks come in any order, so each row says where it went.
        block_numbers, places = np.divmod(map_rows(keep, rows, size), size)
        starts = np.cumsum([0, *(parts[number].shape[0] for number in sorted(parts))])
        stacked = vstack([parts.pop(number) for number in sorted(parts)], "csr")
        self.sparse_abundances_ = stacked[starts[block_numbers] + places]

    def _mixture_function(self) -> Callable[[Array], tuple[Array, Array]]:
        solve = self.abundance_function()
        spectra = on_used_bands(self, self.endmembers_).astype(float)

        def fit(block: Array) -> tuple[Array, Array]:
            abundances = _compressed(solve(block), block.dtype)
            return abundances @ spectra, np.diff(abundances.indptr)

        return fit


def _compressed(abundances: Array, dtype: DTypeLike) -> csr_array:
    """Return non-negative rows as a sparse array, several times as fast as SciPy."""
    n_rows, width = abundances.shape
    found = np.flatnonzero(abundances > 0)
    starts = np.searchsorted(found, width * np.arange(n_rows + 1))
    indices = ((found % width).astype(np.int32), starts.astype(np.int32))
    return csr_array(
        (abundances.ravel()[found].astype(dtype), *indices), (n_rows, width)
    )


def _choose_spectra(rows: Rows, spectra: Array, power: float, lam: float) -> Array:
    rows = rows[subsample(len(rows), MAX_SELECTING_ROWS)]
    weights = np.maximum(row_norms(spectra) / np.sqrt(power), MIN_WEIGHT)
    unit = np.sqrt(power)
    library = spectra / (unit * weights[:, None])
    return fit_levels(np.asarray(rows, np.float64) / unit, library, lam) > 0
