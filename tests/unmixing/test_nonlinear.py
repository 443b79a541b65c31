from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares
from sklearn.model_selection import GridSearchCV

from skhsi.datasets import fetch_jasper_ridge, make_mixed_scene
from skhsi.library import SpectralLibrary
from skhsi.unmixing import LinearUnmixer, NonlinearUnmixer
from skhsi.unmixing._nonlinear.bilinear import BilinearSolver

DATA = make_mixed_scene(4, shape=(10, 15), n_bands=60, snr=None, random_state=0)
SPECTRA = DATA.endmembers
SHARES = np.vstack([np.random.default_rng(0).dirichlet([0.5] * 4, 146), np.eye(4)])


def powder(albedo, incidence=30, emergence=0):
    """Hapke's reflectance factor over a white panel's, with his H function."""

    def factor(w):
        mu = np.cos(np.radians([incidence, emergence]))
        first, second = ((1 + 2 * m) / (1 + 2 * m * np.sqrt(1 - w)) for m in mu)
        return w / (4 * mu.sum()) * first * second

    return factor(albedo) / factor(1)


def bounced(amounts, strength=1.0, spectra=SPECTRA):
    pairs = combinations(range(len(spectra)), 2)
    second = sum(
        amounts[..., [i]] * amounts[..., [j]] * spectra[i] * spectra[j]
        for i, j in pairs
    )
    return amounts @ spectra + strength * second


@pytest.mark.parametrize(("angles", "white"), [((30, 0), 1), ((60, 20), 10_000)])
def test_powders_are_unmixed_exactly(angles, white):
    X, pure = (white * powder(w, *angles) for w in (SHARES @ SPECTRA, SPECTRA))
    unmixer = NonlinearUnmixer(
        pure, incidence=angles[0], emergence=angles[1], white=white
    )
    assert_allclose(unmixer.fit_transform(X), SHARES, atol=1e-8)
    assert_allclose(unmixer.inverse_transform(SHARES), X)
    assert unmixer.residuals(X).max() < 1e-8 * white


def test_densities_and_grain_sizes_give_masses():
    densities, sizes = np.array([2.6, 3.3, 5.2, 2.7]), np.array([50, 100, 20, 200])
    n_grains = SHARES / (densities * np.pi / 6 * sizes**3)
    sections = n_grains * np.pi / 4 * sizes**2
    X = powder(sections / sections.sum(axis=1, keepdims=True) @ SPECTRA)
    unmixer = NonlinearUnmixer(powder(SPECTRA), densities=densities, grain_sizes=sizes)
    assert_allclose(unmixer.fit_transform(X), SHARES, atol=1e-7)
    assert_allclose(unmixer.inverse_transform(SHARES), X)


@pytest.mark.parametrize(("strength", "light"), [(0, 1), (1, 1), (2.5, 0.4)])
def test_second_bounces_are_unmixed_exactly(strength, light):
    X = light * bounced(SHARES, strength)
    unmixer = NonlinearUnmixer(SPECTRA, "bilinear")
    assert_allclose(unmixer.fit_transform(X), SHARES, atol=1e-4)
    assert unmixer.residuals(X).max() < 1e-5
    if light == 1:
        assert_allclose(unmixer.inverse_transform(SHARES), X, atol=1e-4)


def test_the_bilinear_fit_minimises_its_cost():
    rng = np.random.default_rng(0)
    spectra = SPECTRA / SPECTRA.max()
    X = rng.normal(0.8 * bounced(SHARES[-24:], 1, spectra), 0.01)
    found, n_unfinished = BilinearSolver(spectra)(X)
    assert n_unfinished == 0

    def errors(unknowns, x):
        amounts, strength = unknowns[:-1], unknowns[-1]
        factor = 1 + ((amounts.sum() - 1) / 0.5) ** 2 + (strength / 10) ** 2
        return (x - bounced(amounts, strength, spectra)) * np.sqrt(factor)

    for x, unknowns in zip(X, found, strict=True):
        best = least_squares(errors, np.full(5, 0.25), bounds=(0, np.inf), args=(x,))
        assert np.sum(errors(unknowns, x) ** 2) / 2 <= best.cost * (1 + 1e-3)


@pytest.mark.parametrize("model", ["hapke", "bilinear"])
def test_a_search_finds_the_model_and_a_library_may_lack_bands(model):
    pure = powder(SPECTRA)
    X = powder(SHARES @ SPECTRA) if model == "hapke" else bounced(SHARES, 1, pure)
    X = np.random.default_rng(0).normal(X, 1e-4)
    library = SpectralLibrary(np.where(np.arange(60) == 7, np.nan, pure), list("abcd"))
    grid = {"model": ["hapke", "bilinear"]}
    best = GridSearchCV(NonlinearUnmixer(library), grid, cv=2).fit(X).best_estimator_
    assert best.model == model
    assert best.get_feature_names_out().tolist() == list("abcd")
    assert np.abs(best.abundances_ - SHARES).mean() < 0.002
    assert np.isnan(best.inverse_transform(SHARES)).any(axis=0).sum() == 1


def test_a_black_pixel_has_no_bilinear_abundances():
    X = np.vstack([np.zeros(60), SPECTRA])
    found = NonlinearUnmixer(SPECTRA, "bilinear").fit_transform(X)
    assert np.isnan(found[0]).all()
    assert_allclose(found[1:], np.eye(4), atol=1e-4)


@pytest.mark.parametrize(
    ("unit", "options", "message"),
    [
        (100, {}, "white=100"),
        (1, {"white": 10_000}, "white panel"),
        (1, {"incidence": 90}, "incidence is in degrees"),
        (1, {"densities": [1, 2]}, "each of the 4 endmembers"),
        (1, {"grain_sizes": [1, 2, 0, 1]}, "grain_sizes must hold a positive"),
        (1, {"model": "bilinear", "densities": [1] * 4}, 'need model="hapke"'),
    ],
)
def test_bad_settings_are_named(unit, options, message):
    with pytest.raises(ValueError, match=message):
        NonlinearUnmixer(unit * SPECTRA, **options).fit(unit * SPECTRA)


@pytest.mark.parametrize(
    ("name", "model", "bound"),
    [
        ("relab", "hapke", 0.02),
        ("hapke_sim1", "hapke", 0.02),
        ("mars_nau1", "hapke", 0.145),
        ("orchard", "bilinear", 0.09),
    ],
)
def test_known_proportions(data_home, name, model, bound):
    data = np.load(data_home / f"truth/{name}.npz")
    pure = data["endmembers"]
    X = data["cube" if "cube" in data else "spectra"].reshape(-1, pure.shape[1])

    def rmse(unmixer):
        errors = unmixer.fit_transform(X) - data["abundances"].reshape(len(X), -1)
        return np.sqrt(np.mean(errors**2))

    assert rmse(NonlinearUnmixer(pure, model)) <= bound < rmse(LinearUnmixer(pure))


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_the_bilinear_fit_converges_on_a_real_scene(data_home):
    data = fetch_jasper_ridge(data_home=data_home, download=False)
    pixels = data.scene.pixels()
    bilinear = NonlinearUnmixer(data.endmembers, "bilinear").fit(pixels)
    linear = LinearUnmixer(data.endmembers, "scaled").fit(pixels)
    assert bilinear.residuals(pixels).mean() < linear.residuals(pixels).mean()
