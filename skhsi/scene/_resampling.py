"""The linear map from one sensor's bands to another's."""

import warnings

import numpy as np

from skhsi.scene._bands import Bands
from skhsi.utils.arrays import Array
from skhsi.utils.resampling import band_spacing, resample_spectra
from skhsi.utils.wavelengths import WAVELENGTH_TOLERANCE_NM


def resampling_matrix(source: Bands, target: Bands) -> tuple[Array, Bands]:
    """Return the weights, a column for each covered band, and those bands."""
    if source.wavelengths is None or target.wavelengths is None:
        lacking = "scene" if source.wavelengths is None else "target"
        raise ValueError(f"Cannot resample: the {lacking} has no wavelengths.")
    # Resampling is linear, so what it makes of unit spectra says all.
    exact, near = (
        resample_spectra(
            np.eye(len(source.indices)),
            source.wavelengths,
            source.fwhm,
            target.wavelengths,
            target.fwhm,
            tolerance,
        )
        # A recalibration moves an end band just outside the range, but not outside
        # the response of the band that stands in for it.
        for tolerance in (
            WAVELENGTH_TOLERANCE_NM,
            max(
                np.median(band_spacing(source.wavelengths)) / 4, WAVELENGTH_TOLERANCE_NM
            ),
        )
    )
    weights = np.where(np.isnan(exact).any(axis=0), near, exact)
    covered = np.asarray(np.isfinite(weights).all(axis=0))
    if not covered.any():
        raise ValueError(f"The scene's {source} cover none of the target's {target}.")
    if not covered.all():
        warnings.warn(
            f"The scene does not cover {target.select(~covered)}, which are left out.",
            stacklevel=3,
        )
    return np.ascontiguousarray(weights[:, covered]), target.select(covered)


def mix_bands(spectra: Array, weights: Array) -> Array:
    """Return spectra on other bands."""
    return spectra @ weights.astype(spectra.dtype, copy=False)
