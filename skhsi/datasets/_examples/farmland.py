"""Fields of five crops, with surveyed polygons and plots or with small objects."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import find_objects
from scipy.special import expit

from skhsi.datasets._examples.sensor import (
    BANDS_NM,
    CRS,
    LIBRARY_NM,
    absorbed,
    north_up,
    write_image,
)
from skhsi.datasets._layouts import field_map, smooth_noise
from skhsi.datasets._spectra import bell, distinct_spectra, leaf
from skhsi.io import write_library
from skhsi.library import SpectralLibrary
from skhsi.scene import Georeference
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra

SHAPE = (100, 140)
GRID = Georeference(north_up(10))
N_FIELDS, N_SURVEYED, N_PLOTS = 50, 30, 120
# Chlorophyll in µg/cm², the near-infrared level, leaf water, and the share of cover.
CROPS = {
    "barley": (30, 0.46, 0.65, 0.75),
    "beet": (42, 0.58, 1.25, 0.80),
    "maize": (52, 0.50, 0.95, 0.60),
    "rapeseed": (28, 0.62, 0.95, 0.85),
    "wheat": (44, 0.46, 0.75, 0.80),
}
# The share of its pixel that each object covers.
TARPAULINS, OTHER_OBJECTS = (0.8, 0.5, 0.3, 0.2, 0.1), (0.7, 0.5, 0.3)


def write_fields(folder: Path, rng: np.random.Generator) -> dict[str, Path]:
    """Write an image, the crops of some fields, and chlorophyll at some plots."""
    shapely = import_extra("shapely", "io")
    cube, fields, crops, chlorophyll = _farmland(rng)
    windows = find_objects(fields + 1)
    corners = [[(c.start, r.start), (c.stop, r.stop)] for r, c in windows[:N_SURVEYED]]
    inset = np.add(corners, [[1], [-1]])  # Surveys keep off the fields' edges.
    polygons = shapely.box(*GRID.to_ground(inset).reshape(-1, 4).T)
    rows, cols = rng.integers(SHAPE, size=(N_PLOTS, 2)).T
    measured = rng.normal(chlorophyll[rows, cols], 2).round(1)
    return {
        "image": write_image(folder / "fields.tif", cube, GRID.transform, rng),
        "polygons": _write_features(
            folder / "crops.gpkg", polygons, "crop", crops[:N_SURVEYED]
        ),
        "plots": _write_features(
            folder / "plots.gpkg", _points(rows, cols), "chlorophyll", measured
        ),
    }


def write_targets(folder: Path, rng: np.random.Generator) -> dict[str, Path]:
    """Write an image with objects smaller than a pixel, and where they lie."""
    cube = _farmland(rng)[0]
    blue = 0.08 + 0.3 * bell(LIBRARY_NM, 470, 45) + 0.5 * expit((LIBRARY_NM - 800) / 30)
    blue *= absorbed(LIBRARY_NM, [(1210, 20, 0.3), (1730, 25, 0.6), (2320, 40, 0.9)])
    library = SpectralLibrary([blue], ["tarpaulin"], wavelengths=LIBRARY_NM)
    spectra = np.vstack(
        [
            library.resample(BANDS_NM).spectra.repeat(len(TARPAULINS), axis=0),
            distinct_spectra(1 + len(OTHER_OBJECTS), BANDS_NM, rng)[1:],
        ]
    )
    shares = np.array([*TARPAULINS, *OTHER_OBJECTS])[:, None]
    rows, cols = rng.integers(8, np.subtract(SHAPE, 8), size=(len(shares), 2)).T
    cube[rows, cols] += shares * (spectra - cube[rows, cols])
    kinds = np.repeat(["tarpaulin", "other"], [len(TARPAULINS), len(OTHER_OBJECTS)])
    return {
        "image": write_image(folder / "targets.tif", cube, GRID.transform, rng),
        "library": write_library(folder / "tarpaulin.csv", library),
        "truth": _write_features(
            folder / "objects.gpkg", _points(rows, cols), "kind", kinds
        ),
    }


def _farmland(rng: np.random.Generator) -> tuple[Array, Array, Array, Array]:
    """Return the cube, each pixel's field, each field's crop, and the chlorophyll."""
    fields = rng.permutation(N_FIELDS)[field_map(SHAPE, N_FIELDS, rng)]
    crops = np.resize(list(CROPS), N_FIELDS)
    traits = np.array([CROPS[crop] for crop in crops])
    traits *= rng.normal(1, (0.12, 0.05, 0.07, 0.07), traits.shape)
    patches = 0.06 * smooth_noise(SHAPE, 4, 3, rng) + rng.normal(0, 0.02, (*SHAPE, 4))
    chlorophyll, nir, water, cover = np.dsplit(traits[fields] * (1 + patches), 4)
    pale = np.exp(-chlorophyll / 25)
    plant = leaf(
        BANDS_NM,
        red=0.02 + 0.1 * pale,
        green=0.03 + 0.25 * pale,
        edge=695 + 0.6 * chlorophyll,
        width=16,
        nir=nir,
        water=water,
    )
    soil = 0.05 + 0.28 * expit((BANDS_NM - 850) / 300)
    soil *= absorbed(BANDS_NM, [(1420, 40, 0.1), (1920, 50, 0.2), (2200, 30, 0.1)])
    return soil + cover.clip(max=1) * (plant - soil), fields, crops, chlorophyll[..., 0]


def _points(rows: Array, cols: Array) -> Any:
    centres = GRID.to_ground(np.c_[cols, rows] + 0.5)
    return import_extra("shapely", "io").points(centres)


def _write_features(path: Path, shapes: Any, field: str, values: Array) -> Path:
    import_extra("pyogrio.raw", "io").write(
        path,
        import_extra("shapely", "io").to_wkb(shapes),
        [values.astype(object) if values.dtype.kind == "U" else values],
        [field],
        geometry_type=shapes[0].geom_type,
        crs=CRS,
    )
    return path
