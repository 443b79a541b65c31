"""Outcrops of four minerals, on a flight line that does not run north."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from skhsi.datasets._examples.sensor import LIBRARY_NM, absorbed, north_up, write_image
from skhsi.datasets._layouts import smooth_abundances
from skhsi.io import write_library
from skhsi.library import SpectralLibrary

SHAPE = (90, 120)
BANDS_NM = np.arange(400.0, 2501, 10)
HEADING = np.radians(20)
# Each absorption's centre and width in nm, and its strength. The first four outcrop.
MINERALS = {
    "alunite": [(1480, 18, 0.4), (1765, 20, 0.25), (2168, 32, 0.6), (2322, 14, 0.2)],
    "calcite": [(1995, 20, 0.08), (2305, 25, 0.15), (2340, 17, 0.4)],
    "kaolinite": [(1405, 14, 0.45), (2163, 15, 0.27), (2206, 13, 0.48)],
    "muscovite": [(1410, 12, 0.3), (2200, 17, 0.45), (2348, 18, 0.2), (2440, 18, 0.2)],
    "chlorite": [(900, 150, 0.4), (2253, 15, 0.25), (2335, 25, 0.4)],
    "dolomite": [(1975, 20, 0.06), (2280, 22, 0.12), (2318, 16, 0.35)],
    "gypsum": [(1450, 35, 0.5), (1750, 20, 0.25), (1945, 40, 1.1), (2215, 30, 0.25)],
}
N_PRESENT = 4


def write_minerals(folder: Path, rng: np.random.Generator) -> dict[str, Path]:
    """Write an ENVI image, and a library at a finer sampling than its own."""
    rises = expit((LIBRARY_NM - rng.uniform(400, 700, (len(MINERALS), 1))) / 150)
    continua = rng.uniform(0.55, 0.8, (len(MINERALS), 1)) * (0.4 + 0.6 * rises)
    spectra = continua * [absorbed(LIBRARY_NM, each) for each in MINERALS.values()]
    library = SpectralLibrary(spectra, list(MINERALS), wavelengths=LIBRARY_NM)
    # In the field a mineral is diluted by featureless rock.
    rocks = 0.6 * library[:N_PRESENT].resample(BANDS_NM).spectra + 0.1
    cube = smooth_abundances(SHAPE, N_PRESENT, 1, 7, rng) @ rocks
    size, _, x, _, _, y = north_up(15)
    cos, sin = size * np.cos(HEADING), size * np.sin(HEADING)
    transform = (cos, sin, x, sin, -cos, y)
    return {
        "image": write_image(folder / "outcrops.img", cube, transform, rng, BANDS_NM),
        "library": write_library(folder / "minerals.csv", library),
    }
