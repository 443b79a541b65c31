"""Measure how often diluted minerals get the right name, and name those at Cuprite."""

import warnings

import numpy as np

from skhsi.datasets import fetch_cuprite, fetch_usgs_library
from skhsi.library import UnsureMatchWarning
from skhsi.unmixing import NFINDR

RANGES = {"all bands": None, "2000 to 2500 nm": (2000, 2500)}


def diluted(spectra, noise=0.0):
    """Return a quarter of each spectrum, and three quarters of a grey of 0.5."""
    return np.random.default_rng(0).normal(0.25 * spectra + 0.75 * 0.5, noise)


def is_right(matches, names):
    """Up to six letters tell the mineral: "Kaolinite_1" is "Kaolin/Smect KLF508"."""
    found, true = (
        [name.split()[0][:6] for name in n] for n in (matches.names[:, 0], names)
    )
    return np.array(found) == true


def known_minerals(usgs, site):
    known, unseen = usgs[::2], usgs[1::2]
    for title, library, samples, noise in (
        ("Cuprite's 12 among all 498", usgs, site, 0),
        ("The 498 themselves, noise 0.001", usgs, usgs, 0.001),
        ("Half of them among the other half, noise 0.001", known, unseen, 0.001),
        ("The halves swapped", unseen, known, 0.001),
    ):
        spectra, bands = diluted(samples.spectra, noise), samples.wavelengths
        for label, limits in RANGES.items():
            for by_depths in False, True:
                matches = library.match(
                    spectra, bands, wavelength_range=limits, remove_continuum=by_depths
                )
                right, sure = is_right(matches, samples.names), ~matches.unsure
                print(
                    f"{title}, {label}, by {'depths' if by_depths else 'angle'}: "
                    f"{right.sum()} of {len(right)} right; {sure.sum()} sure, of which "
                    f"{(sure & ~right).sum()} wrong"
                )


def cuprite(usgs, scene):
    found = NFINDR(8, random_state=0).fit(scene.pixels()).endmembers_
    matches = usgs.match(
        found, scene.wavelengths, wavelength_range=(2000, 2500), remove_continuum=True
    )
    for row, rival in enumerate(matches.rivals):
        doubt = "poor" if matches.poor[row] else rival and f"rival {rival}"
        print(f"Cuprite: {matches.names[row, 0]} {matches.angles[row, 0]:.2f} {doubt}")


def main():
    warnings.simplefilter("ignore", UnsureMatchWarning)
    usgs, crop = (
        fetch_usgs_library(download=False).library,
        fetch_cuprite(download=False),
    )
    known_minerals(usgs, crop.library)
    cuprite(usgs, crop.scene)


if __name__ == "__main__":
    main()
