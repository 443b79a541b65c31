"""The conventions that every estimator keeps, on all sorts of scenes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.utils import estimator_checks
from threadpoolctl import threadpool_limits

from skhsi import Pixels, Scene
from skhsi.base import Preprocessor
from skhsi.datasets import make_mixed_scene
from tests.estimators import ESTIMATORS, build, is_spatial, parameters

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

PREPROCESSORS = [cls for cls in ESTIMATORS if issubclass(cls, Preprocessor)]
SPATIAL = [cls for cls in ESTIMATORS if is_spatial(cls)]
every_estimator = pytest.mark.parametrize("cls", ESTIMATORS)

DATA = make_mixed_scene(
    3, shape=(18, 21), n_bands=24, snr=35, max_abundance=1, random_state=0
)
CUBE, WAVELENGTHS = DATA.scene.cube, DATA.scene.wavelengths
LABELS = DATA.abundances.argmax(axis=2) + 1


def fit(cls, scene, unit=1.0, labels=LABELS):
    """Fit on every third pixel. ``unit`` is what a reflectance of 1 is in the scene."""
    X, y = scene.labelled(labels)
    endmembers = DATA.endmembers[:, : scene.shape[2]] * unit
    count = min(3, len(X[::3]), scene.shape[2])
    model = build(cls, endmembers, n_endmembers=count, white=unit)
    return model.fit(X[::3], y[::3])


def output(model, X):
    if not hasattr(model, "transform") and hasattr(model, "predict"):
        return model.predict(X)
    if hasattr(model, "unmix"):  # MESMA gives NaN where no model fits, and only there.
        has_model = (model.unmix(X).models >= 0).any(axis=1, keepdims=True)
        return np.where(has_model, model.transform(X), -1)
    if hasattr(model, "ranges_"):  # NaN says that there is no absorption.
        return np.nan_to_num(model.transform(X), nan=0)
    if hasattr(model, "transform"):
        return np.asarray(model.transform(X))
    return np.full(len(X), model.n_endmembers_)


def run(cls, cube, unit=1.0, **options):
    scene = Scene(cube, wavelengths=WAVELENGTHS, **options)
    return output(fit(cls, scene, unit), scene.pixels())


def assert_same(found, expected, tolerance=1e-7):
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@every_estimator
def test_whole_images_and_nan_are_refused_with_the_fix(cls):
    model = build(cls, DATA.endmembers)
    holed = np.where(np.eye(LABELS.size, 24), np.nan, DATA.scene.pixels())
    for X in (CUBE, DATA.scene, holed):
        with pytest.raises(ValueError, match=r"\.pixels\(\)"):
            model.fit(X, LABELS.ravel())


@pytest.mark.parametrize("cls", SPATIAL)
def test_spatial_estimators_refuse_plain_arrays_after_fit(cls):
    with pytest.raises(ValueError, match="SceneTransformer"):
        output(fit(cls, DATA.scene), np.asarray(DATA.scene.pixels()))


@pytest.mark.parametrize("cls", PREPROCESSORS)
def test_preprocessors_return_pixels_whatever_set_output_says(cls):
    X, y = DATA.scene.labelled(LABELS)
    with config_context(transform_output="pandas"):
        model = build(cls).set_output(transform="pandas")
        for result in (model.fit_transform(X, y), model.transform(X)):
            assert isinstance(result, Pixels)
            assert_array_equal(result.coords, X.coords)
            assert len(model.get_feature_names_out()) == result.shape[1]


@pytest.mark.parametrize("cls", [c for c in ESTIMATORS if c not in SPATIAL])
def test_data_frames_keep_their_names(cls):
    frame = pd.DataFrame(np.asarray(DATA.scene.pixels())).add_prefix("band")
    model = build(cls, DATA.endmembers).fit(frame, LABELS.ravel())
    assert list(model.feature_names_in_) == list(frame)
    if hasattr(model, "transform"):
        result = model.set_output(transform="pandas").transform(frame[5:9])
        assert list(result) == list(model.get_feature_names_out())
        assert list(result.index) == [5, 6, 7, 8]
    if not {"endmembers", "library", "targets", "white"} & set(parameters(cls)):
        estimator_checks.check_dataframe_column_names_consistency(
            cls.__name__, build(cls)
        )


@every_estimator
def test_bad_parameters_are_named_at_fit(cls):
    X, y = DATA.scene.labelled(LABELS)
    for name in set(parameters(cls)) - {
        "random_state",
        "endmembers",
        "library",
        "estimator",
    }:
        for bad in ("nonsense", -1.5, np.nan):
            with pytest.raises((ValueError, TypeError), match=name):
                build(cls, DATA.endmembers, **{name: bad}).fit(X, y)


@every_estimator
def test_a_pickled_model_is_free_of_its_scene_and_serves_another(cls):
    tall = Scene(np.tile(CUBE, (30, 1, 1)), wavelengths=WAVELENGTHS)
    model = fit(cls, tall, labels=np.pad(LABELS, [(0, 29 * 18), (0, 0)]))
    frozen = pickle.dumps(model)
    assert len(frozen) < tall.cube.nbytes / 10
    if cls.__name__ == "NearestPixelClassifier":
        with pytest.raises(ValueError, match="another scene"):
            model.predict(DATA.scene.pixels())
        return
    other = DATA.scene.pixels()
    assert_array_equal(output(pickle.loads(frozen), other), output(model, other))
    if hasattr(model, "predict") or hasattr(model, "transform"):
        with pytest.raises(ValueError, match="wavelengths"):
            output(model, Scene(CUBE, wavelengths=WAVELENGTHS + 5).pixels())
        with pytest.raises(ValueError, match="features"):
            output(model, Scene(CUBE[..., 1:]).pixels())


@every_estimator
def test_results_ignore_the_batch_and_the_thread_count(cls):
    cube = np.random.default_rng(0).normal(np.tile(CUBE, (4, 4, 1)), 1e-3)
    labels = np.pad(LABELS, [(0, 54), (0, 63)])
    results = []
    for n_threads in (1, 2):
        pixels = Scene(cube, wavelengths=WAVELENGTHS).pixels()
        with threadpool_limits(n_threads):
            model = fit(cls, pixels.scene, labels=labels)
            results.append(output(model, pixels))
    assert_same(*results)
    for rows in ([4000], slice(None, None, -37)):
        assert_same(output(model, pixels[rows]), results[1][rows])


@pytest.mark.parametrize("cls", [c for c in ESTIMATORS if c not in PREPROCESSORS])
@pytest.mark.parametrize("unit", [1e-6, 1e4, 1e6])
def test_units_change_no_label_and_no_abundance(cls, unit):
    assert_same(run(cls, CUBE * unit, unit), run(cls, CUBE), 1e-5)


@pytest.mark.parametrize("cls", PREPROCESSORS)
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_units_at_most_scale_the_features(cls, unit):
    found, expected = run(cls, CUBE * unit, unit), run(cls, CUBE)
    assert_same(found / found.std(), expected / expected.std(), 1e-5)


@every_estimator
def test_storage_does_not_matter(cls):
    counts = np.round(CUBE.clip(0) * 30000)
    expected = run(cls, counts, 30000)
    frozen = np.asfortranarray(counts)
    frozen.flags.writeable = False
    for cube in (counts.astype("u2"), counts.astype(">i2"), frozen):
        assert_same(run(cls, cube, 30000), expected)


@every_estimator
def test_float32_stays_float32(cls):
    single, double = run(cls, CUBE.astype("f4")), run(cls, CUBE)
    assert single.dtype == (np.float32 if double.dtype == float else double.dtype)
    assert np.isclose(single, double, atol=2e-3 * np.abs(double).max()).mean() > 0.98


@every_estimator
def test_masked_values_are_never_read(cls):
    mask = np.random.default_rng(0).uniform(size=LABELS.shape) > 0.2
    first, second = (
        run(cls, np.where(mask[..., None], CUBE, junk), mask=mask)
        for junk in (np.nan, 1e9)
    )
    assert np.isfinite(first).all()
    assert_array_equal(first, second)


@every_estimator
def test_awkward_values_spread_no_nan(cls):
    cube = CUBE.copy()
    cube[..., 3] = 0.25
    cube[..., 7] -= cube[..., 7].mean()
    cube[0, 0], cube[5, 5], cube[0, 3] = 0, 0, cube[0, 6]
    found = run(cls, cube, nodata=np.nan)
    is_answered = np.isfinite(found).reshape(len(found), -1).all(axis=1)
    black = [0, 5 * 21 + 5] if cls.__name__ == "FractionUnmixer" else []
    assert np.flatnonzero(~is_answered).tolist() == black  # It has no cover to share.


@every_estimator
@pytest.mark.filterwarnings("ignore::RuntimeWarning:sklearn.decomposition")
@settings(max_examples=8)
@given(st.integers(1, 7), st.integers(1, 7), st.integers(1, 12), st.floats(0, 1))
@example(1, 7, 12, 1.0)
@example(7, 1, 12, 1.0)
@example(7, 7, 1, 1.0)
@example(7, 7, 12, 0.0)
def test_any_shape_and_mask_gives_a_result_or_a_reason(
    cls, n_rows, n_cols, n_bands, valid
):
    mask = np.random.default_rng(0).uniform(size=(n_rows, n_cols)) < valid
    mask[-1, -1] = True
    scene = Scene(CUBE[:n_rows, :n_cols, :n_bands], mask=mask)
    labels = np.arange(mask.size).reshape(mask.shape) % 2 + 1
    try:
        model = fit(cls, scene, labels=labels)
    except ValueError as error:
        reasons = ("class", "band", "pixel", "sample")
        if (
            any(reason in str(error) for reason in reasons)
            and min(mask.sum() // 3, n_bands) < 3
        ):
            return
        raise
    result = output(model, scene.pixels())
    assert len(result) == mask.sum()
    assert np.isfinite(result).all()
    if is_classifier(model):
        assert set(result) <= set(model.classes_)
