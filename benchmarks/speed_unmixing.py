"""Abundances, factorisers and PPI beside their fastest peers."""

import warnings
from functools import partial

import numpy as np
import spams
import spectral
from _timing import compare, peak_bytes
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning

from skhsi.datasets import (
    add_noise,
    fetch_usgs_library,
    make_corner_scene,
    make_mixed_scene,
)
from skhsi.unmixing import GNMF, MVCNMF, PPI, LinearUnmixer


def abundances() -> None:
    rng = np.random.default_rng(0)
    minerals = fetch_usgs_library().library.spectra.astype(float)
    for count in (4, 8, 12, 19):
        endmembers = minerals[rng.choice(len(minerals), count, replace=False)]
        clean = rng.dirichlet(np.full(count, 0.3), (1, 100_000)) @ endmembers
        X = add_noise(clean, 30, random_state=0)[0]
        ours = partial(LinearUnmixer(endmembers).fit_transform, X)
        peer = partial(spams.decompSimplex, X.T, np.asfortranarray(endmembers.T))
        job = f"Fully constrained abundances, 100,000 x 224, {count} endmembers"
        compare(job, ours, "SPAMS decompSimplex", peer, 10, repeats=3)
        found = ours()
        gradient = (found @ endmembers - X) @ endmembers.T
        gap = ((gradient * found).sum(axis=1) - gradient.min(axis=1)).max()
        print(f"  largest duality gap {gap:.1e} (target 1e-8)")


def factorisers() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    X = np.maximum(make_corner_scene(random_state=0).scene.pixels(), 0)
    peer = partial(NMF(5, random_state=0).fit, X)
    for cls, target in ((MVCNMF, 10), (GNMF, 2)):
        ours = partial(cls(5, random_state=0).fit, X)
        job = f"{cls.__name__} fit, 200 x 200 x 206, 5 endmembers"
        compare(job, ours, "scikit-learn NMF", peer, target, repeats=3)


def purity() -> None:
    spectral.settings.show_progress = False
    scene = make_corner_scene(random_state=0).scene
    ours = partial(PPI(5, n_skewers=1000, random_state=0).fit, scene.pixels())
    peer = partial(spectral.ppi, np.array(scene.cube), 1000)
    compare("PPI, 200 x 200 x 206, 1,000 skewers", ours, "Spectral Python", peer, 2, 1)


def graph_memory() -> None:
    scene = make_mixed_scene(19, shape=(350, 350), n_bands=189, random_state=0).scene
    peak = peak_bytes(partial(GNMF(19, random_state=0).fit, scene.pixels()))
    total = (peak + scene.cube.nbytes) / 1e9
    print(f"GNMF fit, 350 x 350 x 189, 19 endmembers: {total:.2f} GB in all (target 2)")


def main() -> None:
    abundances()
    factorisers()
    purity()
    graph_memory()


if __name__ == "__main__":
    main()
