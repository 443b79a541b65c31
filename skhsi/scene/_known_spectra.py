"""Pairing the bands of known spectra with those of the pixels."""

from typing import Any, Protocol, runtime_checkable

from skhsi._numerics.arrays import Array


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
