"""AutoUnmixer's accuracy, how it degrades, and how much each constant matters.

Name sections to run only those: targets, degradation, simulations, counts, constants.
"""

import sys
from unittest.mock import patch

import numpy as np
from scipy.ndimage import gaussian_filter
from sklearn.utils import Bunch

from skhsi import Scene, datasets
from skhsi.metrics import abundance_rmse, endmember_sad, match_endmembers
from skhsi.unmixing import NFINDR, AutoUnmixer, HySime
from skhsi.unmixing import _signal_space as signal_space
from skhsi.unmixing._auto import (
    adjacency,
    extrapolation,
    outliers,
    pure_pixels,
    pure_search,
)

SEEDS = range(5)
REAL_CONSTANTS = {
    pure_pixels: "TOLERANCE MAX_IMPURITY MISFIT_FLOOR WIDE_ROUNDS MAX_ROUNDS",
    pure_search: "N_CELLS SHORTLIST",
    signal_space: "NOISY_BAND SIGNAL",
    outliers: "UNUSUAL",
    extrapolation: "MAX_SPILL",
}
SIMULATED_CONSTANTS = {
    pure_pixels: "TOLERANCE EXACT_ROUNDS",
    adjacency: "N_PASSES",
    signal_space: "SIGNAL HEIGHT",
    outliers: "UNUSUAL ALIKE",
    extrapolation: "MAX_SPILL EVEN_WEIGHT EVEN_OVERSHOOT PILED_OVERSHOOT ANCHOR",
}


def row(*cells) -> None:
    texts = [f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)


def measure(data, scale="natural", seed=0, plain=False):
    """Return the mean SAD, the abundance RMSE and the last material's SAD."""
    pixels = data.scene.pixels()
    unmixer = AutoUnmixer(
        len(data.endmembers), endmember_scale=scale, random_state=seed
    )
    unmixer.fit(np.asarray(pixels) if plain else pixels)
    order = match_endmembers(data.endmembers, unmixer.endmembers_)
    angles = endmember_sad(data.endmembers, unmixer.endmembers_, average=False)
    maps = pixels.to_image(unmixer.abundances_[:, order])
    return angles.mean(), abundance_rmse(data.abundances, maps), angles[-1]


def mixed(abundances, endmembers, seed, shading=0.0):
    """Mix a scene at 30 dB, with a log-normal brightness of the given deviation."""
    rng = np.random.default_rng(seed)
    gains = np.exp(shading * rng.standard_normal((*abundances.shape[:2], 1)))
    scene = Scene(datasets.add_noise(gains * abundances @ endmembers, 30, seed))
    return Bunch(scene=scene, endmembers=endmembers, abundances=abundances)


def corners(seed, snr=20):
    plants = datasets.fetch_dry_vegetation().library
    return datasets.make_corner_scene(endmembers=plants, snr=snr, random_state=seed)


