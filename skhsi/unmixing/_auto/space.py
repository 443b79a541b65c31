"""The few coordinates in which a scene's materials are sought."""

from dataclasses import dataclass

import numpy as np

from skhsi.base import map_rows
from skhsi.unmixing._auto import constants
from skhsi.unmixing._auto.adjacency import average_alike, chi_squared_limit
from skhsi.unmixing._auto.searched import Searched
from skhsi.unmixing._signal_space import band_scales, noise_level
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.moments import Moments, principal_axes


@dataclass(frozen=True)
class SignalSpace:
    """Coordinates in which every pixel is a non-negative mixture of the endmembers.

    They are principal components of the bands, each divided by its ``scales``. Where
    brightness is constant they are centred, and preceded by a constant coordinate,
    ``height``, which makes a mixture's weights sum to one. Otherwise ``height`` is 0.
    ``noise`` is the variance along each axis.
    """

    scales: Array
    origin: Array
    axes: Array
    height: float
    noise: float
    variances: Array

    @classmethod
    def of_exact_mixtures(cls, moments: Moments, count: int) -> "SignalSpace":
        """Weigh the bands by their noise, and keep two axes in which to see misfit."""
        scales = band_scales(moments, 0.0)
        spreads = principal_axes(moments.covariance / np.outer(scales, scales))[0]
        largest_noise = noise_level(spreads, count, moments.count)[1]
        # Mixtures that sum to one span an axis fewer than there are materials.
        is_affine = spreads[count - 1] < constants.NOISE_MARGIN * largest_noise
        return cls._of(moments, scales, count, count + 2, is_affine)

    @classmethod
    def of_varying_materials(cls, moments: Moments, count: int) -> "SignalSpace":
        """Weigh the bands alike, but for those whose noise exceeds the variation."""
        power = np.diag(moments.second_moment).mean()
        scales = band_scales(moments, constants.VARIATION * power)
        if len(scales) < constants.N_AXES:  # Too few bands to predict one another.
            scales = np.ones(len(scales))
        return cls._of(moments, scales, count, max(count + 2, constants.N_AXES), False)

    @classmethod
    def _of(
        cls, moments: Moments, scales: Array, count: int, size: int, is_affine: bool
    ) -> "SignalSpace":
        is_affine = is_affine or moments.is_centred
        matrix = moments.covariance if is_affine else moments.second_moment
        values, axes = principal_axes(matrix / np.outer(scales, scales))
        values = values[: max(moments.count - 1, 1)]
        noise = noise_level(values, min(size, len(values) - 1), moments.count)[0]
        variances = np.maximum(values[:size], noise)
        if not is_affine:
            return cls(scales, 0 * scales, axes[:size], 0.0, noise, variances)
        # At this height the points' angles are small, and proportional to distances.
        height = float(np.sqrt(values.sum() / constants.VARIATION)) or 1.0
        variances = np.append(height**2, variances[: size - 1])
        return cls(scales, moments.mean, axes[: size - 1], height, noise, variances)

    def points(self, spectra: Array) -> Array:
        """Return the spectra's coordinates."""
        axes = self.axes / self.scales
        points = spectra @ axes.T - axes @ self.origin
        return np.insert(points, 0, self.height, axis=1) if self.height else points

    def denoised(self, searched: Searched) -> tuple[Array, Array]:
        """Return the rows' coordinates, averaged where alike, and their variances."""
        points = map_rows(self.points, searched.spectra)
        return average_alike(points, searched.neighbours, self.noise)

    def spectra(self, points: Array) -> Array:
        """Return the spectra at some coordinates."""
        if self.height:
            points = self.height * points[:, 1:] / points[:, :1]
        return self.origin + points @ self.axes * self.scales

    def remainders(self, weights: Array, spectra: Array) -> Array:
        """Return what weighted means hold outside the space, less its noise."""
        means = weights.astype(spectra.dtype) @ spectra
        rest = means - self.spectra(self.points(means))
        found = row_norms(rest / self.scales) ** 2
        n_outside = len(self.scales) - len(self.axes)
        expected = self.noise * chi_squared_limit(n_outside) * row_norms(weights) ** 2
        kept = np.maximum(found - expected, 0) / np.where(found > 0, found, 1)
        return kept[:, None] * rest
