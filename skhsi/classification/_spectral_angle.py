"""The spectral angle mapper."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhsi.base import (
    Rows,
    check_labels,
    check_number,
    check_option,
    check_spectra,
    map_rows,
)
from skhsi.classification._base import ScoringClassifier, Summary, blind_to_length
from skhsi.classification._class_angles import ClassAngles
from skhsi.library import SpectralLibrary, complete_bands
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array
from skhsi.utils.fill import blank_bands


class SpectralAngleClassifier(ScoringClassifier):
    """Gives each pixel the class whose reference spectrum is at the least angle.

    The angle ``arccos(x · r / ‖x‖‖r‖)`` ignores brightness and units, and one
    spectrum a class is enough. The scores of ``decision_function`` are minus the
    angles.

    ``fit`` also takes a :class:`~skhsi.library.SpectralLibrary` alone. Its classes,
    or else its names, are then the labels, and it is resampled to each scene.

    Parameters
    ----------
    max_angle : float, optional
        A pixel further than this from every class, in radians, is rejected.
    reference : {"auto", "mean", "nearest"}, default="auto"
        Compare with each class's mean spectrum, or with each of its spectra. "auto"
        takes the mean of pixels, and each spectrum of a library.
    rejected_label : int or str, optional
        The label of a rejected pixel. By default it is what maps use for no label:
        the empty string or 0, or −1 if 0 is a class.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    references_ : ndarray of shape (n_references, n_bands)
    rejected_label_ : scalar

    See Also
    --------
    skhsi.unmixing.MESMA : For pixels that mix the library's classes.
    AutoClassifier : Learns more from labelled pixels.

    References
    ----------
    Kruse et al., "The Spectral Image Processing System (SIPS): interactive
    visualization and analysis of imaging spectrometer data", Remote Sensing of
    Environment 44, 1993.

    Examples
    --------
    >>> sam = SpectralAngleClassifier(max_angle=0.2)
    >>> _ = sam.fit([[0.1, 0.1, 0.5], [0.2, 0.3, 0.3]], ["grass", "soil"])
    >>> sam.predict([[200, 200, 900], [900, 100, 100]]).tolist()
    ['grass', '']
    """

    depends_on_units = False

    def __init__(
        self,
        max_angle: float | None = None,
        *,
        reference: str = "auto",
        rejected_label: Any = None,
    ) -> None:
        self.max_angle = max_angle
        self.reference = reference
        self.rejected_label = rejected_label

    def fit(self, X: Any, y: Any = None) -> Self:
        """Take the references from labelled spectra, or from a library.

        Parameters
        ----------
        X : Pixels, SpectralLibrary or array-like of shape (n_spectra, n_bands)
        y : array-like of shape (n_spectra,)
            Optional for a library.
        """
        choices = ("auto", "mean", "nearest")
        reference = check_option(self.reference, "reference", choices)
        if self.max_angle is not None:
            check_number(self.max_angle, "max_angle (in radians)", maximum=np.pi)
        self._library = X if isinstance(X, SpectralLibrary) else None
        if self._library is None:
            spectra = check_spectra(self, X, reset=True)
            self._averages = reference != "nearest"
        else:
            spectra = X.spectra
            check_spectra(self, np.nan_to_num(spectra), reset=True)
            self.wavelengths_ = X.wavelengths
            self._averages = reference == "mean"
            if y is None:
                y = X.names if X.classes is None else X.classes
        self.classes_, codes = check_labels(self, spectra, y)
        self.references_, self._codes = self._references(spectra, codes)
        self._library_codes = None if self._library is None else codes
        self.rejected_label_ = self._checked_rejected_label()
        return self

    def angles(self, X: Any) -> Array:
        """Return each pixel's angle to each class.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)

        Returns
        -------
        ndarray of shape (n_pixels, n_classes)
            In radians. A spectrum of zeros is at π/2 from every class.
        """
        rows, measure = self._prepare(X)
        return map_rows(
            lambda block: measure(block).astype(rows.dtype, copy=False), rows
        )

    def predict(self, X: Any) -> Array:
        """Return each pixel's class, or ``rejected_label_``."""
        if self.max_angle is None:
            return super().predict(X)
        least = -self.max_angle
        winners = self._summarise_scores(
            X,
            lambda scores: np.where(
                scores.max(axis=1) < least, -1, scores.argmax(axis=1)
            ),
        )
        return np.append(self.classes_, self.rejected_label_)[winners]

    def _summarise_scores(self, X: Any, summary: Summary) -> Array:
        rows, measure = self._prepare(X)
        return map_rows(lambda block: summary(-measure(block)), rows)

    def _references(self, spectra: Rows, codes: Array) -> tuple[Array, Array]:
        """Return the spectra to compare with, and each one's class."""
        if not self._averages:
            return np.array(spectra), codes
        classes = np.arange(len(self.classes_))
        members = (np.asarray(spectra[codes == code]) for code in classes)
        return np.array([rows.mean(axis=0, dtype=float) for rows in members]), classes

    def _prepare(self, X: Any) -> tuple[Rows, Callable[[Array], Array]]:
        """Validate ``X``, and return its rows and the map from them to angles."""
        check_is_fitted(self)
        library, codes = self._library, self._library_codes
        if library is None or codes is None:
            return self._checked_lazily(X, ClassAngles(self.references_, self._codes))
        knows_bands = isinstance(X, Pixels) and X.scene.wavelengths is not None
        if knows_bands and library.wavelengths is not None:
            # Any bands will do, so the check must not compare with the fitted ones.
            rows = check_spectra(type(self)(), X, reset=True)
            library = library.resample(rows)
        else:
            rows = check_spectra(self, X, reset=False)
        used = complete_bands(library.spectra, library.names)
        if isinstance(rows, Pixels):
            used &= ~blank_bands(rows.scene.typical_spectra, library.spectra)
        measure = ClassAngles(*self._references(library.spectra[:, used], codes))
        if used.all():
            return rows, measure
        return rows, lambda block: measure(block.compress(used, axis=1))

    def _checked_lazily(
        self, X: Any, measure: ClassAngles
    ) -> tuple[Rows, Callable[[Array], Array]]:
        """Spare an array the search for NaN, which costs as much as its angles do."""
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype not in ("f4", "f8"):
            return check_spectra(self, X, reset=False), measure
        check_spectra(self, X[:1], reset=False)

        def checked(block: Array) -> Array:
            angles = measure(block)
            if np.isnan(angles[:, 0]).any():
                check_spectra(self, block, reset=False)
            return angles

        return X, checked

    def _checked_rejected_label(self) -> Any:
        known = self.classes_.tolist()
        is_text = isinstance(known[0], str)
        if self.rejected_label is None and is_text:
            return "" if "" not in known else "rejected"
        if self.rejected_label is None:
            return 0 if 0 not in known else min(known) - 1
        if not isinstance(self.rejected_label, str if is_text else Integral):
            raise TypeError(
                f"rejected_label must be {'text' if is_text else 'an integer'}, as the "
                f"classes are; got {self.rejected_label!r}."
            )
        return self.rejected_label

    def __sklearn_tags__(self) -> Tags:
        return blind_to_length(super().__sklearn_tags__())