def spiked(seed):
    data = corners(seed, 30)
    spectra = np.array(data.scene.pixels())
    rng = np.random.default_rng(seed)
    hit = rng.choice(len(spectra), len(spectra) // 1000, replace=False)
    spectra[hit] = rng.uniform(0, 3 * spectra.max(), spectra[hit].shape)
    data.scene = Scene(spectra.reshape(data.scene.shape))
    return data


def small_object(seed):
    plants = datasets.fetch_dry_vegetation().library.spectra
    ground = datasets.make_mixed_scene(4, max_abundance=1, random_state=seed)
    abundances = np.dstack([ground.abundances, np.zeros((100, 100))])
    abundances[40:43, 50:53] = np.eye(5)[4]
    return mixed(abundances, plants, seed)


def no_pure_pixels(seed):
    return datasets.fetch_no_pure_pixels(snr=30, random_state=seed)


def real_scenes():
    return {
        "Samson": datasets.fetch_samson(),
        "Jasper Ridge": datasets.fetch_jasper_ridge(),
    }


def altered(data):
    """Yield crops, band subsets and noisier copies of a scene, with their names."""
    cube, every = data.scene.cube, slice(None)

    def copy(values=cube, window=np.s_[:, :], bands=every):
        return Bunch(
            scene=Scene(values[window][..., bands]),
            endmembers=data.endmembers[:, bands],
            abundances=data.abundances[window],
        )

    yield "Unaltered", data
    for snr in (30, 20):
        yield f"Noise added, {snr} dB", copy(datasets.add_noise(cube, snr, 0))
    yield "Rows up to 60", copy(window=np.s_[:60])
    yield "Rows from 35", copy(window=np.s_[35:])
    yield "Columns up to 75", copy(window=np.s_[:, :75])
    yield "Columns from 12", copy(window=np.s_[:, 12:])
    yield "Every 2nd row and column", copy(window=np.s_[::2, ::2])
    yield "Every 4th band", copy(bands=np.s_[::4])
    yield "Every 16th band", copy(bands=np.s_[::16])
    yield "The first 120 bands", copy(bands=np.s_[:120])
    yield "Blurred, σ = 2 pixels", copy(gaussian_filter(cube, (2, 2, 0)))


def targets() -> None:
    errors = "SAD", "RMSE", "Last material's SAD"
    row("Scene", *errors, *(f"{error}, plain array" for error in errors))
    for name, data in real_scenes().items():
        for scale in ("peak", "natural"):
            runs = [measure(data, scale, seed) for seed in SEEDS]
            plain = measure(data, scale, plain=True)
            row(f"{name}, {scale}", *np.median(runs, axis=0), *plain)
    for make in (no_pure_pixels, corners, spiked, small_object):
        runs = [
            [*measure(data, seed=seed), *measure(data, seed=seed, plain=True)]
            for seed, data in enumerate(map(make, SEEDS))
        ]
        row(make.__name__, *np.median(runs, axis=0))


def degradation() -> None:
    row("Copy", "SAD", "RMSE", "Count", "N-FINDR's SAD")
    for name, scene in real_scenes().items():
        for change, data in altered(scene):
            pixels = data.scene.pixels()
            count = AutoUnmixer().fit(pixels).n_endmembers_
            rival = NFINDR(len(data.endmembers)).fit(pixels).endmembers_
            rival = endmember_sad(data.endmembers, rival)
            row(f"{name}: {change}", *measure(data, "peak")[:2], count, rival)


def simulations() -> None:
    """Run on generated spectra and maps, from seeds that development did not use."""
    row("Endmembers", "Largest abundance", "Shading", "Median SAD", "Worst SAD")
    for count in (3, 6, 10):
        for ceiling, shading in (1.0, 0.0), (1.0, 0.25), (0.8, 0.0), (0.8, 0.25):
            errors = []
            for seed in range(100, 103):
                truth = datasets.make_mixed_scene(
                    count, shape=(70, 70), max_abundance=ceiling, random_state=seed
                )
                data = mixed(truth.abundances, truth.endmembers, seed, shading)
                errors.append(measure(data)[0])
            row(count, f"{ceiling}", f"{shading}", np.median(errors), max(errors))


def counts() -> None:
    row("Scene", "AutoUnmixer", "HySime", "Pure pixels", "SAD, count given")
    for name, data in {
        **real_scenes(),
        "Cuprite crop": datasets.fetch_cuprite(),
        "dc1": datasets.fetch_dc1(snr=30, random_state=0),
        "no_pure_pixels": no_pure_pixels(0),
        "Indian Pines": datasets.fetch_indian_pines(),
        "Salinas-A": datasets.fetch_salinas_a(),
    }.items():
        pixels, error = data.scene.pixels(), ""
        auto = AutoUnmixer(random_state=0).fit(pixels)
        if "endmembers" in data:
            given = AutoUnmixer(len(data.endmembers), random_state=0).fit(pixels)
            error = endmember_sad(data.endmembers, given.endmembers_)
        hysime = HySime().fit(pixels).n_endmembers_
        row(name, auto.n_endmembers_, hysime, auto.has_pure_pixels_, error)


def constants() -> None:
    row("Constant", "Value", "Each scene's SAD at 2/3 of the value, then at 3/2")
    simulated = [no_pure_pixels(0), corners(0), small_object(0)]
    for table, scenes in (
        (REAL_CONSTANTS, real_scenes().values()),
        (SIMULATED_CONSTANTS, simulated),
    ):
        row("None changed", "", *(f"{measure(data)[0]:.3f}" for data in scenes))
        for module, names in table.items():
            for name in names.split():
                value, errors = getattr(module, name), []
                for factor in (2 / 3, 3 / 2):
                    with patch.object(module, name, type(value)(value * factor)):
                        errors.append([f"{measure(data)[0]:.3f}" for data in scenes])
                row(
                    f"`{name}`",
                    f"{value:g}",
                    *map(", ".join, zip(*errors, strict=True)),
                )


def main(names=()) -> None:
    for section in (targets, degradation, simulations, counts, constants):
        if not names or section.__name__ in names:
            print(f"\n{section.__name__}")
            section()


if __name__ == "__main__":
    main(sys.argv[1:])
