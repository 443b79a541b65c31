"""Time the methods of known spectra beside their peers."""

import warnings

import numpy as np
import spams
import spectral
from _timing import compare
from accuracy_library import jasper_ridge_problem, peer_mesma
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso

from skhsi.classification import SpectralAngleClassifier
from skhsi.datasets import fetch_dc1, make_mixed_scene
from skhsi.preprocessing import ContinuumRemoval
from skhsi.unmixing import MESMA, SparseUnmixer


def sparse_unmixing():
    data = fetch_dc1(snr=30, random_state=0, download=False)
    library, X = data.library.spectra, np.array(data.scene.pixels())
    unmixer = SparseUnmixer(library).fit(X)
    alpha, columns = unmixer.alpha_, np.asfortranarray(library.T)

    def objective(abundances, rows):
        return np.sum((rows - abundances @ library) ** 2) / 2 + alpha * abundances.sum()

    def with_spams():
        return spams.lasso(X.T, D=columns, lambda1=alpha, pos=True).toarray().T

    compare("SparseUnmixer, dc1", lambda: unmixer.fit(X), "SPAMS", with_spams, 2)
    ours, theirs = objective(unmixer.abundances_, X), objective(with_spams(), X)
    print(f"  objective: skhsi {ours:.9f}, SPAMS {theirs:.9f}")

    few = X[::50]  # Coordinate descent would take minutes on the whole scene.
    lasso = Lasso(
        alpha / X.shape[1], fit_intercept=False, positive=True, precompute=True
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        job = "SparseUnmixer, a fiftieth of dc1"
        compare(
            job,
            lambda: unmixer.fit(few),
            "Lasso",
            lambda: lasso.fit(columns, few.T),
            2,
            1,
        )
    ours, theirs = objective(unmixer.abundances_, few), objective(lasso.coef_, few)
    print(f"  objective: skhsi {ours:.9f}, Lasso {theirs:.9f}")


def mesma():
    library, X = jasper_ridge_problem()
    compare(
        "MESMA, Jasper Ridge, 10 spectra a class",
        lambda: MESMA(library, max_rmse=0.025, min_gain=0.007).fit(X),
        "mesma",
        lambda: peer_mesma(library, X),
        5,
        repeats=1,
    )


def large_scene(dtype):
    data = make_mixed_scene(
        8, shape=(400, 250), n_bands=224, dtype=dtype, random_state=0
    )
    return np.array(data.scene.pixels()), data.scene.wavelengths


def continuum_removal():
    X, wavelengths = large_scene(np.float64)
    compare(
        "ContinuumRemoval, 100,000 x 224",
        lambda: ContinuumRemoval(wavelengths).fit_transform(X),
        "spectral",
        lambda: spectral.remove_continuum(X, wavelengths),
        20,
        repeats=1,
    )


def spectral_angles():
    for dtype in (np.float64, np.float32):
        X, _ = large_scene(dtype)
        for n_classes in (4, 16):
            members = X[:: len(X) // n_classes]
            sam = SpectralAngleClassifier().fit(members, np.arange(n_classes))
            compare(
                f"Spectral angles, 100,000 x 224 {X.dtype}, {n_classes} classes",
                lambda sam=sam, X=X: sam.angles(X),
                "spectral",
                lambda members=members, X=X: spectral.spectral_angles(X[None], members),
                2,
            )


def main():
    sparse_unmixing()
    mesma()
    continuum_removal()
    spectral_angles()


if __name__ == "__main__":
    main()
