"""Several images as one data set."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from skhsi import Pixels, Scene
from skhsi.base import UnitsError
from skhsi.classification import BTC
from skhsi.datasets import make_field_scene
from skhsi.io import read_scene
from skhsi.model_selection import SpatialBlockKFold
from skhsi.preprocessing import DTRF, MNF, SPCA, SPP, SSPP, ImageFilter, PCAFusion
from skhsi.scene import _cache, _tiling
from tests.estimators import ESTIMATORS, build

DATA = make_field_scene(3, shape=(50, 40), n_bands=12, snr=20, random_state=0)
WINDOWS = [np.s_[:20, :17], np.s_[22:31, :], np.s_[20:, 15:36]]


def images():
    pairs = [Scene(DATA.scene.cube[w]).labelled(DATA.labels[w]) for w in WINDOWS]
    parts, labels = zip(*pairs, strict=True)
    return parts, Pixels.concatenate(parts), np.concatenate(labels)


def test_each_row_keeps_its_values_and_its_image():
    parts, X, y = images()
    X = pickle.loads(pickle.dumps(X))
    assert_array_equal(X, np.vstack(parts))
    assert_array_equal(X.coords, np.vstack([part.coords for part in parts]))
    assert_array_equal(X.image_index, np.repeat([0, 1, 2], list(map(len, parts))))
    second = X.image_index == 1
    assert_array_equal(X[second].to_image(y[second]), DATA.labels[WINDOWS[1]])
    with pytest.raises(ValueError, match="come from 3 images"):
        X.to_image(y)


def test_parts_of_one_image_and_sets_of_several():
    parts, X, _ = images()
    again = Pixels.concatenate([parts[0][:2], parts[1][:1], parts[0][5:6]])
    assert again.image_index.tolist() == [0, 0, 1, 0]
    nested = Pixels.concatenate([X[[0, -1]], parts[1][:1]])
    assert nested.image_index.tolist() == [0, 2, 3]
    assert_array_equal(nested, [parts[0][0], parts[2][-1], parts[1][0]])


@pytest.mark.parametrize("is_tiled", [False, True])
@pytest.mark.parametrize("cls", ESTIMATORS)
def test_a_rows_result_is_that_of_its_image_alone(cls, is_tiled, monkeypatch):
    if is_tiled:
        for name, value in (
            ("MAX_IMAGE_BYTES", 0),
            ("FILTER_TILE_BYTES", 0),
            ("MIN_SIDE", 8),
        ):
            monkeypatch.setattr(_tiling, name, value)
    parts, X, y = images()
    model = build(cls, np.asarray(X[[0, 400, -1]]), n_endmembers=3).fit(X[::9], y[::9])
    names = [
        n for n in ("decision_function", "transform", "predict") if hasattr(model, n)
    ]
    if cls.__name__ == "NearestPixelClassifier":
        assert model.score(X, y) > 0.8
    elif names:
        method = getattr(model, names[0])
        alone = np.concatenate([method(part) for part in parts])
        assert_allclose(method(X), alone, atol=1e-5 * np.nanmax(np.abs(alone)))


def test_a_function_that_ignores_the_mask_sees_one_image_at_a_time():
    parts, X, _ = images()
    step = ImageFilter(lambda image, mask: image - image.mean(axis=(0, 1)), reach=99)
    expected = [clone(step).fit_transform(part) for part in parts]
    assert_allclose(step.fit_transform(X), np.vstack(expected))


def test_label_free_steps_learn_from_every_image():
    parts, X, _ = images()
    everything = np.vstack([part.scene.pixels() for part in parts])
    for step in SPCA(), PCAFusion(), MNF(), SPP():
        assert_allclose(step.fit(X[:5]).mean_, everything.mean(axis=0))


@pytest.mark.parametrize("step", [SPP(), SSPP()])
def test_guidance_is_kept(step):
    parts = [step.fit_transform(part) for part in images()[0]]
    expected = np.concatenate([part.guidance for part in parts])
    assert_array_equal(Pixels.concatenate(parts).guidance, expected)


def test_searches_by_image_and_by_block():
    _, X, y = images()
    X, y = X[::5], y[::5]
    model = make_pipeline(SPCA(2), DTRF([(3, 0.3)]), PCAFusion(), BTC())
    search = GridSearchCV(
        model, {"spca__group_size": [2, 3]}, cv=GroupKFold(3), n_jobs=2
    )
    assert search.fit(X, y, groups=X.image_index).best_score_ > 0.8
    n_trained = 0
    for train, test in SpatialBlockKFold(3, block_size=100, buffer=9).split(X):
        assert len(set(X.image_index[test])) == 1
        n_trained += len(train)
    assert n_trained == 2 * len(X)


def test_bands_and_units_must_agree():
    cube = DATA.scene.cube
    holed = Scene(np.where(np.arange(12) == 3, np.nan, cube)).pixels()
    with pytest.warns(UserWarning, match="Only 11 of up to 12 bands"):
        X = Pixels.concatenate([Scene(cube).pixels(), holed])
    assert_array_equal(X[:2000], holed)
    shifted = Scene(cube, wavelengths=DATA.scene.wavelengths + 5)
    with pytest.raises(ValueError, match="Scene 1 has other bands"):
        Pixels.concatenate([DATA.scene.pixels(), shifted.pixels()])


@pytest.mark.parametrize("factor", [100, 1e4])
def test_images_in_other_units_are_not_joined(factor):
    cube = DATA.scene.cube
    tiles = [
        Scene(part, transform=(1, 0, left, 0, -1, 0))
        for part, left in ((cube[:, ::2], 0), (factor * cube[:, 1::2], 100))
    ]
    for join in Scene.mosaic, lambda s: Pixels.concatenate([t.pixels() for t in s]):
        with pytest.raises(UnitsError, match="Image 1 reaches"):
            join(tiles)


def test_a_white_panel_and_a_black_sample_are_joined():
    white = np.random.default_rng(0).normal(1, 0.01, (12, 12, 20))
    X = Pixels.concatenate([Scene(white).pixels(), Scene(white[::-1] / 100).pixels()])
    assert len(X) == 288


def test_many_images_on_disk_are_not_loaded_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(_cache, "MAX_BYTES", 2**22)
    cube = np.random.default_rng(0).random((24, 24, 200))
    for number in range(60):
        np.save(tmp_path / f"{number}.npy", cube + number / 60)
    model = make_pipeline(SPCA(), DTRF([(3, 0.3)]), PCAFusion(5), BTC(3))
    model.fit(Scene(cube).pixels(), np.arange(576) % 2)  # Loads the kernels.
    tracemalloc.start()
    X = Pixels.concatenate(read_scene(path).pixels() for path in tmp_path.iterdir())
    model.fit(X[::50], X.image_index[::50] % 2).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * cube.nbytes / 3
