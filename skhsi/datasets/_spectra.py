"""Invented reflectance spectra that resemble plants and minerals."""

import numpy as np
from scipy.special import expit

from skhsi.utils.arrays import Array, row_norms, unit_rows

WAVELENGTH_RANGE_NM = (400.0, 2500.0)
CANDIDATES_PER_SPECTRUM = 4


def distinct_spectra(count: int, wavelengths: Array, rng: np.random.Generator) -> Array:
    """Return spectra, a plant's first, none of which is nearly a mix of the others."""
    pool = np.array(
        [
            (_mineral if position % 4 else _plant)(wavelengths, rng)
            for position in range(CANDIDATES_PER_SPECTRUM * count)
        ]
    )
    unexplained = unit_rows(pool)
    chosen = [0]
    while len(chosen) < count:
        axis = unit_rows(unexplained[chosen[-1]])
        unexplained = unexplained - np.outer(unexplained @ axis, axis)
        novelty = row_norms(unexplained)
        novelty[chosen] = -1
        chosen.append(int(novelty.argmax()))
    return pool[chosen]


def _plant(nm: Array, rng: np.random.Generator) -> Array:
    """Return a green peak, a red edge and a plateau cut by leaf water."""
    visible = rng.uniform(0.03, 0.09) + rng.uniform(0.03, 0.09) * _bell(nm, 550, 35)
    red_edge = expit((nm - rng.uniform(700, 730)) / rng.uniform(12, 25))
    water = (
        0.07 * _bell(nm, 970, 30)
        + 0.14 * _bell(nm, 1200, 45)
        + 0.70 * _bell(nm, 1450, 60)
        + 1.20 * _bell(nm, 1940, 75)
        + 0.45 * expit((nm - 1380) / 50)
        + 1.30 * expit((nm - 2350) / 170)
    )
    plateau = rng.uniform(0.4, 0.7) * np.exp(-rng.uniform(0.4, 1.4) * water)
    return visible + red_edge * (plateau - visible)


def _mineral(nm: Array, rng: np.random.Generator) -> Array:
    """Return a sloping continuum with broad iron bands and narrow overtones."""
    rise = expit((nm - rng.uniform(400, 750)) / rng.uniform(40, 200))
    floor = rng.uniform(0.1, 0.8)
    depth = rng.uniform(-0.5, 0.7) * (nm - 1400) / 1000
    for _ in range(2):
        depth += rng.uniform(0, 0.5) * _bell(
            nm, rng.uniform(600, 2100), rng.uniform(70, 220)
        )
    for _ in range(4):
        depth += rng.uniform(0.1, 0.6) * _bell(
            nm, rng.uniform(1300, 2450), rng.uniform(18, 55)
        )
    shape = (floor + (1 - floor) * rise) * np.exp(-depth)
    return rng.uniform(0.4, 0.85) * shape / shape.max()


def _bell(nm: Array, centre: float, width: float) -> Array:
    return np.exp(-0.5 * ((nm - centre) / width) ** 2)
