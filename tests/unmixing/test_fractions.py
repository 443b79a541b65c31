import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize, nnls

from skhsi import Scene
from skhsi.datasets import fetch_jasper_ridge, make_mixed_scene
from skhsi.io import read_library
from skhsi.library import SpectralLibrary
from skhsi.unmixing import FractionUnmixer, LinearUnmixer
from skhsi.unmixing._fractions.regression import HUBER_LIMIT, _censored_huber

DATA = make_mixed_scene(4, shape=(20, 20), n_bands=60, snr=None, random_state=0)
SPECTRA, COVER = DATA.endmembers, DATA.abundances.reshape(-1, 4)


def unmix(library, X, classes=None):
    return FractionUnmixer(library, classes, random_state=0).fit_transform(X)


@pytest.mark.parametrize("light", [(1, 1), (0.2, 1), (3, 4)])
def test_light_does_not_change_the_cover(light):
    rng = np.random.default_rng(0)
    X = rng.normal(COVER @ SPECTRA * rng.uniform(*light, (400, 1)), 5e-4)
    found = unmix(SPECTRA, X)
    assert found.min() >= 0
    assert_allclose(found.sum(axis=1), 1)
    assert np.abs(found - COVER).mean() < 0.003


def test_a_class_of_one_spectrum_is_found_beside_one_of_many():
    variants = np.random.default_rng(0).normal(SPECTRA[0], 0.01, (200, 60))
    classes = [0] * 200 + [1, 2, 3]
    found = unmix(np.vstack([variants, SPECTRA[1:]]), COVER @ SPECTRA, classes)
    assert np.abs(found - COVER).mean() < 0.004


def test_a_spoiled_band_is_ignored():
    X = COVER @ SPECTRA
    X[:, 40] += np.random.default_rng(0).normal(0, 3, len(X))
    least_squares = LinearUnmixer(SPECTRA).fit_transform(X)
    assert np.abs(least_squares - COVER).mean() > 0.05
    assert np.abs(unmix(SPECTRA, X) - COVER).mean() < 0.002


def test_a_library_is_resampled_and_names_the_outputs():
    bands = DATA.scene.wavelengths
    library = SpectralLibrary(
        SPECTRA[:, 5:], classes=["soil", "plant", "soil", "clay"], wavelengths=bands[5:]
    )
    unmixer = FractionUnmixer(library, random_state=0).fit(DATA.scene.pixels())
    assert unmixer.get_feature_names_out().tolist() == ["clay", "plant", "soil"]
    assert unmixer.used_bands_.sum() == 55
    expected = np.c_[COVER[:, 3], COVER[:, 1], COVER[:, 0] + COVER[:, 2]]
    assert np.abs(unmixer.abundances_ - expected).mean() < 0.002


def test_residuals_are_what_no_mixture_explains():
    library, X = SPECTRA[:3], 0.7 * SPECTRA
    unmixer = FractionUnmixer(library, ["a", "a", "b"], random_state=0).fit(X)
    expected = [nnls(library.T, x)[1] / np.sqrt(60) for x in X]
    assert_allclose(unmixer.residuals(X), expected, atol=1e-9)
    assert unmixer.score(X[:3]) > unmixer.score(X)


def test_a_black_pixel_has_no_cover():
    found = unmix(SPECTRA, np.vstack([np.zeros(60), SPECTRA]))
    assert np.isnan(found[0]).all()
    assert_allclose(found[1:], np.eye(4), atol=0.03)


@pytest.mark.parametrize(
    ("library", "classes", "message"),
    [
        (np.ones((101, 60)), None, "Give the library classes"),
        (SPECTRA, ["a", "b"], "4 spectra"),
        (SPECTRA * 1e4, None, "units"),
        (SPECTRA * 0, None, "zero in every band"),
    ],
)
def test_unsuitable_libraries_are_refused(library, classes, message):
    with pytest.raises(ValueError, match=message):
        unmix(library, DATA.scene.pixels(), classes)


def test_the_descent_reaches_the_minimum_of_its_loss():
    rng = np.random.default_rng(0)
    features = np.c_[rng.normal(size=(600, 3)), np.ones(600)]
    targets = rng.normal(features @ [0.1, -0.1, 0.2, 0.1], 0.05).clip(0)

    def loss(weights):
        outputs = features @ weights
        # Below zero the loss goes on straight, which is what makes it convex.
        sizes = np.abs(targets - outputs.clip(0))
        slopes = sizes.clip(max=HUBER_LIMIT)
        total = np.sum(slopes * (sizes - slopes / 2 - outputs.clip(max=0)))
        return total + weights @ weights / 2

    found = _censored_huber(features, targets[:, None], np.ones(4))[:, 0]
    assert_allclose(found, minimize(loss, np.zeros(4)).x, atol=1e-3)


def test_berlin_cover_is_within_eight_points(data_home):
    data = np.load(data_home / "truth/berlin_enmap.npz")
    path = data_home / "formats/sli_berlin/library_berlin.sli"
    pixels = Scene(data["cube"], wavelengths=data["wavelengths"]).pixels()
    found = unmix(read_library(path, classes="level_2"), pixels)
    roof, pavement, grass, tree, soil, _ = data["fractions"].reshape(-1, 6).T
    cover = np.c_[roof + pavement, grass, soil, tree]
    totals = cover.sum(axis=1)
    mapped = totals > 0.95
    errors = found[mapped, :4] - cover[mapped] / totals[mapped, None]
    assert np.abs(errors).mean() <= 0.08
    assert found[mapped, 4].mean() < 0.015  # Shade is not read as water.


def test_jasper_ridge_is_near_its_reference(data_home):
    data = fetch_jasper_ridge(data_home=data_home, download=False)
    reference = data.abundances.reshape(-1, 4)[:, np.argsort(data.endmember_names)]
    assert np.abs(unmix(data.library, data.scene.pixels()) - reference).mean() < 0.035
