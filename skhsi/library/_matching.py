"""Ranking of reference spectra by angle, when any value may be missing."""

import numpy as np

from skhsi.utils.angles import angle_between
from skhsi.utils.arrays import Array, unit_rows


class AngleRanker:
    """Ranks references against spectra, each pair over the bands that both have."""

    def __init__(self, references: Array) -> None:
        self.present = np.isfinite(references)
        self.units = unit_rows(np.where(self.present, references, 0).astype(float))
        self.counted, self.squares = self.present.astype(float), self.units**2

    def best(self, spectra: Array, n_best: int) -> tuple[Array, Array]:
        """Return the nearest references' indices and angles, nearest first.

        Few bands fit anything well, so a reference is ranked last, at NaN, if it
        shares under half as many bands with a spectrum as another does.
        """
        present = np.isfinite(spectra)
        values = np.where(present, spectra, 0).astype(float, copy=False)
        closeness = values @ self.units.T
        if present.all():
            present = present[:1]  # One row then serves the whole block.
        complete = present.all() and self.present.all()
        if not complete:
            scale = (values**2 @ self.counted.T) * (present @ self.squares.T)
            closeness /= np.sqrt(np.where(scale > 0, scale, 1))
            n_shared = present @ self.counted.T
            too_few = 2 * n_shared < n_shared.max(axis=1)[:, None].clip(1)
            np.copyto(closeness, -np.inf, where=too_few)

        indices = np.argpartition(closeness, -n_best, axis=1)[:, -n_best:]
        angles = np.empty(indices.shape)
        for rank, chosen in enumerate(indices.T):
            first, second = values, self.units[chosen]
            if not complete:
                first, second = first * self.present[chosen], second * present
            angles[:, rank] = angle_between(first, second)
        angles[np.isinf(np.take_along_axis(closeness, indices, axis=1))] = np.nan
        order = np.lexsort((indices, angles))
        return np.take_along_axis(indices, order, 1), np.take_along_axis(
            angles, order, 1
        )
