"""Least-squares abundances of known endmembers."""

from typing import Any, Self

from skhsi._numerics.abundances import CONSTRAINTS
from skhsi.scene._validation import check_option, check_spectra
from skhsi.unmixing._base import Unmixer
from skhsi.unmixing._known import check_endmembers


class LinearUnmixer(Unmixer):
    """Abundances of known endmembers, by exact constrained least squares.

    For each spectrum x it minimises ``‖x − a E‖²`` over the abundances a.

    Parameters
    ----------
    endmembers : array-like of shape (n_endmembers, n_bands)
        In the same units as the data.
    constraint : str, default="full"
        ``"full"`` keeps a non-negative and summing to one. ``"nonnegative"``,
        ``"sum_to_one"`` and ``"none"`` drop one or both conditions. ``"scaled"`` gives
        each pixel a free brightness, as under uneven light: it is the non-negative
        solution divided by its sum.

    Attributes
    ----------
    endmembers_ : ndarray of shape (n_endmembers, n_bands)
    abundances_ : ndarray of shape (n_pixels, n_endmembers)
        Those of the rows seen in ``fit``.

    Examples
    --------
    >>> endmembers = [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0]]
    >>> LinearUnmixer(endmembers).fit_transform([[0.25, 0.75, 0.75]])
    array([[0.25, 0.75]])
    """

    def __init__(self, endmembers: Any, constraint: str = "full") -> None:
        self.endmembers = endmembers
        self.constraint = constraint

    @property
    def _constraint(self) -> str:
        return check_option(self.constraint, "constraint", CONSTRAINTS)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the endmembers against ``X``, and unmix it."""
        rows = check_spectra(self, X, reset=True)
        self.endmembers_ = check_endmembers(self.endmembers, rows.shape[1])
        self.abundances_ = self._unmix(rows)
        return self
