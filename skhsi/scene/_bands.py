"""What is known about a scene's bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import WAVELENGTH_TOLERANCE_NM


@dataclass(frozen=True)
class Bands:
    """Each band's place in the original cube, and its centre, width and name."""

    n_original: int
    indices: Array
    wavelengths: Array | None = None
    fwhm: Array | None = None
    names: Array | None = None

    def __post_init__(self) -> None:
        for values in (self.indices, self.wavelengths, self.fwhm, self.names):
            if values is not None:
                values.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Bands, tuple(vars(self).values())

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
            n_bands,
            np.arange(n_bands),
            _per_band(wavelengths, "wavelengths", n_bands, float),
            _per_band(fwhm, "fwhm", n_bands, float),
            _per_band(names, "band_names", n_bands, str),
        )

    def select(self, kept: Array) -> "Bands":
        """Keep some bands, given by index or by a boolean for each."""
        wavelengths, fwhm, names = (
            None if values is None else values[kept]
            for values in (self.wavelengths, self.fwhm, self.names)
        )
        return Bands(self.n_original, self.indices[kept], wavelengths, fwhm, names)

    def find(
        self,
        indices: ArrayLike | slice | None = None,
        wavelengths: ArrayLike | None = None,
        between: ArrayLike | None = None,
    ) -> Array:
        """Return the positions of the bands named in one of three ways."""
        if sum(way is not None for way in (indices, wavelengths, between)) != 1:
            raise ValueError("Give exactly one of indices, wavelengths and between.")
        if indices is not None:
            return self._find_by_index(indices)
        if self.wavelengths is None:
            raise ValueError("The scene has no wavelengths: choose bands by index.")
        if wavelengths is not None:
            return _nearest_bands(self.wavelengths, np.ravel(wavelengths))
        ranges = np.sort(np.array(between, float, ndmin=2))
        if ranges.shape[1:] != (2,):
            raise ValueError("between is a (low, high) pair in nm, or a list of pairs.")
        inside = (ranges[:, :1] <= self.wavelengths) & (
            self.wavelengths <= ranges[:, 1:]
        )
        return np.flatnonzero(inside.any(axis=0))

    def _find_by_index(self, indices: ArrayLike | slice) -> Array:
        positions = np.arange(len(self.indices))
        if isinstance(indices, slice):
            return positions[indices]
        try:
            return positions[np.ravel(indices) if np.size(indices) else []]
        except IndexError as error:
            raise ValueError(
                f"Cannot index the scene's {len(positions)} bands: {error}."
            ) from None


def _nearest_bands(centres: Array, wanted: Array) -> Array:
    distances = np.abs(wanted[:, None] - centres)
    spacing = np.median(np.diff(np.sort(centres))) if len(centres) > 1 else 0
    is_near = distances.min(axis=1) <= max(spacing, WAVELENGTH_TOLERANCE_NM)
    nearest = distances.argmin(axis=1)
    if not is_near.all():
        raise ValueError(
            f"No band lies near {wanted[~is_near][0]:g} nm. The nearest is at "
            f"{centres[nearest[~is_near][0]]:g} nm."
        )
    return np.asarray(nearest)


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
    return array
