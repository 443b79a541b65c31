"""A fitted model refuses bands and units that are not those it learned."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from skhsi import Scene
from skhsi.base import UnitsError
from skhsi.classification import (
    BTC,
    AutoClassifier,
    SPCADTRFClassifier,
    SpectralAngleClassifier,
)
from skhsi.datasets import (
    fetch_jasper_ridge,
    fetch_samson,
    make_field_scene,
    make_mixed_scene,
)
from skhsi.library import SpectralLibrary
from skhsi.preprocessing import DTRF, SceneTransformer
from skhsi.unmixing import MESMA, VCA, LinearUnmixer

FIELDS = make_field_scene(shape=(30, 30), n_bands=20, random_state=0)
CUBE = FIELDS.scene.cube
MIXED = make_mixed_scene(3, shape=(20, 20), n_bands=30, random_state=0)
LIBRARY = SpectralLibrary(MIXED.endmembers, wavelengths=MIXED.scene.wavelengths)


def fitted(model, cube=CUBE, **options):
    X, y = Scene(cube, **options).labelled(FIELDS.labels)
    return model.fit(X[::7], y[::7])


def test_another_dead_band_is_refused_without_wavelengths():
    first, second = (np.where(np.arange(20) == b, np.nan, CUBE) for b in (5, 17))
    model = fitted(AutoClassifier(), first)
    assert len(model.predict(Scene(first[:9]).pixels())) == 270
    with pytest.raises(ValueError, match="was band 6 of the cube, and is band 5"):
        model.predict(Scene(second).pixels())


@pytest.mark.parametrize("factor", [1e-4, 1e-2, 0.1, 10, 1e3, 1e4])
@pytest.mark.parametrize(
    "model",
    [
        AutoClassifier(),
        SPCADTRFClassifier(),
        make_pipeline(SceneTransformer(StandardScaler()), BTC()),
        make_pipeline(SceneTransformer(FunctionTransformer(np.abs)), DTRF(), BTC()),
    ],
)
def test_other_units_are_refused_with_the_factor(model, factor):
    with pytest.raises(UnitsError, match=f"by {1 / factor:g}, or") as caught:
        fitted(model).predict(Scene(CUBE * factor).pixels()[:1])
    assert caught.value.factor == pytest.approx(factor)


@pytest.mark.parametrize(
    "model", [BTC(), make_pipeline(SceneTransformer(Normalizer()), AutoClassifier())]
)
def test_a_model_that_ignores_units_takes_any(model):
    expected = fitted(model).predict(Scene(CUBE).pixels())
    assert_array_equal(model.predict(Scene(CUBE * 1e4).pixels()), expected)


def test_units_are_judged_on_the_scene_and_not_on_the_batch():
    cube = MIXED.scene.cube.copy()
    cube[:3] *= 1e-4
    model = VCA(3, random_state=0).fit(MIXED.scene.pixels())
    assert np.isfinite(model.transform(Scene(cube).pixels()[:60])).all()


@pytest.mark.parametrize("fetch", [fetch_jasper_ridge, fetch_samson])
def test_a_dark_landscape_is_told_from_a_tenfold_unit(fetch, data_home):
    scene = fetch(data_home=data_home, download=False).scene
    model = VCA(3, random_state=0).fit(scene.pixels())
    corners = product(range(0, 90, 10), repeat=2)
    crops = [scene.crop(slice(i, i + 10), slice(j, j + 10)) for i, j in corners]
    assert min(crop.cube.max() for crop in crops) < scene.cube.max() / 5  # Water.
    for crop in crops:
        model.transform(crop.pixels())
    for factor in 10, 0.1:
        with pytest.raises(UnitsError, match=f"by {1 / factor:g}, or"):
            model.transform(Scene(scene.cube * factor).pixels())


@pytest.mark.parametrize("factor", [0.1, 10, 1000])
def test_a_library_that_is_off_by_an_odd_power_of_ten(factor):
    with pytest.raises(UnitsError, match=rf"library\.scaled\({factor:g}\)"):
        LinearUnmixer(LIBRARY).fit(Scene(factor * MIXED.scene.cube).pixels())


@pytest.mark.parametrize("cls", [LinearUnmixer, MESMA])
@pytest.mark.parametrize("light", [0.3, 1, 2])
def test_a_percent_library_on_an_image_of_ten_thousandths(cls, light):
    scene = Scene(light * 1e4 * MIXED.scene.cube, wavelengths=LIBRARY.wavelengths)
    with pytest.raises(UnitsError, match=r"library\.scaled\(100\)"):
        cls(LIBRARY.scaled(100)).fit(scene.pixels())


def test_mesmas_limits_follow_any_unit_and_no_wild_value():
    X, spectra = np.asarray(MIXED.scene.pixels()), MIXED.endmembers.copy()
    mesma = MESMA(spectra).fit(X)
    assert 0 < (mesma.models_ < 0).all(axis=1).mean() < 0.9
    for unit in 0.03, 255, 1000:
        assert_array_equal(MESMA(unit * spectra).fit(unit * X).models_, mesma.models_)
    spectra[spectra.mean(axis=1).argmax(), 4] = 250
    assert MESMA(spectra).fit(X).max_rmse_ == mesma.max_rmse_


@pytest.mark.parametrize(
    "job",
    [
        lambda X: LinearUnmixer(LIBRARY).fit_transform(X),
        lambda X: LinearUnmixer(LIBRARY.resample(X).spectra).fit_transform(X),
        lambda X: LinearUnmixer(LIBRARY.resample(X).spectra).fit_transform(np.array(X)),
        lambda X: SpectralAngleClassifier().fit(LIBRARY).angles(X),
        lambda X: LIBRARY.match(X).angles,
        lambda X: LIBRARY.match(np.array(X[:2]), X.scene.wavelengths).angles,
    ],
)
def test_bands_that_a_product_blanked_do_not_count(job):
    cube = np.where(np.arange(30) // 4 == 3, 0, MIXED.scene.cube)
    scene = Scene(cube, wavelengths=LIBRARY.wavelengths)
    with pytest.warns(UserWarning, match="4 bands are 0"):
        found = job(scene.pixels())
    assert_allclose(found, job(scene.drop_bands(slice(12, 16)).pixels()), atol=1e-9)


def test_blanked_bands_do_not_darken_their_neighbours_in_resampling():
    cube = np.broadcast_to(np.arange(30) // 4 != 3, (8, 8, 30)).astype(float)
    scene = Scene(cube, wavelengths=np.arange(400, 700, 10))
    with pytest.warns(UserWarning, match="4 bands are 0"):
        broad = scene.resample([450, 500, 535, 570], fwhm=40)
    assert_allclose(broad.cube[0, 0], [1, 1, 0, 1])


def test_micrometres_are_converted():
    microns = np.linspace(0.4, 2.3, 20)
    scene = Scene(CUBE, wavelengths=microns, fwhm=np.full(20, 0.01))
    assert_allclose([scene.wavelengths, scene.fwhm], [microns * 1000, [10] * 20])
    for limits in (1300, 1500), (1.3, 1.5):
        assert scene.drop_bands(between=limits).shape[2] == 17
    assert scene.select_bands(wavelengths=[0.6]).band_indices.tolist() == [2]
    assert_allclose(
        SpectralLibrary(CUBE[0], wavelengths=microns).wavelengths, microns * 1000
    )
    with pytest.raises(ValueError, match="other wavelengths"):
        fitted(BTC(), wavelengths=microns).predict(
            Scene(CUBE, wavelengths=microns + 0.09).pixels()
        )


def test_a_dark_percent_library_on_an_image_of_fractions():
    with pytest.raises(UnitsError, match=r"library\.scaled\(0\.01\)"):
        LinearUnmixer(LIBRARY.scaled(25)).fit(MIXED.scene.pixels())
