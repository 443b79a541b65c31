"""Pairing the bands of known spectra with those of the pixels."""

import numpy as np

from skhsi.utils.arrays import Array


def check_pairing(n_known: int, n_bands: int, wavelengths: Array | None) -> None:
    """Refuse a library that cannot be resampled, unless it has ``n_bands`` too."""
    if n_known != n_bands:
        lacking = "library" if wavelengths is not None else "data"
        raise ValueError(
            f"The library has {n_known} bands and the data have "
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
