"""Rerun the experiments of Peng et al. (2017), beside the paper's figures.

Peng, Zhang, Sun, Gao and Yu, "Hyperspectral unmixing based on spatial and spectral
preprocessing prior and constrained non-negative matrix factorization", Journal of Image
and Graphics 22(4), doi:10.11834/jig.20170414.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from _tables import print_table
from sklearn.pipeline import Pipeline, make_pipeline

from skhsi import Pixels, Scene
from skhsi.datasets import (
    fetch_cuprite,
    fetch_dry_vegetation,
    fetch_usgs_library,
    make_corner_scene,
)
from skhsi.io import read_scene
from skhsi.library import SpectralLibrary
from skhsi.metrics import endmember_sad, reconstruction_scorer
from skhsi.preprocessing import SPP, SSPP
from skhsi.unmixing import GNMF, MVCNMF, VCA, HySime, VirtualDimensionality

CHAINS = {
    "VCA": [VCA],
    "MVCNMF": [MVCNMF],
    "GNMF": [GNMF],
    "SPP-MVCNMF": [SPP, MVCNMF],
    "SPP-GNMF": [SPP, GNMF],
    "SSPP-MVCNMF": [SSPP, MVCNMF],
    "SSPP-GNMF": [SSPP, GNMF],
}
# The paper's Tables 1 and 2, by SNR in dB, in the order of CHAINS.
PAPER_SAD = {
    20: [0.254, 0.257, 0.288, 0.229, 0.217, 0.162, 0.164],
    40: [0.031, 0.029, 0.030, 0.025, 0.038, 0.029, 0.030],
    60: [0.023, 0.023, 0.022, 0.024, 0.023, 0.022, 0.022],
    80: [0.025, 0.025, 0.025, 0.016, 0.016, 0.025, 0.029],
    100: [0.025, 0.025, 0.025, 0.015, 0.016, 0.025, 0.034],
}
PAPER_RMSE = {
    20: [5.95e-2, 5.93e-2, 5.95e-2, 2.94e-2, 2.91e-2, 5.94e-2, 5.94e-2],
    40: [1.08e-2, 7.67e-3, 1.07e-2, 7.38e-3, 7.38e-3, 1.07e-2, 1.07e-2],
    60: [1.13e-3, 1.12e-3, 3.46e-3, 9.76e-4, 1.04e-3, 1.28e-3, 1.25e-3],
    80: [1.13e-4, 1.12e-4, 3.02e-4, 1.51e-4, 2.13e-4, 1.28e-4, 8.28e-4],
    100: [1.13e-5, 1.12e-5, 2.30e-4, 9.40e-5, 1.60e-4, 2.64e-3, 1.12e-3],
}
# Its Table 3, on a 350 x 350 scene. NaN marks a mineral that a chain did not find.
PAPER_MINERALS = {
    "Alunite": [0.10, np.nan, 0.10, np.nan, np.nan, 0.09, 0.07],
    "Buddingtonite": [0.07, 0.09, 0.16, 0.09, 0.09, 0.11, 0.11],
    "Muscovite": [0.14, 0.15, 0.16, 0.10, 0.10, 0.11, 0.11],
    "Calcite": [0.11, 0.12, 0.10, np.nan, np.nan, 0.09, 0.10],
    "Montmorillonite": [0.17, 0.19, 0.16, 0.15, 0.14, 0.11, 0.12],
    "Kaolinite": [0.19, 0.21, 0.14, 0.12, np.nan, 0.12, 0.12],
    "Jarosite": [0.15, 0.15, 0.20, 0.11, 0.14, 0.17, 0.16],
    "Chalcedony": [0.11, 0.12, 0.11, 0.06, 0.07, 0.09, 0.07],
}
PAPER_MEAN = [0.13, 0.15, 0.14, 0.11, 0.11, 0.11, 0.11]
PAPER_CUPRITE_RMSE = [
    0.012428,
    0.007776,
    0.006618,
    0.004088,
    0.004357,
    0.006133,
    0.006632,
]
# The AVIRIS channels that the paper drops, counted from 0.
NOISY_CHANNELS = np.r_[0:3, 104:115, 149:170]
# A file with no wavelengths borrows the crop's, and so must drop what the crop lacks.
NOT_IN_CROP = np.r_[0:2, 103:113, 147:167, 220:224]


def fitted_chains(pixels: Pixels, count: int, seed: int) -> Iterator[Pipeline]:
    for *steering, unmixer in CHAINS.values():
        steps = [step() for step in steering]
        yield make_pipeline(*steps, unmixer(count, random_state=seed)).fit(pixels)


def beside(
    label: object, ours: Iterable[float], paper: Sequence[float], style: str
) -> list[object]:
    pairs = zip(ours, paper, strict=True)
    return [label, *(f"{a:{style}} ({b:g})".replace("nan", "-") for a, b in pairs)]


def simulation(side: int, n_seeds: int) -> None:
    spectra = fetch_dry_vegetation().library
    errors = {}
    for snr in PAPER_SAD:
        runs = []
        for seed in range(n_seeds):
            data = make_corner_scene(
                endmembers=spectra, shape=(side, side), snr=snr, random_state=seed
            )
            pixels = data.scene.pixels()
            runs.append(
                [
                    (
                        endmember_sad(data.endmembers, chain[-1].endmembers_),
                        -reconstruction_scorer(chain, pixels),
                    )
                    for chain in fitted_chains(pixels, 5, seed)
                ]
            )
        errors[snr] = np.mean(runs, axis=0)
    tables = [
        ("mean SAD", PAPER_SAD, ".4f"),
        ("reconstruction RMSE", PAPER_RMSE, ".2g"),
    ]
    for column, (measure, paper, style) in enumerate(tables):
        rows = (beside(snr, errors[snr][:, column], paper[snr], style) for snr in paper)
        print_table(f"Simulation, {measure}: ours (the paper's)", ["dB", *CHAINS], rows)


def cuprite(title: str, scene: Scene, count: int, library: SpectralLibrary) -> None:
    pixels = scene.pixels()
    estimates = [
        x.fit(pixels).n_endmembers_ for x in (HySime(), VirtualDimensionality())
    ]
    print(f"\n{title}: HySime counts {estimates[0]}, VD {estimates[1]}; using {count}.")
    chains = list(fitted_chains(pixels, count, seed=0))
    found = [chain[-1].endmembers_ for chain in chains]

    rows, angles = [], []
    for mineral, paper in PAPER_MINERALS.items():
        samples = library.select(f"{mineral}*")
        angles.append(
            [samples.match(x, scene.wavelengths, n_best=1).angles.min() for x in found]
        )
        rows.append(beside(mineral, angles[-1], paper, ".2f"))
    rows.append(beside("Mean", np.mean(angles, axis=0), PAPER_MEAN, ".2f"))
    rmse = [-reconstruction_scorer(chain, pixels) for chain in chains]
    rows.append(beside("RMSE", rmse, PAPER_CUPRITE_RMSE, ".4f"))
    heading = "Least angle to any USGS sample of each mineral: ours (the paper's)"
    print_table(heading, ["Mineral", *CHAINS], rows)

    site = fetch_cuprite().library
    for source, spectra in (
        ("the site's 12 minerals", site),
        ("the USGS library", library),
    ):
        print(f"\nThe endmembers' nearest spectra among {source}:\n")
        for chain, endmembers in zip(CHAINS, found, strict=True):
            print(f"- {chain}: {nearest_names(spectra, endmembers, scene)}")


def nearest_names(
    library: SpectralLibrary, endmembers: np.ndarray, scene: Scene
) -> str:
    """Name each endmember. As in the paper, a name found twice keeps its best angle."""
    matches = library.match(endmembers, scene.wavelengths, n_best=1)
    best: dict[str, float] = {}
    for angle, name in sorted(
        zip(matches.angles[:, 0], matches.names[:, 0], strict=True)
    ):
        best.setdefault(name.split()[0], angle)
    return ", ".join(f"{name} {angle:.2f}" for name, angle in best.items())


def full_scene(path: str, crop: Scene) -> Scene:
    """Read an AVIRIS reflectance cube, on its good bands and as 0-1 reflectance."""
    scene = read_scene(path)
    has_all_channels = scene.band_indices[-1] > 200
    if has_all_channels:
        noisy = NOISY_CHANNELS if scene.wavelengths is not None else NOT_IN_CROP
        scene = scene.drop_bands(np.flatnonzero(np.isin(scene.band_indices, noisy)))
    wavelengths = crop.wavelengths if scene.wavelengths is None else scene.wavelengths
    if len(wavelengths) != scene.shape[2]:
        raise SystemExit(f"{path} gives no wavelengths for its {scene.shape[2]} bands.")
    scale = 10_000 if np.nanmedian(scene.cube) > 10 else 1
    return Scene(scene.cube / scale, wavelengths=wavelengths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cuprite", metavar="FILE", help="the full AVIRIS Cuprite scene"
    )
    parser.add_argument("--quick", action="store_true", help="a small, rough run")
    options = parser.parse_args()
    library, crop = fetch_usgs_library().library, fetch_cuprite().scene
    full = full_scene(options.cuprite, crop) if options.cuprite else None
    simulation(*((40, 1) if options.quick else (200, 3)))
    cuprite("Cuprite crop", crop, 3, library)
    if not options.quick:
        cuprite("Cuprite crop, with the paper's count", crop, 19, library)
    if full is not None:
        cuprite("Cuprite", full, 19, library)


if __name__ == "__main__":
    main()
