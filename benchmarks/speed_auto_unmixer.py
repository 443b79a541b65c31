"""The time of an AutoUnmixer fit beside scikit-learn's NMF of the same rank."""

import warnings

import numpy as np
from _timing import compare
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from skhsi import datasets
from skhsi.unmixing import AutoUnmixer


def race(name: str, data) -> None:
    pixels, count = data.scene.pixels(), len(data.endmembers)
    spectra = np.maximum(pixels, 0)
    compare(
        f"AutoUnmixer fit, {name}",
        lambda: AutoUnmixer(count, random_state=0).fit(pixels),
        "NMF",
        lambda: NMF(count, random_state=0).fit(spectra),
        target=1,
        repeats=3,
    )


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    race("Jasper Ridge", datasets.fetch_jasper_ridge())
    race("Samson", datasets.fetch_samson())
    race("no_pure_pixels", datasets.fetch_no_pure_pixels(snr=30, random_state=0))


if __name__ == "__main__":
    main()
