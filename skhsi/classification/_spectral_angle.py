"""The spectral angle mapper."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhsi._numerics.arrays import Array
from skhsi._numerics.class_angles import ClassAngles
from skhsi.scene import Pixels
from skhsi.scene._known_spectra import Library, complete_bands
from skhsi.scene._rows import Rows, map_rows
from skhsi.scene._validation import (
    check_labels,
    check_number,
    check_option,
    check_spectra,
)


class SpectralAngleClassifier(ClassifierMixin, BaseEstimator):
    """Gives each pixel the class whose reference spectrum is at the least angle.

    The angle ``arccos(x · r / ‖x‖‖r‖)`` ignores brightness and units, and one
    spectrum a class is enough (Kruse et al., Remote Sensing of Environment 44, 1993).

    ``fit`` also takes a :class:`~skhsi.library.SpectralLibrary` alone. Its classes,
    or else its names, are then the labels, and it is resampled to each scene.

    Parameters
    ----------
    max_angle : float, optional
        A pixel further than this from every class, in radians, is rejected.
    reference : {"auto", "mean", "nearest"}, default="auto"
        Compare with each class's mean spectrum, or with each of its spectra. "auto"
        takes the mean of pixels, and each spectrum of a library.
    rejected_label : optional
        The label of a rejected pixel. By default it is what maps use for no label:
        the empty string or 0, or −1 if 0 is a class.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    references_ : ndarray of shape (n_references, n_bands)
    rejected_label_ : scalar

    Examples
    --------
    >>> sam = SpectralAngleClassifier(max_angle=0.2)
    >>> _ = sam.fit([[0.1, 0.1, 0.5], [0.2, 0.3, 0.3]], ["grass", "soil"])
    >>> sam.predict([[200, 200, 900], [900, 100, 100]]).tolist()
    ['grass', '']
    """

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
        reference = check_option(
            self.reference, "reference", ("auto", "mean", "nearest")
        )
        self._library = X if isinstance(X, Library) else None
        if self._library is None:
            spectra = np.array(check_spectra(self, X, reset=True))
        else:
            spectra = X.spectra
            check_spectra(self, np.nan_to_num(spectra), reset=True)
            self.wavelengths_ = X.wavelengths
            y = y if y is not None else X.names if X.classes is None else X.classes
        self.classes_, self._codes = check_labels(self, spectra, y)
        self._averages = reference == "mean" or (
            reference == "auto" and self._library is None
        )
        self.references_ = self._references(spectra)
        self.rejected_label_ = self._check_rejection()
        if self._averages and self._library is None:
            self._codes = np.arange(len(self.classes_))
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

    def decision_function(self, X: Any) -> Array:
        """Return minus the angles; for two classes, the second's lead in radians."""
        angles = self.angles(X)
        return angles[:, 0] - angles[:, 1] if angles.shape[1] == 2 else -angles

    def predict(self, X: Any) -> Array:
        """Return each pixel's class, or ``rejected_label_``."""
        rows, measure = self._prepare(X)
        limit = np.inf if self.max_angle is None else self.max_angle

        def choose(block: Array) -> Array:
            angles = measure(block)
            best = angles.argmin(axis=1)
            return np.where(angles[np.arange(len(best)), best] <= limit, best, -1)

        labels = self.classes_
        if self.max_angle is not None:
            is_text = isinstance(self.rejected_label_, str)
            is_alike = is_text == (labels.dtype.kind == "U")
            labels = np.append(
                labels, np.array(self.rejected_label_, None if is_alike else object)
            )
        return labels[map_rows(choose, rows)]

    def _references(self, spectra: Array) -> Array:
        if not self._averages:
            return spectra
        members = (self._codes == code for code in range(len(self.classes_)))
        return np.array([spectra[rows].mean(axis=0, dtype=float) for rows in members])

    def _prepare(self, X: Any) -> tuple[Rows, Callable[[Array], Array]]:
        """Validate ``X``, and return its rows and the map from them to angles."""
        check_is_fitted(self)
        codes = np.arange(len(self.classes_)) if self._averages else self._codes
        library = self._library
        if library is None:
            return check_spectra(self, X, reset=False), ClassAngles(
                self.references_, codes
            )
        knows_bands = isinstance(X, Pixels) and X.scene.wavelengths is not None
        if knows_bands and library.wavelengths is not None:
            rows = check_spectra(SpectralAngleClassifier(), X, reset=True)
            library = library.resample(rows)
        else:
            rows = check_spectra(self, X, reset=False)
        used = complete_bands(library.spectra, library.names)
        measure = ClassAngles(self._references(library.spectra[:, used]), codes)
        return rows, lambda block: measure(block.compress(used, axis=1))

    def _check_rejection(self) -> Any:
        if self.max_angle is not None:
            check_number(self.max_angle, "max_angle (in radians)", maximum=np.pi)
        known = self.classes_.tolist()
        if self.rejected_label is not None:
            return self.rejected_label
        if isinstance(known[0], str):
            return "" if "" not in known else "rejected"
        return 0 if 0 not in known else min(*known, 0) - 1

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # The checks' clusters differ in length, which an angle does not see.
        tags.classifier_tags.poor_score = True
        return tags
