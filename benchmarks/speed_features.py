"""Preprocessors beside peers that compute the same features."""

import cv2
import numpy as np
import spectral
from _races import fresh, n_threads, print_race_header, race
from sklearn.decomposition import NMF

from skhsi.datasets import fetch_indian_pines, make_field_scene, make_mixed_scene
from skhsi.preprocessing import DEFAULT_SCALES, DTRF, MNF, NMFRMSE, ContinuumRemoval
from skhsi.preprocessing._multiplicative_nmf import BLOCK
from skhsi.preprocessing._nmf_rmse import MAX_SAMPLES
from skhsi.scene._neighbours import MAX_PAIRS
from skhsi.utils.sampling import subsample


def largest_difference(ours, theirs):
    return f"Equal within {np.abs(ours - theirs).max():.0e}"


def salinas_sized():
    return make_field_scene(16, shape=(512, 217), n_bands=204, random_state=0)


def continuum_removal():
    scene = make_mixed_scene(8, shape=(200, 100), n_bands=224, random_state=0).scene
    X, wavelengths = np.array(scene.pixels()), scene.wavelengths
    race(
        "`ContinuumRemoval`, 20,000 × 224",
        lambda: ContinuumRemoval(wavelengths).fit_transform(X),
        "Spectral Python",
        lambda: spectral.remove_continuum(X, wavelengths),
        largest_difference,
    )


def opencv_filter(cube):
    cv2.setNumThreads(n_threads())
    bands = np.ascontiguousarray(cube.transpose(2, 0, 1), np.float32)
    filtered = [
        cv2.ximgproc.dtFilter(band, band, *scale, mode=cv2.ximgproc.DTF_RF)
        for scale in DEFAULT_SCALES
        for band in bands
    ]
    return np.ascontiguousarray(np.array(filtered).transpose(1, 2, 0))


def dtrf():
    cube = np.random.default_rng(0).random((512, 217, 40), np.float32)
    race(
        "`DTRF`, three scales, 512 × 217 × 40 float32",
        lambda: DTRF(data_range=1).fit_transform(fresh(cube)).scene.cube,
        "OpenCV's `dtFilter`, band by band",
        lambda: opencv_filter(cube),
        largest_difference,
    )


def mnf(name, cube):
    """The peer measures the noise in a strip of as many pairs as skhsi samples."""
    X, strip = cube.reshape(-1, cube.shape[2]), cube[: MAX_PAIRS // cube.shape[1]]

    def with_spectral():
        noise = spectral.noise_from_diffs(strip, "right")
        return spectral.mnf(spectral.calc_stats(cube), noise).reduce(cube, num=20)

    def leading_ratio(scores):
        """Return the first component's variance over that of its noise."""
        image = scores[..., 0].reshape(cube.shape[:2])
        return image.var() / np.mean([np.diff(image, axis=a).var() / 2 for a in (0, 1)])

    def products():
        for rows in X, X[:MAX_PAIRS]:
            axes = np.linalg.eigh(rows.T @ rows)[1]
        return X @ axes[:, :20]

    race(
        f"`MNF` to 20 components, {name}",
        lambda: np.asarray(MNF(20).fit_transform(fresh(cube))),
        "Spectral Python",
        with_spectral,
        lambda *both: "First λ {:.1f} and {:.1f}".format(*map(leading_ratio, both)),
        blas=products,
    )


def nmf_rmse():
    """Both fit 4,096 pixels, encode them twice for a ranking, and encode the scene."""
    cube = fetch_indian_pines().scene.cube.astype(np.float32)
    X = cube.reshape(-1, cube.shape[2])
    sample = X[subsample(len(X), MAX_SAMPLES)]

    def with_skhsi():
        model = NMFRMSE(keep=1)
        return np.asarray(model.fit_transform(fresh(cube))), model

    def with_scikit_learn():
        model = NMF(100, solver="mu", max_iter=50, tol=0, random_state=0).fit(sample)
        model.transform(sample), model.transform(sample)
        return model.transform(X), model

    def misfits(ours, theirs):
        rebuilt = (
            ours[0] * ours[1].scale_ @ ours[1].components_[ours[1].kept_],
            theirs[0] @ theirs[1].components_,
        )
        errors = (np.linalg.norm(X - each) / np.linalg.norm(X) for each in rebuilt)
        return "Misfit {:.1%} and {:.1%}".format(*errors)

    basis, weights, gram = X[:100], sample[:, :100].copy(), X[:100, :100].copy()
    # The sample's weights are updated in the fit, and twice more for the ranking.
    n_blocks = (len(X) + 3 * len(sample)) // BLOCK

    def products():
        for _ in range(50):
            sample @ basis.T, weights.T @ sample, weights.T @ weights
            for _ in range(n_blocks):
                weights[:BLOCK] @ gram

    race(
        "`NMFRMSE`, Indian Pines in float32, rank 100",
        with_skhsi,
        "scikit-learn's `NMF`, 50 updates",
        with_scikit_learn,
        misfits,
        blas=products,
    )


if __name__ == "__main__":
    print_race_header()
    continuum_removal()
    dtrf()
    mnf("Indian Pines", fetch_indian_pines().scene.cube)
    mnf("512 × 217 × 204", salinas_sized().scene.cube)
    nmf_rmse()
