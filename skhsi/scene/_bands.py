"""What is known about a scene's bands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from skhsi._numerics.arrays import Array, read_only

# Headers round their band centres; two sensors differ by far more.
WAVELENGTH_TOLERANCE_NM = 0.1


@dataclass(frozen=True)
class Bands:
    """Each band's place in the original cube, and its centre, width and name."""

    indices: Array
    wavelengths: Array | None = None
    fwhm: Array | None = None
    names: Array | None = None

    @classmethod
    def checked(
        cls,
        n_bands: int,
        wavelengths: ArrayLike | None = None,
        fwhm: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> "Bands":
        """Validate what a caller says about ``n_bands`` bands."""
        return cls(
            read_only(np.arange(n_bands)),
            _per_band(wavelengths, "wavelengths", n_bands, float),
            _per_band(fwhm, "fwhm", n_bands, float),
            _per_band(names, "band_names", n_bands, str),
        )

    def select(self, kept: Array) -> "Bands":
        """Keep some bands, given by index or by a boolean for each."""
        wavelengths, fwhm, names = (
            None if values is None else read_only(values[kept])
            for values in (self.wavelengths, self.fwhm, self.names)
        )
        return Bands(read_only(self.indices[kept]), wavelengths, fwhm, names)


def same_wavelengths(first: Array, second: Array) -> bool:
    """Return whether two lists of band centres describe the same bands."""
    return first.shape == second.shape and np.allclose(
        first, second, rtol=0, atol=WAVELENGTH_TOLERANCE_NM
    )


def _per_band(
    values: ArrayLike | None, name: str, n_bands: int, dtype: type
) -> Array | None:
    if values is None:
        return None
    array: Array = np.array(values, dtype=dtype)
    if array.shape != (n_bands,):
        raise ValueError(
            f"{name} has shape {array.shape}, but the cube has {n_bands} bands. "
            "A cube is (rows, cols, bands)."
        )
    if dtype is float and not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite numbers, in nm.")
    return read_only(array)
