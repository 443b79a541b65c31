"""What all the detectors do alike: targets, thresholds, searches and files."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

from skhsi import Scene
from skhsi.base import UnitsError
from skhsi.datasets import fetch_indian_pines, make_mixed_scene
from skhsi.detection import ACE, CEM, RX, AutoDetector, MatchedFilter
from skhsi.io import apply_to_file, read_scene, write_scene
from skhsi.library import SpectralLibrary
from skhsi.preprocessing import MNF

DATA = make_mixed_scene(4, shape=(80, 80), n_bands=30, snr=35, random_state=0)
WAVELENGTHS = DATA.scene.wavelengths
FINE = np.arange(350, 2601.0)
LIBRARY = SpectralLibrary(
    0.4 + 0.3 * np.sin([FINE / 150, FINE / 90]), ["tarp", "net"], wavelengths=FINE
)
TARGETS = LIBRARY.resample(DATA.scene).spectra
TRUTH = np.zeros((80, 80), bool)
TRUTH[5::15, 7::15] = True
CUBE = DATA.scene.cube + 0.3 * TRUTH[..., None] * (TARGETS[0] - DATA.scene.cube)
SCENE = Scene(CUBE, wavelengths=WAVELENGTHS)
of_targets = pytest.mark.parametrize("cls", [MatchedFilter, ACE, CEM, AutoDetector])


def all_detectors(target):
    of_target = (cls(target) for cls in (MatchedFilter, ACE, CEM, AutoDetector))
    return [RX(), AutoDetector(), *of_target]


@of_targets
def test_a_library_is_resampled_and_names_the_scores(cls):
    model = cls(LIBRARY).fit(SCENE.pixels())
    plain = cls(TARGETS).fit(SCENE.pixels())
    assert_allclose(model.transform(SCENE.pixels()), plain.transform(SCENE.pixels()))
    assert model.get_feature_names_out().tolist() == ["tarp", "net"]
    assert plain.get_feature_names_out().tolist() == ["target0", "target1"]
    assert model.predict(SCENE.pixels()).shape == (6400, 2)


@of_targets
def test_bands_that_a_library_lacks_are_left_out(cls):
    short = SpectralLibrary(LIBRARY.spectra[:, :1200], wavelengths=FINE[:1200])
    model = cls(short).fit(SCENE.pixels())
    assert 5 < model.used_bands_.sum() < 25
    cut = SCENE.select_bands(model.used_bands_).pixels()
    expected = cls(short).fit_transform(cut)
    assert_allclose(model.transform(SCENE.pixels()), expected, atol=1e-3)


@of_targets
@pytest.mark.parametrize(
    ("targets", "error", "message"),
    [
        (TARGETS[:, 1:], ValueError, "the data have 30 bands"),
        (TARGETS.T, ValueError, "transpose targets"),
        (np.where(np.eye(2, 30), np.nan, TARGETS), ValueError, "targets contains NaN"),
        (LIBRARY.scaled(1e4), UnitsError, "targets"),
        ("library.csv", ValueError, "read_library"),
    ],
)
def test_bad_targets_are_refused_with_the_cause(cls, targets, error, message):
    with pytest.raises(error, match=message):
        cls(targets).fit(SCENE.pixels())


@pytest.mark.parametrize("model", all_detectors(TARGETS[0]))
def test_evident_targets_do_not_use_up_the_false_alarms(model):
    found = model.fit_predict(SCENE.pixels())
    assert found[TRUTH.ravel()].all()  # They are four times the rate.
    assert found[~TRUTH.ravel()].mean() < 0.002


@pytest.mark.parametrize("model", all_detectors(np.linspace(9, 12, 12)))
def test_the_rate_holds_on_a_new_scene_with_heavy_tails(model):
    first, second = (
        Scene(10 + 0.1 * np.random.default_rng(seed).standard_t(5, (200, 200, 12)))
        for seed in (0, 1)
    )
    model.set_params(false_alarm_rate=0.005).fit(first.pixels())
    assert model.predict(second.pixels()).mean() == pytest.approx(0.005, rel=0.3)


def test_the_rate_holds_on_the_other_pixels_of_a_real_scene(data_home):
    pixels = fetch_indian_pines(data_home=data_home, download=False).scene.pixels()
    target = np.mean(pixels, axis=0) * (1 + 0.3 * np.sin(np.arange(200) / 9))
    for model in all_detectors(target):
        model.set_params(false_alarm_rate=0.01).fit(pixels[::2])
        assert 0.006 < model.predict(pixels[1::2]).mean() < 0.017, model


def test_a_search_finds_the_components_that_show_the_target():
    search = GridSearchCV(
        make_pipeline(MNF(), RX()),
        {"mnf__n_components": [1, 30], "rx__window": [None, (1, 15)]},
        cv=StratifiedKFold(2, shuffle=True, random_state=0),
    ).fit(SCENE.pixels(), TRUTH.ravel())
    assert search.best_params_["mnf__n_components"] == 30
    assert search.best_score_ > 0.99 > search.cv_results_["mean_test_score"].min()


def test_the_score_takes_a_column_for_each_target_and_needs_both_classes():
    pixels, truth = SCENE.pixels(), TRUTH.ravel()
    model = MatchedFilter(TARGETS[[0, 0]]).fit(pixels)
    assert model.score(pixels, truth + 1) == 1
    assert model.score(pixels, np.column_stack([truth, ~truth])) == 0.5
    with pytest.raises(ValueError, match="both targets and background"):
        model.score(pixels, np.zeros(6400))


@pytest.mark.parametrize("model", [RX((3, 11)), ACE(LIBRARY), AutoDetector(LIBRARY)])
def test_from_file_to_file(model, tmp_path):
    write_scene(tmp_path / "scene.tif", SCENE)
    scene = read_scene(tmp_path / "scene.tif")
    model.fit(scene.pixels())
    for method in "transform", "predict":
        path = tmp_path / f"{method}.tif"
        apply_to_file(model, scene, path, method=method, progress=False)
        found = read_scene(path, nodata=np.nan).cube.reshape(6400, -1)
        expected = getattr(model, method)(SCENE.pixels()).reshape(6400, -1)
        assert_allclose(found, expected, rtol=1e-3, atol=1e-3)
    names = read_scene(tmp_path / "transform.tif").band_names
    assert_array_equal(names, model.get_feature_names_out())
