"""The rows that a blind unmixer learns from."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from skhsi.base import Rows, check_count, map_rows, row_moments
from skhsi.unmixing._repeats import informative_rows
from skhsi.unmixing._signal_space import material_count
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.counting import hysime_count
from skhsi.utils.likelihood import noise_scale
from skhsi.utils.moments import Moments, principal_axes
from skhsi.utils.projection import project
from skhsi.utils.sampling import subsample

# Endmembers are learned from a seeded sample of any more rows than this.
MAX_ROWS = 2**20
# Blind unmixing past this is hopeless, and its cost grows with the cube of the count.
MAX_ENDMEMBERS = 100
MAX_LIKELY_COUNT = 30


@dataclass
class Sample:
    """The rows to search, their positions in ``X``, and their statistics."""

    rows: Rows
    positions: Array
    n_given: int

    @classmethod
    def draw(cls, rows: Rows, random_state: Seed) -> "Sample":
        """Take at most ``MAX_ROWS`` of the rows, less any pasted spectrum."""
        n_given = len(rows)
        positions = subsample(n_given, MAX_ROWS, random_state)
        rows = rows if len(positions) == n_given else rows[positions]
        kept = informative_rows(rows)
        return cls(rows[kept], positions[kept], n_given)

    @cached_property
    def moments(self) -> Moments:
        """The mean and covariance."""
        return row_moments(self.rows)

    @cached_property
    def principal(self) -> tuple[Array, Array]:
        """The covariance's eigenvalues and axes."""
        return principal_axes(self.moments.covariance)

    @cached_property
    def uncentred_axes(self) -> Array:
        """The second moment's axes."""
        return principal_axes(self.moments.second_moment)[1]

    @property
    def guidance(self) -> Array | None:
        """The rows' guidance, if they are ``Pixels`` and have any."""
        return getattr(self.rows, "guidance", None)

    def coordinates(self, n_axes: int, rows: Rows | None = None) -> Array:
        """Return the centred coordinates of these or other rows on the leading axes."""
        axes = self.principal[1][:n_axes]
        rows = self.rows if rows is None else rows
        return map_rows(partial(project, axes=axes), rows) - axes @ self.moments.mean

    def spectra(self, coordinates: Array) -> Array:
        """Return the spectra at centred coordinates."""
        axes = self.principal[1][: coordinates.shape[1]]
        return self.moments.mean + coordinates @ axes

    def noise_variance(self, n_endmembers: int) -> float:
        """Return the scale of what a simplex of this many vertices cannot explain."""
        power = np.trace(self.moments.second_moment) / self.rows.shape[1]
        return noise_scale(self.principal[0][n_endmembers - 1 :], len(self.rows), power)

    @property
    def most(self) -> int:
        """The most endmembers that can be sought."""
        return min(*self.rows.shape, MAX_ENDMEMBERS)

    def count(self, n_endmembers: int | None) -> int:
        """Validate a number of endmembers, or estimate it."""
        n_rows, n_bands = self.rows.shape
        if n_endmembers is None:
            return int(np.clip(self._estimated_count(), 1, self.most))
        if check_count(n_endmembers, "n_endmembers") > self.most:
            raise ValueError(
                f"n_endmembers={n_endmembers} is too many: it can exceed neither the "
                f"pixels (n_samples={n_rows}), the bands (n_features={n_bands}) nor "
                f"{MAX_ENDMEMBERS}."
            )
        return int(n_endmembers)

    def _estimated_count(self) -> int:
        """Use HySime, unless the bands give it no measure of their noise.

        It takes uncorrelated components for pure noise, and the noise of bands that
        were interpolated from fewer for signal.
        """
        if not self.moments.is_centred:
            count = hysime_count(self.moments)
            if count <= max(MAX_LIKELY_COUNT, self.rows.shape[1] // 4):
                return count
        return material_count(self.moments)
