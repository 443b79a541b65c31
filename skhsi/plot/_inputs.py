"""Spectra, whichever object holds them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skhsi.library import SpectralLibrary
from skhsi.metrics import match_endmembers
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array


def as_library(
    holder: Any, wavelengths: ArrayLike | None, names: Any, noun: str
) -> SpectralLibrary:
    """Return the spectra of an array, ``Pixels``, a library or a fitted unmixer."""
    own_wavelengths = own_names = None
    if isinstance(holder, Pipeline):
        holder = holder[-1]
    if isinstance(holder, SpectralLibrary):
        own_wavelengths, own_names = holder.wavelengths, holder.names
    elif isinstance(holder, Pixels):
        own_wavelengths = holder.scene.wavelengths
    elif isinstance(holder, BaseEstimator):
        check_is_fitted(holder, "endmembers_")
        holder, own_wavelengths = holder.endmembers_, holder.wavelengths_
    spectra = SpectralLibrary(holder).spectra
    if own_names is None:
        own_names = np.char.add(f"{noun} ", np.arange(1, len(spectra) + 1).astype(str))
    return SpectralLibrary(
        spectra,
        own_names if names is None else names,
        wavelengths=own_wavelengths if wavelengths is None else wavelengths,
    )


def on_bands_of(
    found: SpectralLibrary, references: Any, names: Any = None
) -> SpectralLibrary:
    """Return reference spectra on the bands of the spectra found."""
    known = getattr(references, "wavelengths", None), found.wavelengths
    if all(wavelengths is not None for wavelengths in known):
        references = references.resample(found)
    return as_library(references, found.wavelengths, names, "reference")


def paired(found: SpectralLibrary, truth: SpectralLibrary) -> tuple[Array, ...]:
    """Return each side's matched rows, and then their spectra on the shared bands."""
    shared = np.isfinite(np.vstack([found.spectra, truth.spectra])).all(axis=0)
    ours, theirs = found.spectra[:, shared], truth.spectra[:, shared]
    if len(ours) <= len(theirs):
        rows, partners = np.arange(len(ours)), match_endmembers(ours, theirs)
    else:
        rows, partners = match_endmembers(theirs, ours), np.arange(len(theirs))
    return rows, partners, ours[rows], theirs[partners]
