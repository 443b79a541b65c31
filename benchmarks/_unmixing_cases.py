"""The scenes on which AutoUnmixer is judged. SKHSI_DATA names the data folder."""

import os
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.utils import Bunch

from skhsi import Pixels, Scene, datasets
from skhsi.io import read_scene
from skhsi.metrics import match_endmembers

DATA = Path(os.environ.get("SKHSI_DATA", "."))
HYSU_SQUARE_M2 = 9.0
SPOILED_NM = 1939


def case(cube, endmembers, abundances=None, **extras):
    pixels = Scene(cube).pixels() if cube.ndim == 3 else cube
    return Bunch(
        cube=cube, pixels=pixels, endmembers=endmembers, abundances=abundances, **extras
    )


def fetched(data):
    return case(data.scene.cube, data.endmembers, data.abundances)


def measured(name):
    file = dict(np.load(DATA / "truth" / f"{name}.npz"))
    extras = {k: file[k] for k in ("size_roi", "material_roi", "pixel_m") if k in file}
    return case(
        file.get("cube", file.get("spectra")),
        file.get("endmembers", file.get("endmembers_lstsq")),
        file.get("abundances"),
        **extras,
    )


@cache
def real_scenes():
    names = "hysu_large", "hysu_all", "hysu_full", "muufl_panels"
    return {
        "Samson": fetched(datasets.fetch_samson()),
        "Jasper Ridge": fetched(datasets.fetch_jasper_ridge()),
        **{name: measured(name) for name in names},
    }


def area_error(data, unmixer):
    """Return the mean relative error in the areas of HySU's five largest squares."""
    if unmixer.n_endmembers_ < len(data.endmembers):
        return np.inf
    order = match_endmembers(data.endmembers, unmixer.endmembers_)[:5]
    maps = data.pixels.to_image(unmixer.abundances_[:, order])
    is_counted = (data.size_roi == 1)[..., None] & (data.material_roi > 0)
    areas = (maps * is_counted).sum(axis=(0, 1)) * data.pixel_m**2
    return float(np.abs(areas / HYSU_SQUARE_M2 - 1).mean())


def potsdam():
    """Return each tile's spoiled band, its pixels, and those without bands near it."""
    paths = sorted((DATA / "enmap_potsdam" / "images").glob("*.tif"))
    tiles = {path.stem.split("tile_")[1]: read_scene(path).pixels() for path in paths}
    tiles["All ten tiles"] = Pixels.concatenate(list(tiles.values()))
    cases = {}
    for name, pixels in tiles.items():
        offsets, spectra = (
            np.abs(pixels.scene.wavelengths - SPOILED_NM),
            np.array(pixels),
        )
        cases[name] = spectra[:, offsets.argmin()], pixels, spectra[:, offsets > 40]
    return cases


def other_scenes():
    yield "Cuprite crop", datasets.fetch_cuprite().scene.pixels()
    yield "Salinas-A", datasets.fetch_salinas_a().scene.pixels()
    yield "Indian Pines", datasets.fetch_indian_pines().scene.pixels()
    names = "berlin_enmap", "houston18_crop", "hydice_urban", "san_diego_1"
    for name in (*names, *sorted(path.stem for path in DATA.glob("truth/abu_*.npz"))):
        yield name, measured(name).pixels


def altered(data):
    """Yield noisier copies, band subsets and, of a large scene, crops."""

    def copy(cube=data.cube, window=np.s_[:, :], bands=np.s_[:]):
        return case(cube[window][..., bands], data.endmembers[:, bands])

    for snr in (30, 20):
        noisy = datasets.add_noise(data.cube.astype(float), snr, 0)
        yield f"Noise added, {snr} dB", copy(noisy)
    yield "Every 4th band", copy(bands=np.s_[::4])
    if min(data.cube.shape) > 90:
        yield "Every 16th band", copy(bands=np.s_[::16])
        yield "The first 120 bands", copy(bands=np.s_[:120])
        yield "Rows up to 60", copy(window=np.s_[:60])
        yield "Rows from 35", copy(window=np.s_[35:])
        yield "Columns up to 75", copy(window=np.s_[:, :75])
        yield "Columns from 12", copy(window=np.s_[:, 12:])
        yield "Every 2nd row and column", copy(window=np.s_[::2, ::2])
        yield "Blurred, σ = 2 pixels", copy(gaussian_filter(data.cube, (2, 2, 0)))


