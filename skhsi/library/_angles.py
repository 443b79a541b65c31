"""Angles between spectra and references, each pair over the bands that both have."""

import numpy as np

from skhsi.utils.angles import angle_between
from skhsi.utils.arrays import Array, unit_rows


class References:
    """Spectra with missing values, prepared once for many comparisons."""

    def __init__(self, spectra: Array) -> None:
        self.present = np.isfinite(spectra)
        self.units = unit_rows(np.where(self.present, spectra, 0).astype(float))
        self.counted, self.squares = self.present.astype(float), self.units**2


class Angles:
    """The angles from a block of spectra to some references.

    Few bands fit anything well, so a reference is ranked last, at NaN, if it shares
    under half as many bands with a spectrum as another does.
    """

    def __init__(self, spectra: Array, references: References) -> None:
        present = np.isfinite(spectra)
        values = np.where(present, spectra, 0).astype(float, copy=False)
        # Within a row, this falls as the angle grows.
        closeness = values @ references.units.T
        if present.all():
            present = present[:1]  # One row then serves the whole block.
        self._is_complete = present.all() and references.present.all()
        if not self._is_complete:
            counted, squares = references.counted, references.squares
            scale = (values**2 @ counted.T) * (present @ squares.T)
            closeness /= np.sqrt(np.where(scale > 0, scale, 1))
            n_shared = present @ counted.T
            too_few = 2 * n_shared < n_shared.max(axis=1)[:, None].clip(1)
            np.copyto(closeness, -np.inf, where=too_few)
        self._references, self._closeness = references, closeness
        self._values, self._present = values, present

    def nearest(self, count: int) -> tuple[Array, Array]:
        """Return the nearest references' indices and angles, nearest first."""
        indices = np.argpartition(self._closeness, -count, axis=1)[:, -count:]
        angles = np.column_stack([self._to(chosen) for chosen in indices.T])
        order = np.lexsort((indices, angles))
        indices, angles = (np.take_along_axis(a, order, 1) for a in (indices, angles))
        return indices, angles

    def rivals(self, is_own: Array, factor: float) -> Array:
        """Return the nearest reference that is not a spectrum's own, or else −1.

        It counts only within ``factor`` times the angle to the nearest own one.
        """
        own = np.where(is_own, self._closeness, -np.inf).argmax(axis=1)
        others = np.where(is_own, -np.inf, self._closeness)
        rivals = others.argmax(axis=1)
        is_close = self._to(rivals) <= factor * self._to(own)
        return np.where(is_close & np.isfinite(others.max(axis=1)), rivals, -1)

    def _to(self, chosen: Array) -> Array:
        """Return each spectrum's angle to one reference, exact even if it is tiny."""
        first, second = self._values, self._references.units[chosen]
        if not self._is_complete:
            first = first * self._references.present[chosen]
            second = second * self._present
        # Two spectra with no shape at all are no evidence of one material.
        angles = np.where(second.any(axis=1), angle_between(first, second), np.pi / 2)
        is_ranked = np.isfinite(self._closeness[np.arange(len(chosen)), chosen])
        return np.where(is_ranked, angles, np.nan)
