"""Invented reflectance spectra that resemble plants and minerals."""

from typing import Any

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


def leaf(
    nm: Array, *, red: Any, green: Any, edge: Any, width: Any, nir: Any, water: Any
) -> Array:
    """Return a green peak, a red edge and a plateau cut by leaf water.

    ``red`` and ``nir`` are the levels below and above the edge, whose place and width
    are in nm. ``green`` is the peak's height. Arrays broadcast against ``nm``.
    """
    visible = red + green * bell(nm, 550, 35)
    absorption = (
        0.07 * bell(nm, 970, 30)
        + 0.14 * bell(nm, 1200, 45)
        + 0.70 * bell(nm, 1450, 60)
        + 1.20 * bell(nm, 1940, 75)
        + 0.45 * expit((nm - 1380) / 50)
        + 1.30 * expit((nm - 2350) / 170)
    )
    plateau = nir * np.exp(-water * absorption)
    return visible + expit((nm - edge) / width) * (plateau - visible)


def _plant(nm: Array, rng: np.random.Generator) -> Array:
    return leaf(
        nm,
        red=rng.uniform(0.03, 0.09),
        green=rng.uniform(0.03, 0.09),
        edge=rng.uniform(700, 730),
        width=rng.uniform(12, 25),
        nir=rng.uniform(0.4, 0.7),
        water=rng.uniform(0.4, 1.4),
    )


def _mineral(nm: Array, rng: np.random.Generator) -> Array:
    """Return a sloping continuum with broad iron bands and narrow overtones."""
    rise = expit((nm - rng.uniform(400, 750)) / rng.uniform(40, 200))
    floor = rng.uniform(0.1, 0.8)
    depth = rng.uniform(-0.5, 0.7) * (nm - 1400) / 1000
    for _ in range(2):
        depth += rng.uniform(0, 0.5) * bell(
            nm, rng.uniform(600, 2100), rng.uniform(70, 220)
        )
    for _ in range(4):
        depth += rng.uniform(0.1, 0.6) * bell(
            nm, rng.uniform(1300, 2450), rng.uniform(18, 55)
        )
    shape = (floor + (1 - floor) * rise) * np.exp(-depth)
    return rng.uniform(0.4, 0.85) * shape / shape.max()


def bell(nm: Array, centre: float, width: float) -> Array:
    """Return a Gaussian of height 1, whose deviation is ``width``."""
    return np.exp(-0.5 * ((nm - centre) / width) ** 2)
