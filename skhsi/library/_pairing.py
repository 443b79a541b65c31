"""Pairing the bands of known spectra with those of the pixels."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from skhsi.utils.arrays import Array


@runtime_checkable
class Library(Protocol):
    """What estimators use of a ``SpectralLibrary``, which is defined above them."""

    spectra: Array
    names: Array
    classes: Array | None
    wavelengths: Array | None

    def resample(self, bands: Any, fwhm: Any = None) -> "Library":
        """Return the spectra on other bands, with NaN where they have no value."""


def check_pairing(library: Library, n_bands: int, wavelengths: Array | None) -> None:
    """Refuse a library that cannot be resampled, unless it has ``n_bands`` too."""
    if library.spectra.shape[1] != n_bands:
        lacking = "library" if wavelengths is not None else "data"
        raise ValueError(
            f"The library has {library.spectra.shape[1]} bands and the data have "
            f"{n_bands}. It cannot be resampled without the wavelengths of the "
            f"{lacking}: give them, as in Scene(cube, wavelengths=...)."
        )


def no_shared_bands(library: Array, data: Array) -> ValueError:
    """Return the error for a library that measures none of the data's bands."""
    return ValueError(
        f"The library ({library.min():g} to {library.max():g} nm) has no value at the "
        f"data's wavelengths ({data.min():g} to {data.max():g} nm). Are both in nm?"
    )


def complete_bands(spectra: Array, names: Array) -> Array:
    """Return which bands every spectrum has, unless a few spectra cost most bands."""
    present = np.isfinite(spectra)
    complete = np.asarray(present.all(axis=0))
    counts = present.sum(axis=1)
    if 2 * complete.sum() < max(counts.max(), 1):
        worst = ", ".join(repr(str(name)) for name in names[counts.argsort()[:3]])
        raise ValueError(
            f"Only {complete.sum()} bands have a value in every spectrum of the "
            f"library, although one has {counts.max()}. Leave out those with the most "
            f"missing values, starting with {worst}, as in "
            "library[np.isnan(library.spectra).mean(axis=1) < 0.1]."
        )
    return complete
