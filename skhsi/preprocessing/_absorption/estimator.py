"""The estimator that maps absorption features."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from skhsi.base import Preprocessor, check_number, check_spectra, typical_spectra
from skhsi.library import SpectralLibrary
from skhsi.preprocessing._absorption.measuring import QUANTITIES, measure
from skhsi.preprocessing._absorption.range_bands import RangeBands
from skhsi.preprocessing._continuum import own_or_given_wavelengths
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array
from skhsi.utils.fill import blank_bands
from skhsi.utils.wavelengths import limits_in_nanometres


class AbsorptionFeatures(Preprocessor):
    """Measures the position, depth and width of the deepest absorption in each range.

    Within a range, the spectrum ``R`` is divided by its upper convex hull ``C``, and a
    cubic spline joins the depths ``1 − R/C``. The **depth** is that curve's peak, and
    the **width** its full width at half that depth, in nm. The **position**, in nm, is
    the centroid of the peak's top tenth, which noise moves less than the peak itself.

    All three are NaN where there is no feature: where the depth is under ``min_depth``,
    or is no more than the spectrum's own noise would make, or where the deepest band
    adjoins a gap in the bands. Each spectrum is measured alone, in any unit.

    Parameters
    ----------
    ranges : array-like of shape (n_ranges, 2) or (2,)
        Each range's first and last wavelength, in nm. It should reach the shoulders on
        both sides of its absorption, and must hold three bands or more.
    min_depth : float, default=0.01
        Raise it to map only strong absorptions.
    wavelengths : array-like of shape (n_bands,), optional
        The band centres in nm, in any order, for data that do not carry them.

    Attributes
    ----------
    ranges_ : ndarray of shape (n_ranges, 2)
    wavelengths_ : ndarray of shape (n_bands,)
    n_features_out_ : int
        The position, depth and width of the first range, then those of the next.

    See Also
    --------
    ContinuumRemoval : The whole spectrum over its hull.
    skhsi.library.SpectralLibrary.match : Names spectra by their absorptions.

    References
    ----------
    Clark and Roush, "Reflectance spectroscopy: quantitative analysis techniques for
    remote sensing applications", Journal of Geophysical Research 89(B7), 1984.

    Examples
    --------
    >>> import numpy as np
    >>> nm = np.arange(2000, 2400, 10)
    >>> flat = np.full(len(nm), 0.5)
    >>> clay = flat * (1 - 0.3 * np.exp(-(((nm - 2206) / 24) ** 2)))
    >>> step = AbsorptionFeatures([(2100, 2300)], wavelengths=nm)
    >>> step.fit_transform([clay, flat]).round(1).tolist()
    [[2206.0, 0.3, 40.1], [nan, nan, nan]]
    >>> step.get_feature_names_out().tolist()
    ['position_2100_2300', 'depth_2100_2300', 'width_2100_2300']
    """

    depends_on_units = False

    wavelengths_: Array | None

    def __init__(
        self, ranges: Any, *, min_depth: float = 0.01, wavelengths: Any = None
    ) -> None:
        self.ranges = ranges
        self.min_depth = min_depth
        self.wavelengths = wavelengths

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find each range's bands. Those that are 0 in every pixel are left out."""
        rows = check_spectra(self, _without_missing(X), reset=True)
        self._min_depth = check_number(self.min_depth, "min_depth", 0, 1)
        centres = self.wavelengths_ = own_or_given_wavelengths(self)
        if centres is None:
            raise ValueError(
                "The ranges are wavelengths, but the data have none. Give wavelengths= "
                "to read_scene, to Scene or, for a plain array, to AbsorptionFeatures."
            )
        self.ranges_ = _checked_ranges(self.ranges, centres)
        is_library = isinstance(X, SpectralLibrary)
        used = ~blank_bands(X.spectra if is_library else typical_spectra(rows))
        self._range_bands = [
            RangeBands.of(centres, used, *limits) for limits in self.ranges_
        ]
        for (low, high), bands in zip(self.ranges_, self._range_bands, strict=True):
            if stretches := bands.uncovered(low, high):
                listed = " or ".join(f"{a:.0f} and {b:.0f}" for a, b in stretches)
                warnings.warn(
                    f"The range {low:g} to {high:g} nm has no band between {listed} "
                    "nm, so no absorption is sought there.",
                    stacklevel=2,
                )
        self.n_features_out_ = len(QUANTITIES) * len(self.ranges_)
        return self

    def pixel_function(self) -> Callable[[Array], Array]:
        return partial(measure, ranges=self._range_bands, min_depth=self._min_depth)

    def transform(self, X: Any) -> Any:
        """Return each range's position, depth and width, or NaN.

        Parameters
        ----------
        X : Pixels, SpectralLibrary or array-like of shape (n_pixels, n_bands)
            A library's spectrum gets NaN for a range in which it has a missing value.

        Returns
        -------
        Pixels or ndarray of shape (n_pixels, 3 * n_ranges)
        """
        if isinstance(X, SpectralLibrary):
            check_spectra(self, _without_missing(X), reset=False)
            return self.pixel_function()(X.spectra)
        features = super().transform(X)
        if isinstance(features, Pixels):
            features.scene.source.makes_nan = True
        return features

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return names such as ``position_2100_2300``."""
        super().get_feature_names_out(input_features)  # Validates.
        names = [
            f"{q}_{low:g}_{high:g}" for low, high in self.ranges_ for q in QUANTITIES
        ]
        return np.array(names, object)


def _without_missing(X: Any) -> Any:
    """Let a library through validation, although it has missing values."""
    if not isinstance(X, SpectralLibrary):
        return X
    return SpectralLibrary(np.nan_to_num(X.spectra), wavelengths=X.wavelengths)


def _checked_ranges(ranges: Any, centres: Array) -> Array:
    problem = (
        f"ranges are (low, high) pairs in nm, as in [(2100, 2300)]; got {ranges!r}."
    )
    try:
        limits = np.array(ranges, float, ndmin=2)
    except (TypeError, ValueError):
        raise ValueError(problem) from None
    is_ordered = limits.shape[1:] == (2,) and (limits[:, 0] < limits[:, 1]).all()
    if not (is_ordered and len(limits) and np.isfinite(limits).all()):
        raise ValueError(problem)
    return np.array([limits_in_nanometres(pair, centres) for pair in limits])
