"""Spectra that the user supplies, such as endmembers or targets."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from skhsi.base._sameness import check_units, typical_spectra
from skhsi.library import SpectralLibrary, check_pairing, complete_bands
from skhsi.scene import Pixels, Rows
from skhsi.utils.arrays import Array
from skhsi.utils.fill import blank_bands
from skhsi.utils.labels import distinct_names
from skhsi.utils.units import Units


def pair_spectra(
    estimator: Any,
    rows: Rows,
    known: Any,
    *,
    name: str = "endmembers",
    mixes: bool = True,
) -> Array:
    """Put known spectra on the bands of the rows that an estimator is fitted on.

    A library is resampled. Bands that a known spectrum lacks are left out, and so are
    those that the data's maker set to zero. The estimator's ``used_bands_`` marks the
    rest. Data in other units than the known spectra are refused, now and after the fit.

    Parameters
    ----------
    estimator : estimator
    rows : Pixels or ndarray of shape (n_pixels, n_bands)
        What :func:`check_spectra` returned in ``fit``.
    known : SpectralLibrary or array-like of shape (n_spectra, n_bands)
    name : str, default="endmembers"
        What errors call ``known``.
    mixes : bool, default=True
        Whether the pixels are mixtures of the known spectra, and so about as bright.
        Pass False for targets, which may be far darker or brighter than their scene.

    Returns
    -------
    ndarray of shape (n_spectra, n_bands)
        In float64, with NaN outside ``used_bands_``.
    """
    if isinstance(known, SpectralLibrary):
        library = _on_bands(estimator, known, rows)
        spectra = library.spectra.astype(float)
        used = complete_bands(spectra, library.names)
    else:
        spectra = check_known(known, rows.shape[1], name)
        used = np.ones(rows.shape[1], bool)
    used &= ~blank_bands(typical_spectra(rows), spectra)
    estimator.used_bands_ = used
    estimator._units = Units.of(spectra, used, name, mixes=mixes)
    # In a fit, a plain array is all the data rather than any one batch.
    is_whole = isinstance(rows, Pixels) or not estimator._units.are_fractions
    check_units(estimator, rows, is_whole=is_whole)
    return np.where(used, spectra, np.nan)


def known_names(known: Any) -> Array | None:
    """Return a library's names, with repeated ones numbered, or None for an array."""
    return distinct_names(known.names) if isinstance(known, SpectralLibrary) else None


def on_used_bands(estimator: Any, spectra: Array) -> Array:
    """Return spectra without the bands that :func:`pair_spectra` left out."""
    used = estimator.used_bands_
    return spectra if used.all() else spectra.compress(used, axis=1)


def check_known(known: Any, n_bands: int, name: str = "endmembers") -> Array:
    """Return a float64 copy of spectra given as rows, which must have ``n_bands``."""
    if np.ndim(known) != 2:
        raise ValueError(
            f"{name} must be 2-D, (n_spectra, n_bands); got {np.ndim(known)} "
            "dimensions. read_library opens a file."
        )
    spectra = check_array(known, dtype=np.float64, copy=True, input_name=name)
    if spectra.shape[1] != n_bands:
        hint = (
            f" Spectra are rows: transpose {name}." if len(spectra) == n_bands else ""
        )
        raise ValueError(
            f"{name} has shape {spectra.shape}, but the data have {n_bands} bands "
            f"(n_features={n_bands}).{hint}"
        )
    return np.ascontiguousarray(spectra)


def _on_bands(estimator: Any, library: SpectralLibrary, rows: Rows) -> SpectralLibrary:
    wavelengths = estimator.wavelengths_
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
        estimator.wavelengths_ = library.wavelengths
    return library
