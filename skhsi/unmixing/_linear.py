"""Least-squares abundances of known endmembers."""

from typing import Any

from skhsi.base import Rows, Unmixer, check_option, known_names, pair_spectra
from skhsi.utils.abundances import CONSTRAINTS
from skhsi.utils.arrays import Array

# The set-up grows with the cube of the count.
MAX_ENDMEMBERS = 2000


class LinearUnmixer(Unmixer):
    """Abundances of known endmembers, by exact constrained least squares.

    For each spectrum x it minimises ``‖x − a E‖²`` over the abundances a.

    Parameters
    ----------
    endmembers : SpectralLibrary or array-like of shape (n_endmembers, n_bands)
        In the same units as the data. A library is resampled to the scene's
        wavelengths, and names the outputs.
    constraint : str, default="full"
        ``"full"`` keeps a non-negative and summing to one. ``"nonnegative"``,
        ``"sum_to_one"`` and ``"none"`` drop one or both conditions. ``"scaled"`` gives
        each pixel a free brightness, as under uneven light: it is the non-negative
        solution divided by its sum.

    Attributes
    ----------
    endmembers_ : ndarray of shape (n_endmembers, n_bands)
        NaN outside ``used_bands_``.
    endmember_names_ : ndarray of shape (n_endmembers,) or None
        A library's names, with repeats numbered.
    used_bands_ : ndarray of shape (n_bands,)
        True for the bands in which every endmember has a value. Only they count.
    abundances_ : ndarray of shape (n_pixels, n_endmembers)
        Those of the rows seen in ``fit``.

    See Also
    --------
    FractionUnmixer : For a library with several spectra of each class.
    SparseUnmixer : For a library of hundreds of candidates.
    NonlinearUnmixer : For powders and canopies.

    References
    ----------
    Heinz and Chang, "Fully constrained least squares linear spectral mixture analysis
    method for material quantification in hyperspectral imagery", IEEE Transactions on
    Geoscience and Remote Sensing 39, 2001.

    Examples
    --------
    >>> endmembers = [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0]]
    >>> LinearUnmixer(endmembers).fit_transform([[0.25, 0.75, 0.75]])
    array([[0.25, 0.75]])
    """

    def __init__(self, endmembers: Any, constraint: str = "full") -> None:
        self.endmembers = endmembers
        self.constraint = constraint

    def find_endmembers(self, rows: Rows) -> Array:
        """Put the endmembers on the rows' bands."""
        self.constraint_ = check_option(self.constraint, "constraint", CONSTRAINTS)
        spectra = pair_spectra(self, rows, self.endmembers)
        self.endmember_names_ = known_names(self.endmembers)
        if len(spectra) > MAX_ENDMEMBERS:
            raise ValueError(
                f"LinearUnmixer takes at most {MAX_ENDMEMBERS:,} endmembers; got "
                f"{len(spectra):,}. SparseUnmixer suits a large library."
            )
        return spectra
