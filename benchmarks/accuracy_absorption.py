"""Absorptions' positions at 10 nm against 1 nm, and on the Cuprite crop."""

import numpy as np
from scipy.interpolate import CubicSpline
from sklearn.metrics import roc_auc_score

from skhsi.datasets import fetch_cuprite, fetch_usgs_library
from skhsi.library import SpectralLibrary
from skhsi.preprocessing import AbsorptionFeatures

RANGES = [(2100, 2260), (2250, 2400)]
FINE = np.arange(1900.0, 2500)
LEAST_DEPTH = 0.1
COMMON = ["Alunite", "Kaolinite", "Muscovite", "Illite", "Montmorillonite"]
COMMON += ["Pyrophyllite", "Calcite", "Dolomite", "Epidote"]


def library_positions() -> None:
    measured = fetch_usgs_library().library
    nm, first = np.unique(measured.wavelengths, return_index=True)
    spectra = CubicSpline(nm, measured.spectra[:, first], axis=1)(FINE)
    library = SpectralLibrary(spectra, wavelengths=FINE)
    is_common = np.isin([name.split()[0] for name in measured.names], COMMON)
    fine = AbsorptionFeatures(RANGES).fit_transform(library)
    errors = []
    for shift in 0, 3, 5:
        centres = np.arange(1920 + shift, 2480, 10)
        coarse = library.resample(centres, np.full(len(centres), 10))
        found = AbsorptionFeatures(RANGES).fit_transform(coarse)
        errors.append(np.abs(found - fine)[:, ::3])
    is_deep = fine[:, 1::3] > LEAST_DEPTH
    for name, chosen in ("common", is_deep & is_common[:, None]), ("all", is_deep):
        moves = np.array(errors)[:, chosen]
        print(
            f"{name}: {chosen.sum()} absorptions, {np.mean(moves <= 2):.1%} within 2 "
            f"nm, median {np.nanmedian(moves):.2f}, most {np.nanmax(moves):.1f}, "
            f"{np.isnan(moves).mean():.1%} lost"
        )


def cuprite() -> None:
    data = fetch_cuprite()
    pixels = data.scene.pixels()
    best = data.library.match(pixels, wavelength_range=(2050, 2400)).names[:, 0]
    minerals = np.array([name.partition("_")[0] for name in best])
    found = np.array(AbsorptionFeatures(RANGES[0]).fit_transform(pixels))[:, 0]
    for mineral in "Alunite", "Kaolinite":
        own = found[minerals == mineral]
        print(f"{mineral}: {len(own)} pixels, 5% to 95%", np.percentile(own, [5, 95]))
    either = np.isin(minerals, ["Alunite", "Kaolinite"])
    print("AUC", roc_auc_score(minerals[either] == "Kaolinite", found[either]))


if __name__ == "__main__":
    library_positions()
    cuprite()
