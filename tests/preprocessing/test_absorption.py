import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhsi import Scene
from skhsi.classification import BTC, SpectralAngleClassifier
from skhsi.datasets import fetch_cuprite, fetch_usgs_library
from skhsi.io import apply_to_file, read_scene
from skhsi.library import SpectralLibrary
from skhsi.preprocessing import (
    DTRF,
    AbsorptionFeatures,
    ContinuumRemoval,
    SceneTransformer,
    SceneUnion,
)
from skhsi.unmixing import LinearUnmixer

NM = np.arange(1900.0, 2500, 10)
RANGE = (2050, 2350)


def absorbing(nm, position=2206, depth=0.3, width=40):
    dip = depth * 2 ** -((2 * (nm - position) / width) ** 2)
    return (0.2 + nm / 5000) * (1 - dip)


def measured(spectra, nm=NM, ranges=RANGE, **options):
    step = AbsorptionFeatures(ranges, wavelengths=nm, **options)
    return step.fit_transform(np.atleast_2d(spectra))


@given(st.floats(2170, 2230), st.floats(0.02, 0.9), st.floats(25, 80))
def test_a_gaussian_on_a_slope_is_recovered_between_bands(position, depth, width):
    found = measured(absorbing(NM, position, depth, width))[0]
    assert found[0] == pytest.approx(position, abs=0.25)
    assert found[1:] == pytest.approx([depth, width], rel=0.02)


def test_depth_and_width_are_those_of_a_spline_through_the_removed_continuum():
    spectrum = absorbing(NM) * absorbing(NM, 2165, 0.25, 50)
    inside = (RANGE[0] <= NM) & (RANGE[1] >= NM)
    ratios = ContinuumRemoval(NM[inside]).fit_transform([spectrum[inside]])[0]
    fine = np.arange(*RANGE, 0.01)
    depths = 1 - CubicSpline(NM[inside], ratios)(fine)
    position, depth, width = measured(spectrum)[0]
    assert position == pytest.approx(fine[depths.argmax()], abs=1)
    assert depth == pytest.approx(depths.max(), rel=2e-3)
    assert width == pytest.approx(np.ptp(fine[depths > depths.max() / 2]), abs=0.2)


def test_each_range_has_its_three_columns_in_nanometres_or_micrometres():
    spectrum = absorbing(NM, 2003, 0.1, 30) * absorbing(NM, 2337, 0.4, 60)
    step = AbsorptionFeatures([(2.2, 2.48), (1920, 2100)], wavelengths=NM / 1000)
    found = step.fit_transform([spectrum])[0]
    assert found == pytest.approx([2337, 0.4, 60, 2003, 0.1, 30], rel=0.02)
    assert found[::3] == pytest.approx([2337, 2003], abs=0.25)
    assert step.get_feature_names_out()[[0, 4]].tolist() == [
        "position_2200_2480",
        "depth_1920_2100",
    ]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_spectra_with_no_absorption_get_nan(dtype):
    none = [0 * NM, 0 * NM + 1, NM / 3000, 1 - ((NM - 2200) / 400) ** 2, -absorbing(NM)]
    found = measured(np.array([*none, absorbing(NM, depth=0.005)], dtype))
    assert np.isnan(found).all()
    assert found.dtype == dtype
    assert np.isfinite(measured(absorbing(NM, depth=0.005), min_depth=0)).all()


@pytest.mark.parametrize("step", [2, 10])
@pytest.mark.parametrize("limits", [RANGE, (2150, 2260)])
def test_noise_is_no_feature_and_does_not_hide_one(step, limits):
    nm = np.arange(1900.0, 2500, step)
    noise = np.random.default_rng(0).normal(0, 0.005, (2000, len(nm)))
    assert np.isnan(measured(0.6 + noise, nm, limits)[:, 0]).mean() > 0.98
    found = measured(absorbing(nm) + noise, nm, limits)[:, 0]
    assert np.mean(np.abs(found - 2206) < 3) > 0.98


def test_order_overlap_and_uneven_steps_do_not_move_a_feature():
    rng = np.random.default_rng(0)
    nm = rng.permutation([*(NM + rng.uniform(-3, 3, len(NM))), 2200, 2200, 2200.01])
    spectrum = absorbing(nm) + 1e-3 * (nm == 2200.01)
    assert measured(spectrum, nm)[0] == pytest.approx([2206, 0.3, 40], abs=0.3, rel=0)
    assert measured(spectrum, nm)[0, 1] == pytest.approx(0.3, abs=0.005)


def test_a_feature_in_a_gap_is_not_put_at_its_edge():
    nm = NM[(NM < 2180) | (NM > 2240)]
    spectra = [absorbing(nm), absorbing(nm, 2110, width=30)]
    with pytest.warns(UserWarning, match="no band between 2170 and 2250 nm"):
        found = measured(spectra, nm)[:, 0]
    np.testing.assert_allclose(found, [np.nan, 2110], atol=0.3)


def test_bands_that_a_product_set_to_zero_are_no_absorption():
    scene = Scene(np.tile(absorbing(NM) * (NM != 2300), (9, 9, 1)), wavelengths=NM)
    with pytest.warns(UserWarning, match="0 throughout"):
        found = np.array(AbsorptionFeatures(RANGE).fit_transform(scene.pixels()))
    assert found[0] == pytest.approx([2206, 0.3, 40], abs=0.2)


