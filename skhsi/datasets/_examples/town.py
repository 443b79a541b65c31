"""A town whose streets and houses are smaller than the pixels."""

from pathlib import Path

import numpy as np
from scipy.ndimage import find_objects
from scipy.special import expit

from skhsi.datasets._examples.sensor import BANDS_NM, absorbed, north_up, write_image
from skhsi.datasets._layouts import field_map, smooth_noise
from skhsi.datasets._spectra import leaf
from skhsi.io import read_scene, write_library, write_map
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array

SHAPE = (80, 110)
CELLS = 5  # Along a pixel's side. Each holds one material.
CLASSES = ("grass", "pavement", "roof", "tree", "water")
GRASS, PAVEMENT, ROOF, TREE, WATER = range(len(CLASSES))
N_VARIANTS, N_BLOCKS = 8, 120


def write_town(folder: Path, rng: np.random.Generator) -> dict[str, Path]:
    """Write an image, a library of other spectra of its classes, and the true cover."""
    classes, blocks = _plan(rng)
    variants = rng.integers(N_VARIANTS, size=N_BLOCKS)[blocks]
    is_material = np.eye(len(CLASSES) * N_VARIANTS, dtype=bool)
    cells = is_material[classes * N_VARIANTS + variants]
    shares = cells.reshape(SHAPE[0], CELLS, SHAPE[1], CELLS, -1).mean(axis=(1, 3))
    cube = rng.uniform(0.85, 1, (*SHAPE, 1)) * (shares @ _spectra(rng))
    image = write_image(folder / "town.tif", cube, north_up(30), rng)
    cover = shares.reshape(*SHAPE, len(CLASSES), N_VARIANTS).sum(axis=3)
    library = SpectralLibrary(
        _spectra(rng),
        [f"{name} {number + 1}" for name in CLASSES for number in range(N_VARIANTS)],
        classes=np.repeat(CLASSES, N_VARIANTS),
        wavelengths=BANDS_NM,
    )
    return {
        "image": image,
        "library": write_library(folder / "materials.csv", library),
        "cover": write_map(
            folder / "true_cover.tif", cover, read_scene(image), band_names=CLASSES
        ),
    }


def _plan(rng: np.random.Generator) -> tuple[Array, Array]:
    """Return each cell's class and its block."""
    shape = SHAPE[0] * CELLS, SHAPE[1] * CELLS
    blocks = field_map(shape, N_BLOCKS, rng)
    woods, houses = smooth_noise(shape, 2, 2, rng).transpose(2, 0, 1)
    woods += rng.normal(0, 1, N_BLOCKS)[blocks]
    classes = np.where(woods > 0, TREE, GRASS)
    rows, cols = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    from_centre = np.hypot(rows - 0.4, cols - 0.45)
    for block in find_objects(blocks + 1):
        distance = from_centre[block].mean()
        if distance < rng.uniform(0.3, 0.6):
            classes[block][houses[block] > 4 * distance - 1] = ROOF
            classes[block][:3] = classes[block][:, :3] = PAVEMENT
    classes[np.abs(rows - 0.7 - 0.12 * np.sin(7 * cols)) < 0.03] = WATER
    return classes, blocks


def _spectra(rng: np.random.Generator) -> Array:
    """Return a row for each variant of each class in turn, drawn anew."""

    def draw(low: float, high: float) -> Array:
        return rng.uniform(low, high, (N_VARIANTS, 1))

    def plant(red: float, nir: float, water: float) -> Array:
        return leaf(
            BANDS_NM,
            red=red * draw(0.8, 1.2),
            green=red * draw(0.8, 1.2),
            edge=draw(710, 725),
            width=16,
            nir=nir * draw(0.85, 1.15),
            water=water * draw(0.8, 1.2),
        )

    pavement = draw(0.08, 0.2) * (1 + draw(0, 0.5) * (BANDS_NM - 400) / 2100)
    roof = draw(0.06, 0.12) + draw(0.1, 0.35) * expit((BANDS_NM - draw(560, 640)) / 50)
    roof *= absorbed(BANDS_NM, [(880, 110, 0.2), (2250, 120, 0.1)])
    water = 0.005 + draw(0.03, 0.06) * expit((draw(620, 720) - BANDS_NM) / 40)
    grass, tree = plant(0.06, 0.5, 0.6), plant(0.025, 0.35, 1.1)
    return np.vstack([grass, pavement, roof, tree, water])
