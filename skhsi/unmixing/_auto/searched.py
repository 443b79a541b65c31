"""The rows in which AutoUnmixer looks for endmembers."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from skhsi.base import Rows, map_rows, row_moments
from skhsi.scene import Pixels
from skhsi.unmixing._auto.adjacency import adjacent_rows, sample_tiles
from skhsi.unmixing._auto.outliers import distance_from_span, find_outliers
from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments, principal_axes
from skhsi.utils.sampling import subsample

MAX_SEARCHED = 2**16
# A sample would miss a small object, so it also takes this many of the rows that its
# leading axes explain worst.
N_RARE = 128
N_LEADING_AXES = 16
# Gross outliers hide milder ones of their kind.
MAX_SCREENINGS = 2


@dataclass
class Searched:
    """Some of the rows, held in memory, and the outliers that were set aside."""

    rows: Rows
    chosen: Array
    outliers: Array

    @classmethod
    def among(cls, rows: Rows, rng: np.random.RandomState) -> "Searched":
        """Take all the rows or a seeded sample of them, without the outliers."""
        if len(rows) <= MAX_SEARCHED:
            return cls._screened(rows, np.arange(len(rows)))
        if isinstance(rows, Pixels):
            chosen = sample_tiles(rows.positions, MAX_SEARCHED, rng)
        else:
            chosen = subsample(len(rows), MAX_SEARCHED, rng)
        axes = principal_axes(cls._screened(rows, chosen).moments.second_moment)[1]
        axes = axes[: min(N_LEADING_AXES, len(axes) // 2)]
        distances = map_rows(partial(distance_from_span, axes=axes), rows)
        rare = np.argpartition(distances, -N_RARE)[-N_RARE:]
        return cls._screened(rows, np.union1d(chosen, rare))

    @classmethod
    def _screened(cls, rows: Rows, chosen: Array) -> "Searched":
        kept = cls(rows, chosen, chosen[:0])
        for _ in range(MAX_SCREENINGS):
            faulty = find_outliers(kept.spectra, kept.moments, kept.neighbours)
            if not faulty.any():
                break
            outliers = np.union1d(kept.outliers, kept.chosen[faulty])
            kept = cls(rows, kept.chosen[~faulty], outliers)
        return kept

    @cached_property
    def spectra(self) -> Array:
        """The chosen rows' values."""
        is_all = len(self.chosen) == len(self.rows)
        return np.asarray(self.rows if is_all else self.rows[self.chosen])

    @cached_property
    def moments(self) -> Moments:
        """Their mean and covariance."""
        return row_moments(self.spectra)

    @cached_property
    def neighbours(self) -> Array:
        """Each one's neighbours among the others, or −1. A plain array has none."""
        if isinstance(self.rows, Pixels):
            return adjacent_rows(self.rows[self.chosen].positions)
        return np.empty((len(self.chosen), 0), np.intp)
