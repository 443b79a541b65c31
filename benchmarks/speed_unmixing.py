"""Abundances of known spectra, and PPI, beside peers that solve the same problem."""

import numpy as np
import spams
import spectral
from _races import fresh, n_threads, print_race_header, race
from accuracy_library import jasper_ridge_problem, peer_mesma
from sklearn.decomposition import PCA

from skhsi.datasets import add_noise, fetch_dc1, fetch_usgs_library, make_corner_scene
from skhsi.metrics import endmember_sad
from skhsi.unmixing import MESMA, NFINDR, PPI, LinearUnmixer, SparseUnmixer


def fully_constrained(count):
    rng = np.random.default_rng(count)
    minerals = fetch_usgs_library().library.spectra.astype(float)
    endmembers = minerals[rng.choice(len(minerals), count, replace=False)]
    clean = rng.dirichlet(np.full(count, 0.3), (1, 100_000)) @ endmembers
    X = add_noise(clean, 30, random_state=0)[0]

    def with_spams():
        options = {"computeXtX": True, "numThreads": n_threads()}
        return spams.decompSimplex(X.T, endmembers.T, **options).toarray().T

    def duality_gap(found):
        gradient = (found @ endmembers - X) @ endmembers.T
        return ((gradient * found).sum(axis=1) - gradient.min(axis=1)).max()

    race(
        f"`LinearUnmixer`, 100,000 × 224, {count} endmembers",
        lambda: LinearUnmixer(endmembers).fit_transform(X),
        "SPAMS `decompSimplex`",
        with_spams,
        lambda *both: "Duality gap {:.0e} and {:.0e}".format(*map(duality_gap, both)),
    )


def sparse():
    data = fetch_dc1(snr=30, random_state=0)
    library, X = data.library.spectra, np.array(data.scene.pixels())
    alpha, columns = SparseUnmixer(library).fit(X).alpha_, np.asfortranarray(library.T)

    def with_spams():
        options = {"lambda1": alpha, "pos": True, "numThreads": n_threads()}
        return spams.lasso(X.T, D=columns, **options).T

    def objective(found):
        return np.sum((X - found @ library) ** 2) / 2 + alpha * found.sum()

    race(
        "`SparseUnmixer`, `dc1`, 240 spectra",
        lambda: SparseUnmixer(library).fit(X).sparse_abundances_,
        "SPAMS `lasso`",
        with_spams,
        lambda *both: "Objective {:.6f} and {:.6f}".format(*map(objective, both)),
    )


def mesma():
    library, X = jasper_ridge_problem()
    X = X.astype(np.float32)  # The peer works in nothing else.
    race(
        "`MESMA`, Jasper Ridge, 10 spectra a class",
        lambda: MESMA(library, max_rmse=0.025, min_gain=0.007).fit(X).models_,
        "`mesma`",
        lambda: peer_mesma(library, X, n_threads()),
        lambda ours, theirs: (
            f"{(ours == theirs).all(axis=1).mean():.2%} of models agree"
        ),
    )


def purity():
    """The peer stops at the counts. Choosing among them is not in its time."""
    spectral.settings.show_progress = False
    data = make_corner_scene(random_state=0)
    cube = data.scene.cube
    X = cube.reshape(-1, cube.shape[2])

    def with_spectral():
        points = PCA(4, whiten=True).fit_transform(X)
        return spectral.ppi(points[None], 1000, centered=True)[0]

    def errors(ours, counts):
        theirs = NFINDR(5).fit(X[counts > 0])
        sads = (endmember_sad(data.endmembers, m.endmembers_) for m in (ours, theirs))
        return "SAD {:.3f} and {:.3f}".format(*sads)

    race(
        "`PPI`, 200 × 200 × 206, 4 axes, 1,000 skewers",
        lambda: PPI(5, random_state=0).fit_endmembers(fresh(cube)),
        "`PCA`, then Spectral Python's `ppi`",
        with_spectral,
        errors,
        blas=lambda: X @ np.linalg.eigh(X.T @ X)[1][:, -4:],
    )


if __name__ == "__main__":
    print_race_header()
    for count in (4, 8, 12, 19):
        fully_constrained(count)
    sparse()
    mesma()
    purity()
