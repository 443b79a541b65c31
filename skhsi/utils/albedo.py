"""Hapke's model of a powder of isotropic scatterers."""

import numpy as np

from skhsi.utils.arrays import Array, kernel_input
from skhsi.utils.compiled import kernel
from skhsi.utils.parameters import check_number
from skhsi.utils.units import MAX_REFLECTANCE, brightness

# Soot reflects several times this.
MIN_REFLECTANCE = 0.002


class Hapke:
    """Relates reflectance r to single-scattering albedo w, under one geometry.

    With μ₀ and μ the cosines of the angles, in degrees, and ``γ = sqrt(1 − w)``,
    ``r = white w / ((1 + 2 μ₀ γ)(1 + 2 μ γ))``. Below zero the curve goes on straight,
    so that noise in dark bands stays unbiased.
    """

    def __init__(self, incidence: float, emergence: float, white: float) -> None:
        for name, angle in (("incidence", incidence), ("emergence", emergence)):
            if not check_number(angle, name) < 90:
                raise ValueError(f"{name} is in degrees, under 90; got {angle}.")
        self.lit, self.seen = 2 * np.cos(np.radians([incidence, emergence]))
        self.white = check_number(white, "white", closed="neither")

    def check_scale(self, spectra: Array, *, may_be_dark: bool = False) -> None:
        """Refuse spectra that cannot be reflectance relative to ``white``."""
        level = brightness(spectra)
        is_dark = 0 < level < MIN_REFLECTANCE * self.white and not may_be_dark
        if is_dark or level > MAX_REFLECTANCE * self.white:
            raise ValueError(
                f"Hapke's model needs reflectance from 0 to white={self.white:g}, but "
                f"these spectra reach {level:g}. Pass the value of a white panel in "
                "their units, such as white=100 for percent or white=10_000."
            )

    def reflectance(self, albedo: Array) -> Array:
        """Return r for each w."""
        gamma = np.sqrt(1 - albedo.clip(0, 1))
        loss = (1 + self.lit * gamma) * (1 + self.seen * gamma)
        return self.white * np.minimum(albedo, 1) / loss

    def albedo(self, reflectance: Array) -> Array:
        """Return w for each r, by the root of a quadratic in γ. Over white, it is 1."""
        values = kernel_input(reflectance)
        albedo = np.empty(values.shape, values.dtype)
        constants = [0, 1, self.lit, self.seen, (self.lit + self.seen) / 2]
        typed = np.array([*constants, 1 / self.white], values.dtype)
        _invert(values.reshape(-1), typed, albedo.reshape(-1))
        return albedo


@kernel
def _invert(values: Array, constants: Array, albedo: Array) -> None:
    # Constants of the values' own type keep float32 in float32, at twice the speed.
    zero, one, lit, seen, both, scale = constants
    for i in range(len(values)):
        value = values[i] * scale
        capped = one if value > one else value
        r = zero if capped < zero else capped
        root = np.sqrt(both * both * r * r + (one + lit * seen * r) * (one - r))
        gamma = (one - r) / (both * r + root)
        albedo[i] = capped * (one + lit * gamma) * (one + seen * gamma)
