"""Hapke's model of a powder of isotropic scatterers."""

import numpy as np

from skhsi.utils.arrays import Array, kernel_input
from skhsi.utils.compiled import kernel
from skhsi.utils.parameters import check_number


def cosines(incidence: float, emergence: float) -> tuple[float, float]:
    """Validate two angles from the surface's normal, in degrees."""
    angles = {"incidence": incidence, "emergence": emergence}
    for name, angle in angles.items():
        if not check_number(angle, name) < 90:
            raise ValueError(f"{name} is in degrees, from 0 to under 90; got {angle}.")
    first, second = np.cos(np.radians([incidence, emergence]))
    return float(first), float(second)


def to_reflectance(albedo: Array, cosines: tuple[float, float]) -> Array:
    """Return ``w / ((1 + 2 μ₀ γ)(1 + 2 μ γ))``, with ``γ = sqrt(1 − w)``."""
    gamma = np.sqrt(1 - albedo.clip(0, 1))
    lit, seen = (1 + 2 * cosine * gamma for cosine in cosines)
    return np.minimum(albedo, 1) / (lit * seen)


def to_albedo(reflectance: Array, cosines: tuple[float, float]) -> Array:
    """Invert :func:`to_reflectance`. A reflectance over 1 gives 1.

    Below zero the curve goes on straight, so that noise in dark bands stays unbiased.
    """
    values = kernel_input(reflectance)
    albedo = np.empty(values.shape, values.dtype)
    constants = np.array(
        [0, 1, 2 * cosines[0], 2 * cosines[1], sum(cosines)], values.dtype
    )
    _to_albedo(values.reshape(-1), constants, albedo.reshape(-1))
    return albedo


@kernel
def _to_albedo(values: Array, constants: Array, albedo: Array) -> None:
    # Constants of the values' own type keep float32 in float32, at twice the speed.
    zero, one, lit, seen = constants[0], constants[1], constants[2], constants[3]
    both = constants[4]
    for i in range(len(values)):
        capped = one if values[i] > one else values[i]
        r = zero if capped < zero else capped
        root = np.sqrt(both * both * r * r + (one + lit * seen * r) * (one - r))
        gamma = (one - r) / (both * r + root)
        albedo[i] = capped * (one + lit * gamma) * (one + seen * gamma)
