"""Measure sparse unmixing, MESMA and matching on the public data."""

import numpy as np

from skhsi.datasets import fetch_dc1, fetch_jasper_ridge, fetch_usgs_library
from skhsi.unmixing import MESMA, SparseUnmixer

SEEDS = range(5)


def signal_to_error(truth, estimate):
    return 10 * np.log10(np.sum(truth**2) / np.sum((truth - estimate) ** 2))


def judge_sparse(title, library, scenes):
    """Print both forms' figures on pairs of pixels and true abundances."""
    for penalty in ("l1", "l21"):
        ratios, found = [], []
        for X, truth in scenes:
            estimate = SparseUnmixer(library, penalty=penalty).fit_transform(X)
            ratios.append(signal_to_error(truth, estimate))
            found.append(
                int(truth[:, estimate.sum(axis=0).argsort()[-5:]].any(0).sum())
            )
        print(
            f"{title}, {penalty}: signal-to-reconstruction error {np.mean(ratios):.1f} "
            f"dB; true spectra among the five largest: {found}"
        )


def sparse_unmixing():
    def spread(data, support):
        truth = np.zeros((len(data.scene.pixels()), len(data.library)))
        truth[:, support] = data.abundances.reshape(len(truth), -1)
        return truth

    for snr in (20, 30, 40):
        runs = [fetch_dc1(snr=snr, random_state=seed, download=False) for seed in SEEDS]
        scenes = [(data.scene.pixels(), spread(data, data.support)) for data in runs]
        judge_sparse(f"dc1 at {snr} dB", runs[0].library, scenes)

    data, rng, scenes = runs[0], np.random.default_rng(1), []
    for _ in range(10):
        truth = spread(data, rng.choice(len(data.library), 5, replace=False))
        clean = truth @ data.library.spectra
        level = np.sqrt(np.mean(clean**2)) * 10 ** (-30 / 20)
        scenes.append((rng.normal(clean, level), truth))
    judge_sparse("dc1's maps with five random spectra, 30 dB", data.library, scenes)


def jasper_ridge_problem():
    """Return ten spectra a class, and pixels clipped at 1, as the peer demands."""
    data = fetch_jasper_ridge(download=False)
    rng, classes = np.random.default_rng(0), data.library.classes
    chosen = [
        rng.choice(np.flatnonzero(classes == c), 10, False) for c in np.unique(classes)
    ]
    return data.library[np.concatenate(chosen)], np.asarray(data.scene.pixels()).clip(
        max=1
    )


def peer_mesma(library, X, n_cores=2):
    from mesma.core.mesma import MesmaCore, MesmaModels

    table = MesmaModels()
    table.setup(library.classes)
    models, *_ = MesmaCore(n_cores).execute(
        X.T[:, :, None].copy(),
        library.spectra.T.copy(),
        table.return_look_up_table(),
        table.em_per_class,
        log=lambda *_, **__: None,
    )
    return models[:, :, 0].T


def mesma():
    library, X = jasper_ridge_problem()
    models = MESMA(library, max_rmse=0.025, min_gain=0.007).fit(X).models_
    same = (models == peer_mesma(library, X)).all(axis=1).mean()
    print(
        f"MESMA on Jasper Ridge: {(models >= 0).any(axis=1).mean():.1%} of pixels "
        f"modelled; the same model as the mesma package for {same:.2%} (target 99%)"
    )


def matching():
    library = fetch_usgs_library(download=False).library
    for snr in (40, 30):
        counts = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            chosen = rng.choice(len(library), 50, replace=False)
            clean = library.spectra[chosen] * rng.uniform(0.2, 2, (50, 1))
            level = np.sqrt(np.mean(clean**2, axis=1, keepdims=True)) * 10 ** (
                -snr / 20
            )
            best = library.match(rng.normal(clean, level)).indices[:, 0]
            counts.append(int((best == chosen).sum()))
        print(f"match at {snr} dB: right out of 50: {counts}")


def main():
    sparse_unmixing()
    mesma()
    matching()


if __name__ == "__main__":
    main()
