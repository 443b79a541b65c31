"""The rows in which AutoUnmixer looks for endmembers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skhsi.base import Rows, map_rows, row_moments
from skhsi.scene import Pixels
from skhsi.unmixing._auto import constants
from skhsi.unmixing._auto.adjacency import adjacent_rows, sample_tiles
from skhsi.unmixing._auto.outliers import find_unusual, mahalanobis
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.moments import Moments
from skhsi.utils.sampling import subsample


@dataclass
class Searched:
    """Some of the rows, held in memory, without the faulty ones.

    ``areas`` is the share of the scene that each row stands for. ``neighbours`` has
    each one's adjacent rows or −1, and no columns for a plain array. In ``moments``,
    small objects weigh enough to stand above the noise. ``outliers`` count all rows.
    """

    spectra: Array
    areas: Array
    neighbours: Array
    moments: Moments
    outliers: Array

    @classmethod
    def among(cls, rows: Rows, rng: np.random.RandomState) -> "Searched":
        """Take all the rows, or a sample and the most unusual; leave out the faulty."""
        size = min(len(rows), constants.MAX_SEARCHED)
        if isinstance(rows, Pixels) and size < len(rows):
            drawn = sample_tiles(rows.positions, size, rng)
        else:
            drawn = subsample(len(rows), size, rng)
        sample, usual = cls._screened(rows, drawn, np.full(size, 1 / size))
        if size == len(rows):
            return sample
        distances = map_rows(mahalanobis(usual, constants.N_AXES), rows)
        n_rare = min(constants.N_RARE, size)
        rare = np.argpartition(distances, -n_rare)[-n_rare:]
        chosen = np.union1d(drawn, rare)
        areas = np.where(np.isin(chosen, rare), 1 / len(rows), 1 / size)
        return cls._screened(rows, chosen, areas)[0]

    @classmethod
    def _screened(
        cls, rows: Rows, chosen: Array, areas: Array
    ) -> tuple["Searched", Moments]:
        """Return the chosen rows less the faulty, and their unweighted moments."""
        rows = rows if len(chosen) == len(rows) else rows[chosen]
        spectra = np.asarray(rows)
        neighbours = np.empty((len(rows), 0), np.intp)
        if isinstance(rows, Pixels):
            neighbours = adjacent_rows(rows.positions)
        moments = row_moments(spectra)
        faulty, rare = find_unusual(spectra, moments, neighbours)
        objects = spectra[rare]
        if len(faulty):
            is_kept = ~np.isin(np.arange(len(rows)), faulty)
            # The spare last entry sends "no neighbour" to itself.
            renumbered = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), -1)
            spectra, areas = spectra[is_kept], areas[is_kept]
            neighbours, moments = renumbered[neighbours[is_kept]], row_moments(spectra)
        stressed = _stressed(moments, objects)
        return cls(spectra, areas, neighbours, stressed, chosen[faulty]), moments

    @cached_property
    def copies(self) -> Array:
        """How often each distinct spectrum occurs. Resampling repeats pixels."""
        sums = self.spectra.sum(axis=1, dtype=np.float64)
        keys = sums + 1j * row_norms(self.spectra)
        return np.unique(keys, return_counts=True)[1]


def _stressed(moments: Moments, objects: Array) -> Moments:
    """Repeat some spectra, but not so often that their noise passes for signal."""
    n_copies = int(moments.count / (constants.NOISE_MARGIN**2 * max(objects.shape)))
    if not len(objects) or n_copies < 2:
        return moments
    once = Moments.of(objects)
    pooled = moments + Moments(
        n_copies * once.count, once.mean, n_copies * once.scatter
    )
    return Moments(moments.count, pooled.mean, pooled.covariance * moments.count)
