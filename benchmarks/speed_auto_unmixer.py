"""An AutoUnmixer fit beside scikit-learn's NMF, and its time on larger scenes.

AutoUnmixer also counts the materials, and NMF is given that count.
"""

import warnings

import numpy as np
from _timing import best_times, compare
from _unmixing_cases import with_target
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from skhsi import datasets
from skhsi.unmixing import AutoUnmixer


def race(name: str, pixels) -> None:
    unmixer, spectra = AutoUnmixer(random_state=0), np.maximum(pixels, 0)
    count = unmixer.fit(pixels).n_endmembers_
    compare(
        f"AutoUnmixer fit, {name}",
        lambda: unmixer.fit(pixels),
        "NMF",
        lambda: NMF(count, random_state=0).fit(spectra),
        target=1,
        repeats=3,
    )


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name, data in {
        "Jasper Ridge": datasets.fetch_jasper_ridge(),
        "Samson": datasets.fetch_samson(),
        "Cuprite crop": datasets.fetch_cuprite(),
        "no_pure_pixels": datasets.fetch_no_pure_pixels(snr=30, random_state=0),
    }.items():
        race(name, data.scene.pixels())
    for side in (500, 1580):
        pixels = with_target(0, side).pixels
        (seconds,) = best_times(lambda X=pixels: AutoUnmixer().fit(X), repeats=1)
        print(f"AutoUnmixer fit, {len(pixels):,} pixels of 30 bands: {seconds:.2f} s")


if __name__ == "__main__":
    main()
