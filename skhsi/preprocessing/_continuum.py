"""Continuum removal."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from skhsi.base import Preprocessor, check_spectra
from skhsi.scene import Bands, Pixels
from skhsi.utils.arrays import Array
from skhsi.utils.continuum import remove_continuum
from skhsi.utils.wavelengths import same_wavelengths


class ContinuumRemoval(Preprocessor):
    """Divides each spectrum by its upper convex hull, leaving its absorptions.

    The hull is taken over wavelength, so uneven, dropped and overlapping bands do
    not bend it. The result is 1 on the hull and lower within an absorption, whatever
    the spectrum's brightness. Where the hull is not positive, as in a black pixel, it
    is 1.

    Parameters
    ----------
    wavelengths : array-like of shape (n_bands,), optional
        The band centres in nm, in any order, for data that do not carry them.
        Without any, a band's position in the original cube or array stands in.

    Attributes
    ----------
    wavelengths_ : ndarray of shape (n_bands,) or None
    positions_ : ndarray of shape (n_bands,)
        The horizontal axis of the hull.

    See Also
    --------
    skhsi.library.SpectralLibrary.match : Names spectra by their absorptions.

    References
    ----------
    Clark and Roush, "Reflectance spectroscopy: quantitative analysis techniques for
    remote sensing applications", Journal of Geophysical Research 89, 1984.

    Examples
    --------
    >>> ContinuumRemoval([400, 500, 800]).fit_transform([[0.2, 0.15, 0.6]])
    array([[1. , 0.5, 1. ]])
    """

    depends_on_units = False

    wavelengths_: Array | None

    def __init__(self, wavelengths: Any = None) -> None:
        self.wavelengths = wavelengths

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note where the bands lie. Nothing is learned from the values."""
        rows = check_spectra(self, X, reset=True)
        scene = rows.scene if isinstance(rows, Pixels) else None
        self.wavelengths_ = own_or_given_wavelengths(self)
        indices = scene.band_indices if scene else np.arange(rows.shape[1])
        self.positions_ = indices if self.wavelengths_ is None else self.wavelengths_
        return self

    def pixel_function(self) -> Callable[[Array], Array]:
        """Return the division by the hull."""
        return partial(remove_continuum, wavelengths=self.positions_)


def own_or_given_wavelengths(step: Any) -> Array | None:
    """Return the wavelengths that a step has just recorded, or else its parameter's."""
    own: Array | None = step.wavelengths_
    if step.wavelengths is not None and np.ndim(step.wavelengths) != 1:
        raise ValueError("wavelengths must hold one number for each band.")
    given = Bands.checked(step.n_features_in_, step.wavelengths).wavelengths
    if not (own is None or given is None or same_wavelengths(own, given)):
        raise ValueError("wavelengths differs from the data's own: leave it out.")
    return own if given is None else given
