import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import (
    GridSearchCV,
    cross_val_predict,
    cross_val_score,
    learning_curve,
    train_test_split,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline, make_union

from skhsi import Pixels, Scene
from skhsi.base import check_pixels, check_spectra, map_rows, reduce_rows, row_moments


@pytest.fixture
def pixels():
    random = np.random.default_rng(0)
    return Scene(random.random((10, 8, 3)), mask=random.random((10, 8)) > 0.1).pixels()


@pytest.mark.parametrize(
    "key", [np.s_[2:9:3], [5, 0, 5], np.s_[[1, -1], ...], np.s_[:4, :], ..., []]
)
def test_rows_keep_their_scene(pixels, key):
    chosen = pixels[key]
    assert isinstance(chosen, Pixels)
    assert chosen.scene is pixels.scene
    assert_array_equal(chosen, np.asarray(pixels)[key])
    assert_array_equal(chosen, pixels.scene.cube[tuple(chosen.coords.T)])


@pytest.mark.parametrize(
    "key",
    [
        *(3, -1, None, np.s_[3, 1], np.s_[3, :], np.s_[:, 1], np.s_[..., :2]),
        *(np.s_[[1, 2], [0, 2]], np.s_[[1, 2], :2], np.s_[:, None], np.s_[:, [0, 2]]),
        np.array([[0, 1], [2, 3]]),
    ],
)
def test_other_keys_give_what_an_array_would(pixels, key):
    assert not isinstance(pixels[key], Pixels)
    assert_array_equal(pixels[key], np.asarray(pixels)[key], strict=True)


def test_boolean_keys(pixels):
    table = np.asarray(pixels)
    assert_array_equal(pixels[table[:, 0] > 0.5], table[table[:, 0] > 0.5])
    assert_array_equal(pixels[pixels > 0.5], table[table > 0.5])


def test_arithmetic_gives_arrays_and_changes_nothing(pixels):
    table = np.array(pixels)
    assert type(2 * pixels - pixels) is np.ndarray
    assert_allclose(pixels @ np.ones(3), table.sum(axis=1))
    with pytest.raises(TypeError, match="cannot be changed"):
        pixels *= 2
    table[:] = 0
    assert np.all(pixels)


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (np.float32([1, 2]), {}, np.float32([[1, np.nan, 2]])),
        (np.uint8([1, 2]), {}, np.uint8([[1, 0, 2]])),
        (np.uint8([1, 2]), {"fill": -1}, np.int16([[1, -1, 2]])),
        (np.uint8([1, 2]), {"fill": -9999.0}, np.float64([[1, -9999, 2]])),
        (["a", "b"], {}, np.array([["a", "", "b"]])),
        (["a", "b"], {"fill": "none"}, np.array([["a", "none", "b"]])),
        ([[1, 2], [3, 4]], {}, np.array([[[1, 2], [0, 0], [3, 4]]])),
    ],
)
def test_to_image(values, options, expected):
    pixels = Scene(np.ones((1, 3, 1)), mask=[[1, 0, 1]]).pixels()
    assert_array_equal(pixels.to_image(values, **options), expected, strict=True)


def test_to_image_keeps_integers_exact_beside_nan():
    pixels = Scene(np.ones((1, 2, 1)), mask=[[1, 0]]).pixels()
    assert_array_equal(pixels.to_image([2**40 + 1], np.nan), [[2**40 + 1, np.nan]])
    with pytest.raises(ValueError, match="each of the 1 pixels"):
        pixels.to_image([1, 2])


def test_a_sample_is_seeded_and_in_order(pixels):
    index = pixels.sample(20).flat_index
    assert len(index) == 20
    assert (np.diff(index) > 0).all()
    assert_array_equal(pixels.sample(20).flat_index, index)
    assert not np.array_equal(pixels.sample(20, random_state=1).flat_index, index)
    assert len(pixels.sample(1000)) == len(pixels)


def test_guidance_follows_rows_and_pixelwise_steps(pixels):
    candidates = np.arange(len(pixels)) % 2 == 0
    assert pixels.guided(candidates).map(np.sqrt)[1:3].guidance.tolist() == [
        False,
        True,
    ]
    shifted = pixels.guided(pixels.scene.map_pixels(np.square))
    assert_allclose(shifted.map(np.sqrt)[1:3].guidance, pixels[1:3])
    assert_array_equal(shifted, pixels)


@pytest.mark.parametrize("block_size", [1, 7, 1000])
def test_blockwise_passes(pixels, block_size):
    table = np.asarray(pixels)
    for X in (pixels, table):
        assert_array_equal(map_rows(np.sqrt, X, block_size), np.sqrt(table))
        assert reduce_rows(len, X, block_size=block_size) == len(table)
        assert_allclose(row_moments(X).covariance, np.cov(table.T, bias=True))


class Position(TransformerMixin, BaseEstimator):
    """Works only if each row still knows its place."""

    def fit(self, X, y=None):
        check_pixels(self, X, reset=True)
        return self

    def transform(self, X):
        return check_pixels(self, X, reset=False).coords + 0.1 * X[:, :2]


def test_scikit_learns_tools_keep_the_scene(tmp_path):
    labels = np.repeat([1, 0, 0, 0, 2], 2)[:, None].repeat(12, axis=1)
    X, y = Scene(np.random.default_rng(0).random((10, 12, 3))).labelled(labels)
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    model = make_pipeline(Position(), GaussianNB())
    assert cross_val_score(model, X, y, error_score="raise").min() == 1
    assert_array_equal(cross_val_predict(model, X, y), y)
    assert learning_curve(model, X, y, train_sizes=[0.7, 1.0])[2].min() == 1
    for tool in (
        GridSearchCV(model, {"gaussiannb__var_smoothing": [1e-9, 1e-6]}),
        make_pipeline(Position(), GaussianNB(), memory=str(tmp_path)),
        make_pipeline(make_union(Position(), Position()), GaussianNB()),
        VotingClassifier([("a", model), ("b", model)]),
        CalibratedClassifierCV(model, cv=2),
    ):
        assert tool.fit(X, y).score(X_test, y_test) == 1


def test_a_spatial_step_names_the_fix(pixels):
    with pytest.raises(TypeError, match=r"Scene\(cube\)\.pixels\(\).*SceneTransformer"):
        Position().fit(np.asarray(pixels))
    for image in (pixels.scene, pixels.scene.cube):
        with pytest.raises(ValueError, match=r"not a whole image.*\.pixels\(\)"):
            Position().fit(image)
    with pytest.raises(ValueError, match=r"NaN.*Scene"):
        check_spectra(Position(), [[1, np.nan]], reset=True)


def test_a_splitter_refuses_a_bare_scene(pixels):
    with pytest.raises(TypeError, match=r"\.pixels\(\)"):
        train_test_split(pixels.scene)


def test_another_sensor_is_refused():
    def pixels(*wavelengths):
        return Scene(
            np.ones((1, 1, len(wavelengths))), wavelengths=wavelengths
        ).pixels()

    fitted = Position().fit(pixels(400, 500))
    fitted.transform(pixels(400.04, 500))
    with pytest.raises(ValueError, match="band 1 was at 500 nm, and is at 510"):
        fitted.transform(pixels(400, 510))
    with pytest.raises(ValueError, match="3 features"):
        fitted.transform(pixels(400, 500, 600))
