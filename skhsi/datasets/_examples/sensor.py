"""The imagined airborne sensor, and the place that it flies over."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from skhsi.datasets._noise import disturb
from skhsi.datasets._spectra import bell
from skhsi.io import write_scene
from skhsi.scene import Scene
from skhsi.utils.arrays import Array

BANDS_NM = np.arange(400.0, 2501, 20)
LIBRARY_NM = np.arange(400.0, 2501, 2)
SNR_DB = 38
CRS = "EPSG:32633"


def north_up(pixel_metres: float) -> tuple[float, ...]:
    """Return the transform of a grid of square pixels."""
    return pixel_metres, 0, 400_000, 0, -pixel_metres, 5_800_000


def absorbed(nm: Array, features: Iterable[tuple[float, float, float]]) -> Array:
    """Return the light left by absorptions, each a centre, a width and a strength."""
    return np.exp(-sum(depth * bell(nm, at, width) for at, width, depth in features))


def write_image(
    path: Path,
    cube: Array,
    transform: tuple[float, ...],
    rng: np.random.Generator,
    wavelengths: Array = BANDS_NM,
) -> Path:
    """Add the sensor's noise to reflectances, and save them."""
    values = cube.astype(np.float32, order="C")
    disturb(values, SNR_DB, rng)
    scene = Scene(values, wavelengths=wavelengths, crs=CRS, transform=transform)
    return write_scene(path, scene)
