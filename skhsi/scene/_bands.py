"""What is known about a scene's bands."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skhsi.utils.arrays import Array
from skhsi.utils.wavelengths import (
    WAVELENGTH_TOLERANCE_NM,
    given_in_nanometres,
    limits_in_nanometres,
)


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
        centres = _per_band(wavelengths, "wavelengths", n_bands, float)
        widths = _per_band(fwhm, "fwhm", n_bands, float)
        if centres is not None:
            centres, widths = given_in_nanometres(centres, widths)
        labels = _per_band(names, "band_names", n_bands, str)
        return cls(n_bands, np.arange(n_bands), centres, widths, labels)

    def same_as(self, other: "Bands", subtract: Any = np.subtract) -> Array:
        """Return which bands equal the other's: by wavelength, or else by index.

        With ``np.subtract.outer``, each is compared with all of the other's.
        """
        if self.wavelengths is None or other.wavelengths is None:
            return np.asarray(subtract(self.indices, other.indices) == 0)
        gaps = np.abs(subtract(self.wavelengths, other.wavelengths))
        return np.asarray(gaps <= WAVELENGTH_TOLERANCE_NM)

    def matches(self, other: "Bands") -> bool:
        """Return whether these are the same bands, in the same order."""
        is_as_long = len(self.indices) == len(other.indices)
        return is_as_long and bool(self.same_as(other).all())

    def positions_of(self, other: "Bands") -> Array:
        """Return where each of the other's bands is among these, or else −1."""
        has_centres = self.wavelengths is not None and other.wavelengths is not None
        if not has_centres and self.n_original != other.n_original:
            return np.full(len(other.indices), -1)
        if self.matches(
            other
        ):  # Where detectors overlap, two bands may share a centre.
            return np.arange(len(self.indices))
        same = self.same_as(other, np.subtract.outer)
        return np.where(same.any(axis=0), same.argmax(axis=0), -1)

    def __str__(self) -> str:
        nm = self.wavelengths
        span = "" if nm is None else f" of {nm.min():g} to {nm.max():g} nm"
        return f"{len(self.indices)} bands{span}"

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
            wanted = limits_in_nanometres(wavelengths, self.wavelengths)
            return _nearest_bands(self.wavelengths, wanted.ravel())
        ranges = limits_in_nanometres(np.array(between, float), self.wavelengths)
        ranges = np.sort(np.atleast_2d(ranges))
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


def shared_bands(sets: Sequence[Bands]) -> list[Array]:
    """Return the positions, in each set, of the bands that none of them has lost."""
    kept = [np.arange(len(bands.indices)) for bands in sets]
    if not all(map(sets[0].matches, sets)) and len({b.n_original for b in sets}) == 1:
        shared = reduce(np.intersect1d, (bands.indices for bands in sets))
        if len(shared):
            kept = [np.flatnonzero(np.isin(bands.indices, shared)) for bands in sets]
    for number, bands in enumerate(sets):
        if not sets[0].select(kept[0]).matches(bands.select(kept[number])):
            raise ValueError(
                f"Scene {number} has other bands than scene 0: {bands} against "
                f"{sets[0]}."
            )
    return kept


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