def test_a_library_lacks_only_the_ranges_in_which_it_has_missing_values():
    spectra = np.tile(absorbing(NM), (3, 1))
    spectra[1, NM == 2030] = spectra[2, NM == 2250] = np.nan
    library = SpectralLibrary(spectra, wavelengths=NM)
    found = AbsorptionFeatures(RANGE).fit_transform(library)[:, 0]
    np.testing.assert_allclose(found, [2206, 2206, np.nan], atol=0.1)


@pytest.mark.parametrize(
    ("ranges", "nm", "message"),
    [
        (RANGE, None, "the data have none"),
        ((800, 1000), NM, "holds 0 of the bands.* from 1900 to 2490 nm"),
        ((2195, 2215), NM, "holds 2 of the bands"),
        ((2300, 2100), NM, "are .low, high. pairs"),
        ([], NM, "are .low, high. pairs"),
        ([2100, 2200, 2300], NM, "are .low, high. pairs"),
        ("2100-2300", NM, "are .low, high. pairs"),
    ],
)
def test_bad_ranges_are_refused_by_cause(ranges, nm, message):
    with pytest.raises(ValueError, match=message):
        measured(absorbing(NM), nm, ranges)


@pytest.fixture
def three_rocks():
    rocks = np.array([absorbing(NM, 2170), absorbing(NM), absorbing(NM, depth=0)])
    labels = np.arange(12 * 15).reshape(12, 15) % 3
    noise = np.random.default_rng(0).normal(0, 1e-3, (12, 15, len(NM)))
    return Scene(rocks[labels] + noise, wavelengths=NM), labels + 1


@pytest.mark.parametrize(
    "later", [BTC(), DTRF(), SpectralAngleClassifier(), LinearUnmixer(np.eye(3))]
)
def test_a_later_step_refuses_missing_features_anywhere_in_the_scene(
    three_rocks, later
):
    X, y = three_rocks[0].labelled(three_rocks[1])
    with pytest.raises(ValueError, match="SimpleImputer"):
        make_pipeline(AbsorptionFeatures(RANGE), later).fit(X[y < 3], y[y < 3])


def test_imputed_features_join_others_and_tune(three_rocks):
    X, y = three_rocks[0].labelled(three_rocks[1])
    blank = SceneTransformer(FunctionTransformer(np.ones_like))
    union = SceneUnion([("dips", AbsorptionFeatures(RANGE)), ("blank", blank)])
    imputer = SceneTransformer(SimpleImputer(keep_empty_features=True))
    grid = {"sceneunion__dips__ranges": [[(2380, 2490)], [RANGE]]}
    search = GridSearchCV(make_pipeline(union, imputer, BTC(3)), grid, cv=3).fit(X, y)
    assert search.best_score_ > 0.95
    assert search.best_params_ == {"sceneunion__dips__ranges": [RANGE]}


def test_a_map_on_disk_is_named_and_has_no_data_where_there_is_no_feature(
    three_rocks, tmp_path
):
    pytest.importorskip("rasterio")
    scene, labels = three_rocks
    step = AbsorptionFeatures(RANGE).fit(scene.pixels())
    path = apply_to_file(step, scene, tmp_path / "dips.hdr", progress=False)
    written = read_scene(path)
    assert written.band_names.tolist() == step.get_feature_names_out().tolist()
    np.testing.assert_array_equal(written.mask, labels < 3)


def test_minerals_at_10_nm_are_placed_within_2_nm_of_those_at_1_nm(data_home):
    library = fetch_usgs_library(data_home=data_home).library
    nm, first = np.unique(library.wavelengths, return_index=True)
    fine = np.arange(1900.0, 2500)
    spectra = CubicSpline(nm, library.spectra[:, first], axis=1)(fine)
    names = np.array([name.split()[0] for name in library.names])
    for limits, minerals in [
        ((2100, 2260), ["Kaolinite", "Muscovite", "Montmorillonite", "Pyrophyllite"]),
        ((2250, 2400), ["Calcite", "Dolomite", "Talc", "Epidote"]),
    ]:
        rows = spectra[np.isin(names, minerals)]
        expected = measured(rows, fine, limits)[:, 0]
        for shift in 0, 3, 5:
            found = measured(rows[:, shift::10], fine[shift::10], limits)[:, 0]
            assert np.abs(found - expected).max() < 2


def test_positions_part_alunite_from_kaolinite_at_cuprite(data_home):
    data = fetch_cuprite(data_home=data_home)
    pixels = data.scene.pixels()
    matches = data.library.match(pixels, wavelength_range=(2050, 2400))
    names = matches.names[:, 0]
    is_alunite = np.char.startswith(names.astype(str), "Alunite")
    is_either = is_alunite | np.char.startswith(names.astype(str), "Kaolinite")
    found = np.array(AbsorptionFeatures((2100, 2260)).fit_transform(pixels))[:, 0]
    assert roc_auc_score(is_alunite[is_either], -found[is_either]) > 0.95
