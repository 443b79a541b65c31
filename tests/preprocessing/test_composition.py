"""ImageFilter and SceneUnion."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import uniform_filter
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skhsi import Scene
from skhsi.classification import BTC
from skhsi.datasets import make_field_scene
from skhsi.io import apply_to_file, read_labels
from skhsi.preprocessing import DTRF, SPCA, ImageFilter, SceneUnion
from skhsi.scene import _tiling

DATA = make_field_scene(3, shape=(30, 34), n_bands=8, snr=5, random_state=0)
X, Y = DATA.scene.labelled(DATA.labels)


def blur(image, mask, size=3):
    return uniform_filter(image, (size, size, 1))


def test_a_lambda_is_tuned_in_other_processes():
    step = ImageFilter(
        lambda image, mask, size: uniform_filter(image, (size, size, 1)), reach=2
    )
    grid = {"imagefilter__kw_args": [{"size": 1}, {"size": 5}]}
    serial, parallel = (
        GridSearchCV(make_pipeline(step, BTC()), grid, cv=2, n_jobs=n).fit(
            X[::3], Y[::3]
        )
        for n in (1, 2)
    )
    assert parallel.best_params_ == {"imagefilter__kw_args": {"size": 5}}
    assert_allclose(*(s.cv_results_["mean_test_score"] for s in (serial, parallel)))


def test_outputs_may_be_the_bands_or_one_new_image():
    same = ImageFilter(blur, reach=1).fit_transform(X).scene
    assert_array_equal(same.wavelengths, DATA.scene.wavelengths)
    flat = ImageFilter(lambda image, mask: image.sum(axis=2), reach=0).fit_transform(X)
    assert_allclose(flat, np.sum(X, axis=1, keepdims=True))


@pytest.mark.parametrize(
    ("func", "cause"),
    [(lambda i, m: i[1:], "keep the rows"), (lambda i, m: i * np.nan, "NaN")],
)
def test_a_bad_result_is_refused_in_fit(func, cause):
    with pytest.raises(ValueError, match=cause):
        ImageFilter(func, reach=1).fit(X)


def test_a_users_filter_runs_once_for_a_whole_map(tmp_path, monkeypatch):
    monkeypatch.setattr(_tiling, "MIN_SIDE", 4)
    shapes = []
    step = ImageFilter(lambda image, mask: shapes.append(mask.shape) or image, reach=1)
    model = make_pipeline(step, DTRF([(2, 0.3)]), BTC()).fit(X[::3], Y[::3])
    shapes.clear()
    path = apply_to_file(model, DATA.scene, tmp_path / "map.tif", progress=False)
    assert shapes == [(30, 34)]
    assert_array_equal(read_labels(path).ravel(), model.predict(DATA.scene.pixels()))


@pytest.mark.parametrize("is_tiled", [False, True])
def test_a_union_is_its_steps_side_by_side_and_can_be_filtered(is_tiled, monkeypatch):
    steps = [
        SPCA(4),
        ImageFilter(blur, reach=1),
        make_pipeline(SPCA(2), ImageFilter(blur, reach=1)),
    ]
    pixels = DATA.scene.pixels()
    expected = np.hstack([pixels, *(step.fit_transform(pixels) for step in steps)])
    if is_tiled:
        for name, value in (
            ("MAX_IMAGE_BYTES", 0),
            ("FILTER_TILE_BYTES", 0),
            ("MIN_SIDE", 8),
        ):
            monkeypatch.setattr(_tiling, name, value)
    union = SceneUnion(
        [("raw", "passthrough"), ("no", "drop"), *zip("abc", steps, strict=True)]
    )
    joined = union.fit_transform(Scene(DATA.scene.cube).pixels())
    assert_allclose(joined, expected)
    smoothed = ImageFilter(blur, reach=1).fit_transform(joined)
    assert_allclose(smoothed.scene.cube, blur(expected.reshape(30, 34, -1), None))


def test_a_unions_steps_are_parameters():
    union = SceneUnion([("a", SPCA(4)), ("b", SPCA(2))])
    union.set_params(a__group_size=8, b="drop")
    assert union.fit(X).get_feature_names_out().tolist() == ["a__0"]
    with pytest.raises(ValueError, match="n_jobs"):
        union.set_params(n_jobs=2)
    with pytest.raises(TypeError, match=r"'pca' dropped the scene.*SceneTransformer"):
        SceneUnion([("pca", PCA(2))]).fit(X)