def four_band_copies(data):
    n_bands = data.cube.shape[2]
    picked = np.eye(n_bands)[:, np.linspace(0, n_bands - 1, 6).astype(int)[1:-1]]
    quarters = np.eye(4)[np.arange(n_bands) * 4 // n_bands]
    for name, weights in ("Picked", picked), ("Averaged", quarters / quarters.sum(0)):
        yield name, case(data.cube @ weights, data.endmembers @ weights)


def mixed(abundances, endmembers, seed, shading=0.0, snr=30):
    """Mix a scene, with a log-normal brightness of the given deviation."""
    rng = np.random.default_rng(seed)
    gains = np.exp(shading * rng.standard_normal((*abundances.shape[:2], 1)))
    cube = datasets.add_noise(gains * abundances @ endmembers, snr, seed)
    return case(cube, endmembers, abundances)


def simulated_scenes():
    plants = datasets.fetch_dry_vegetation().library

    def corners(seed, snr=20):
        return fetched(
            datasets.make_corner_scene(endmembers=plants, snr=snr, random_state=seed)
        )

    def spiked(seed):
        data, rng = corners(seed, 30), np.random.default_rng(seed)
        cube = data.cube.copy()
        hit = rng.random(cube.shape[:2]) < 0.001
        cube[hit] = rng.uniform(0, 3 * cube.max(), cube[hit].shape)
        return case(cube, data.endmembers, data.abundances)

    def small_object(seed):
        ground = datasets.make_mixed_scene(4, max_abundance=1, random_state=seed)
        abundances = np.dstack([ground.abundances, np.zeros((100, 100))])
        abundances[40:43, 50:53] = np.eye(5)[4]
        return mixed(abundances, plants.spectra, seed)

    def no_pure_pixels(seed):
        return fetched(datasets.fetch_no_pure_pixels(snr=30, random_state=seed))

    makers = no_pure_pixels, corners, spiked, small_object
    return {make.__name__: make for make in makers}


def random_mixtures():
    """Yield three scenes of each kind, from seeds that development did not use."""
    for count in (3, 6, 10):
        for ceiling, shading in (1.0, 0.0), (1.0, 0.25), (0.8, 0.0), (0.8, 0.25):
            scenes = []
            for seed in range(100, 103):
                truth = datasets.make_mixed_scene(
                    count, shape=(70, 70), max_abundance=ceiling, random_state=seed
                )
                scenes.append(mixed(truth.abundances, truth.endmembers, seed, shading))
            yield (count, f"{ceiling}", f"{shading}"), scenes


def minerals(count, seed):
    spectra = datasets.fetch_usgs_library().library.spectra
    rng = np.random.default_rng(seed)
    endmembers = spectra[rng.choice(len(spectra), count, replace=False)]
    return mixed(rng.dirichlet([0.1] * count, (100, 100)), endmembers, seed, snr=40)


def with_target(seed, side=1000):
    """Put the last of five materials in 6 x 6 pixels of a ground of the other four."""
    spectra = datasets.make_mixed_scene(5, n_bands=30, random_state=seed).endmembers
    ground = datasets.make_mixed_scene(
        endmembers=spectra[:4],
        shape=(side, side),
        snr=None,
        dtype="f4",
        random_state=seed,
    )
    cube = ground.scene.cube.copy()
    top, left = np.random.default_rng(seed).integers(side - 6, size=2)
    cube[top : top + 6, left : left + 6] = spectra[4]
    return case(datasets.add_noise(cube, 30, seed), spectra)
