"""Trays of plastic flakes under a line-scan camera, in raw counts."""

from pathlib import Path
from typing import Any

import numpy as np

from skhsi.datasets._examples.sensor import absorbed
from skhsi.datasets._spectra import bell
from skhsi.io import write_map, write_scene
from skhsi.scene import Scene
from skhsi.utils.arrays import Array

BANDS_NM = np.arange(950.0, 1701, 10)
N_COLS, SCAN_LINES, REFERENCE_LINES = 96, (64, 80, 64, 48), 20
SPACING = 16  # Of the flakes, in pixels.
NOISE_COUNTS = 12
# Each absorption's centre and width in nm, and its strength.
MATERIALS = {
    "tray": [(1450, 120, 0.1)],
    "PE": [(1212, 18, 0.45), (1415, 25, 0.25), (1540, 20, 0.08)],
    "PET": [(1130, 14, 0.15), (1415, 22, 0.12), (1660, 14, 0.55)],
    "PP": [(1196, 20, 0.42), (1395, 25, 0.27), (1635, 15, 0.08)],
}


def write_lab(folder: Path, rng: np.random.Generator) -> dict[str, Any]:
    """Write four scans with their labels, and the white and dark references."""
    across = np.linspace(-1, 1, N_COLS)[:, None]
    gain = 3200 * (0.25 + bell(BANDS_NM, 1300, 220)) * (1 - 0.4 * across**2)
    gain *= rng.normal(1, 0.03, across.shape)
    offset = rng.normal(200, 10, gain.shape)

    def scan(name: str, reflectance: Array) -> Path:
        counts = rng.normal(offset + gain * reflectance, NOISE_COUNTS).round()
        scene = Scene(counts.astype(np.float32), wavelengths=BANDS_NM)
        return write_scene(folder / f"{name}.bil", scene)

    scans, labels = [], []
    for number, n_lines in enumerate(SCAN_LINES, 1):
        reflectance, classes = _tray(n_lines, rng)
        scans.append(scan(f"tray_{number}", reflectance))
        path = folder / f"tray_{number}_labels.tif"
        labels.append(write_map(path, classes + 1, class_names=list(MATERIALS)))
    panel = np.ones((REFERENCE_LINES, 1, 1))
    references = {"white": scan("white", panel), "dark": scan("dark", 0 * panel)}
    return {"scans": scans, "labels": labels, **references}


def _tray(n_lines: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the reflectance and each pixel's material, from 0."""
    grid = n_lines // SPACING, N_COLS // SPACING
    cells, within = np.divmod(np.indices((n_lines, N_COLS)), SPACING)

    def by_flake(low: float, high: float) -> Array:
        return rng.uniform(low, high, grid)[tuple(cells)]

    down, across = ((axis - by_flake(6, 9)) / by_flake(3, 6) for axis in within)
    is_flake = np.hypot(down, across) < 1
    classes = np.where(is_flake, by_flake(1, len(MATERIALS)).astype(int), 0)
    spectra = np.array([absorbed(BANDS_NM, each) for each in MATERIALS.values()])
    # Thickness, tilt and gloss change a flake's spectrum more than its polymer does.
    thickness, tilt, gloss = by_flake(0.4, 1.3), by_flake(0.3, 0.8), by_flake(0, 0.15)
    level, gloss = np.where(is_flake, tilt, 0.2), is_flake * gloss
    shapes = spectra[classes] ** np.where(is_flake, thickness, 1)[..., None]
    return level[..., None] * shapes + gloss[..., None], classes
