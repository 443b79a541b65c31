"""Measure nonlinear unmixing, as the RMSE over all abundances."""

import os
from pathlib import Path

import numpy as np

from skhsi.datasets import add_noise, fetch_usgs_library
from skhsi.unmixing import LinearUnmixer, NonlinearUnmixer

DATA = Path(os.environ["SKHSI_DATA"])


def report(title, X, endmembers, truth):
    unmixers = {
        "linear": LinearUnmixer(endmembers),
        "scaled": LinearUnmixer(endmembers, "scaled"),
        "hapke": NonlinearUnmixer(endmembers),
        "bilinear": NonlinearUnmixer(endmembers, "bilinear"),
    }
    errors = (
        f"{name} {np.sqrt(np.mean((unmixer.fit_transform(X) - truth) ** 2)):.3f}"
        for name, unmixer in unmixers.items()
    )
    print(f"{title}: {'; '.join(errors)}")


def known_proportions():
    for name in ("relab", "mars_nau1", "hapke_sim1", "orchard"):
        data = np.load(DATA / f"truth/{name}.npz")
        pure = data["endmembers"]
        X = data["cube" if "cube" in data else "spectra"].reshape(-1, pure.shape[1])
        report(name, X, pure, data["abundances"].reshape(len(X), -1))


def simulations():
    rng = np.random.default_rng(0)
    pure = rng.choice(fetch_usgs_library(download=False).library.spectra, 5, False)
    truth = rng.dirichlet(np.ones(5), 2000)
    i, j = np.triu_indices(5, 1)
    for title, strengths in (
        ("Linear", 0),
        ("Fan's model", 1),
        ("A random strength for each pair", rng.random((2000, 10))),
    ):
        X = truth @ pure + (strengths * truth[:, i] * truth[:, j]) @ (pure[i] * pure[j])
        report(f"{title}, 40 dB", add_noise(X, 40, 0), pure, truth)


def main():
    known_proportions()
    simulations()


if __name__ == "__main__":
    main()
