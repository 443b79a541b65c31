"""The linear map from one sensor's bands to another's."""

import warnings
from typing import Any

import numpy as np

from skhsi.scene._bands import Bands
from skhsi.utils.arrays import Array
from skhsi.utils.fill import blank_bands
from skhsi.utils.resampling import band_spacing, resample_spectra
from skhsi.utils.wavelengths import WAVELENGTH_TOLERANCE_NM


def target_bands(bands: Any, fwhm: Any) -> Bands:
    """Return the bands of a scene, ``Pixels`` or library, or those at some centres."""
    holder = getattr(bands, "scene", bands)
    known = getattr(holder, "bands", None)
    if isinstance(known, Bands) and (fwhm is None or known.wavelengths is None):
        return known
    centres = np.atleast_1d(getattr(holder, "wavelengths", holder))
    widths = getattr(holder, "fwhm", None) if fwhm is None else fwhm
    widths = np.full(len(centres), widths) if np.isscalar(widths) else widths
    return Bands.checked(len(centres), centres, widths)


def resampling_matrix(
    source: Bands, target: Bands, typical: Array
) -> tuple[Array, Bands]:
    """Return the weights, a column for each covered band, and those bands.

    A band that is 0 in all the ``typical`` spectra is not mixed into its neighbours.
    """
    centres, new_centres = source.wavelengths, target.wavelengths
    if centres is None or new_centres is None:
        lacking = "scene" if centres is None else "target"
        raise ValueError(f"Cannot resample: the {lacking} has no wavelengths.")

    def weights_within(tolerance: float, blank: Any = False) -> Array:
        # Resampling is linear, so its matrix is what it makes of the identity.
        identity = np.where(blank, np.nan, np.eye(len(centres)))
        return resample_spectra(
            identity, centres, source.fwhm, new_centres, target.fwhm, tolerance
        )

    # A recalibrated sensor's first or last band may lie just outside the scene's range.
    # Within a quarter of the spacing, the nearest band stands in for it.
    slack = max(np.median(band_spacing(centres)) / 4, WAVELENGTH_TOLERANCE_NM)
    exact, near = weights_within(WAVELENGTH_TOLERANCE_NM), weights_within(slack)
    weights = np.where(np.isnan(exact).any(axis=0), near, exact)
    covered = np.asarray(np.isfinite(weights).all(axis=0))
    if not covered.any():
        raise ValueError(f"The scene's {source} cover none of the target's {target}.")
    if not covered.all():
        warnings.warn(
            f"The scene does not cover {target.select(~covered)}, which are left out.",
            stacklevel=3,
        )
    if (blank := blank_bands(typical)).any():  # New bands among them stay 0.
        weights = np.nan_to_num(weights_within(slack, blank))
    return np.ascontiguousarray(weights[:, covered]), target.select(covered)


def mix_bands(spectra: Array, weights: Array) -> Array:
    """Return spectra on other bands."""
    return spectra @ weights.astype(spectra.dtype, copy=False)
