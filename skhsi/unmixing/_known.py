"""Endmembers that the user supplies."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils import check_array

from skhsi.base import (
    Rows,
    check_number,
    check_units,
    typical_spectra,
)
from skhsi.library import SpectralLibrary, check_pairing, complete_bands
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array
from skhsi.utils.labels import distinct_names
from skhsi.utils.units import brightness

# In fewer spectra than this, a band can be zero throughout by chance.
MIN_TELLING_SPECTRA = 64


def pair(unmixer: Any, rows: Rows, endmembers: Any) -> Array:
    """Return an array or a library of known spectra on the bands of validated rows.

    This sets the unmixer's ``endmember_names_``, and its ``used_bands_``, outside
    which the result is NaN. It refuses other units, now and after the fit.
    """
    typical = typical_spectra(rows)
    if isinstance(endmembers, SpectralLibrary):
        library = _on_bands(unmixer, endmembers, rows)
        used = complete_bands(library.spectra, library.names)
        if unmixer.wavelengths_ is not None and len(typical) >= MIN_TELLING_SPECTRA:
            used &= ~_blanked_bands(typical, library.spectra)
        unmixer.endmember_names_ = distinct_names(library.names)
        spectra = np.where(used, library.spectra.astype(float), np.nan)
    else:
        spectra = check_endmembers(endmembers, rows.shape[1])
        used = np.ones(rows.shape[1], bool)
    unmixer.used_bands_ = used
    unmixer._brightness, unmixer._mixes = brightness(spectra[:, used]), True
    check_units(unmixer, rows, is_fit=True)
    return spectra


def _blanked_bands(typical: Array, known: Array) -> Array:
    """Return the bands that a product set to zero, as many do where water absorbs."""
    blank = ~typical.any(axis=0) & (np.abs(known) > 0).all(axis=0) & typical.any()
    if blank.any():
        warnings.warn(
            f"{blank.sum()} bands are 0 in the data but in none of the library's "
            "spectra, so they are left out.",
            stacklevel=2,
        )
    return np.asarray(blank)


def _on_bands(unmixer: Any, library: SpectralLibrary, rows: Rows) -> SpectralLibrary:
    wavelengths = unmixer.wavelengths_
    if library.wavelengths is not None:
        if wavelengths is not None:
            return library.resample(rows if isinstance(rows, Pixels) else wavelengths)
        if isinstance(rows, Pixels) and rows.scene.root.wavelengths is not None:
            raise ValueError(
                "An earlier step turned the bands into features with no wavelengths, "
                "which a library cannot be paired with. Drop that step, or pass the "
                "library's spectra, as an array, through it too."
            )
    check_pairing(library.spectra.shape[1], rows.shape[1], wavelengths)
    if wavelengths is None:  # A later scene must then be on the library's bands.
        unmixer.wavelengths_ = library.wavelengths
    return library


def on_used_bands(unmixer: Any, spectra: Array) -> Array:
    """Return spectra without the bands that the known ones lack."""
    used = unmixer.used_bands_
    return spectra if used.all() else spectra.compress(used, axis=1)


def auto_or_number(value: Any, name: str, auto: float) -> float:
    """Validate a parameter that is "auto" or a number that is not negative."""
    is_auto = isinstance(value, str) and value == "auto"
    return float(auto) if is_auto else check_number(value, name)


def check_endmembers(endmembers: Any, n_bands: int, name: str = "endmembers") -> Array:
    """Return a float64 copy of spectra given as rows, on the data's bands."""
    if np.ndim(endmembers) != 2:
        raise ValueError(
            f"{name} must be 2-D, (n_endmembers, n_bands); got {np.ndim(endmembers)} "
            "dimensions. read_library opens a file."
        )
    spectra = check_array(endmembers, dtype=np.float64, copy=True, input_name=name)
    if spectra.shape[1] != n_bands:
        hint = (
            f" Spectra are rows: transpose {name}." if len(spectra) == n_bands else ""
        )
        raise ValueError(
            f"{name} has shape {spectra.shape}, but the data have {n_bands} bands "
            f"(n_features={n_bands}).{hint}"
        )
    return np.ascontiguousarray(spectra)
