import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.classification import BTC
from skhsi.datasets import make_field_scene
from skhsi.library import SpectralLibrary

DATA = make_field_scene(3, shape=(20, 15), n_bands=100, random_state=0)
SCENE, NM = DATA.scene, DATA.scene.wavelengths


def test_resampling_is_the_librarys():
    centres = [500, 850.5, 1650, 2200]
    rows = SpectralLibrary(SCENE.pixels(), wavelengths=NM, fwhm=SCENE.fwhm)
    found = SCENE.resample(centres, fwhm=90)
    assert_allclose(found.pixels(), rows.resample(centres, 90).spectra)
    assert (found.wavelengths.tolist(), found.root) == (centres, found)


@pytest.mark.parametrize("shift", [-0.3, 0.3])
def test_a_model_crosses_a_recalibration_with_all_its_bands(shift):
    training = SCENE.drop_bands(between=(1340, 1460))
    X, y = training.labelled(DATA.labels)
    model = BTC().fit(X[::5], y[::5])
    other = Scene(training.cube, wavelengths=training.wavelengths + shift)
    with pytest.raises(ValueError, match=r"scene\.resample"):
        model.predict(other.pixels())
    found = model.predict(other.resample(training).pixels())
    assert np.mean(found == model.predict(training.pixels())) > 0.98


def test_nothing_is_extrapolated():
    with pytest.warns(UserWarning, match="does not cover 1 bands of 3000"):
        assert SCENE.resample([600, 700, 3000], 30).band_indices.tolist() == [0, 1]
    with pytest.raises(ValueError, match="cover none"):
        SCENE.resample([8000, 9000])
    with pytest.raises(ValueError, match="scene has no wavelengths"):
        Scene(SCENE.cube).resample(SCENE)


@pytest.fixture
def scans():
    random = np.random.default_rng(0)
    dark = random.uniform(90, 110, (6, 15, 100))
    white = random.uniform(3000, 4000, (1, 15, 100)) + random.normal(size=(9, 15, 100))
    raw = dark.mean(axis=0) + SCENE.cube * (white.mean(axis=0) - dark.mean(axis=0))
    return raw, white, dark


@pytest.mark.parametrize("form", [Scene, np.asarray, lambda scan: scan.mean(axis=0)])
def test_each_column_and_band_has_its_own_references(scans, form):
    raw, white, dark = scans
    scene = Scene(raw).drop_bands([4]).calibrate(form(white), form(dark))
    expected = SCENE.drop_bands([4])
    assert_allclose(scene.cube, expected.cube, atol=1e-12)
    assert_allclose(scene.pixels()[::-7], expected.pixels()[::-7], atol=1e-12)
    assert_allclose(
        scene.crop(cols=slice(3, 9)).cube, expected.cube[:, 3:9], atol=1e-12
    )


def test_a_dark_frame_of_zeros_counts():
    scene = Scene(SCENE.cube).calibrate(np.full(100, 2), Scene(np.zeros((2, 15, 100))))
    assert_allclose(scene.cube, SCENE.cube / 2)


def test_dead_detectors_give_no_value(scans):
    raw, white, dark = scans
    white[:, 2, 50], white[:, :, 0] = 0, 0
    with pytest.warns(UserWarning, match="1 bands are dropped and 1 columns masked"):
        scene = Scene(raw).calibrate(white, dark)
    assert_array_equal(scene.mask.all(axis=0), np.arange(15) != 2)
    assert scene.drop_bands([49]).mask.all()


def test_references_that_do_not_fit_are_refused(scans):
    raw, white, dark = scans
    with pytest.raises(ValueError, match="swapped"):
        Scene(raw).calibrate(dark, white)
    with pytest.raises(ValueError, match=r"white reference has \(14, 100\)"):
        Scene(raw).calibrate(white[:, 1:], dark)
    with pytest.raises(ValueError, match="dark reference has 100 bands of"):
        Scene(raw, wavelengths=NM).calibrate(white, Scene(dark, wavelengths=NM + 9))
