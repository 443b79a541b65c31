import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.classification import SpectralAngleClassifier
from skhsi.library import SpectralLibrary


@pytest.mark.parametrize("n_classes", [1, 3, 20])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_equals_spectral(n_classes, dtype):
    rng = np.random.default_rng(0)
    members, X = (rng.random((n, 30)).astype(dtype) for n in (n_classes, 101))
    spectral_angles = pytest.importorskip("spectral").spectral_angles
    expected = spectral_angles(X[None].astype(float), members.astype(float))[0]
    sam = SpectralAngleClassifier().fit(members, np.arange(n_classes))
    assert_allclose(sam.angles(X), expected, rtol=1e4 * np.finfo(dtype).eps)
    assert_array_equal(sam.predict(X), expected.argmin(axis=1))
    assert sam.angles(members).diagonal().max() < 1e-14


def test_mean_and_nearest_references():
    X, y = [[1, 0], [0, 1], [1, 0.3]], ["a", "a", "b"]
    assert SpectralAngleClassifier().fit(X, y).predict([[1, 0]]) == ["b"]
    assert SpectralAngleClassifier(reference="nearest").fit(X, y).predict([[1, 0]]) == [
        "a"
    ]


@pytest.mark.parametrize(
    ("labels", "given", "rejected"),
    [([1, 2], None, 0), ([0, 1], None, -1), (["a", "b"], None, ""), ([1, 2], 9, 9)],
)
def test_rejection(labels, given, rejected):
    sam = SpectralAngleClassifier(0.1, rejected_label=given).fit(np.eye(2), labels)
    predicted = sam.predict([[1, 0.09], [1, 0.11], [0, 0]])
    assert predicted.tolist() == [labels[0], rejected, rejected]


def test_degrees_are_refused():
    with pytest.raises(ValueError, match="radians"):
        SpectralAngleClassifier(10).fit(np.eye(2), [1, 2])


def test_a_library_is_resampled_to_each_scene():
    fine = np.arange(400.0, 900)
    library = SpectralLibrary([fine, 1300 - fine], ["up", "down"], wavelengths=fine)
    sam = SpectralAngleClassifier(1e-3).fit(library)
    bands = np.array([1200, 800, 700, 600, 500])
    scene = Scene([[bands, 1300 - bands]], wavelengths=bands, fwhm=[10] * 5)
    assert sam.predict(scene.pixels()).tolist() == ["up", "down"]
    with pytest.raises(ValueError, match="5 features"):
        sam.predict([bands])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("n_classes", [2, 20])
def test_a_late_bad_value_is_refused(value, n_classes):
    X = np.ones((9000, 20))
    X[-1, -1] = value
    sam = SpectralAngleClassifier().fit(np.eye(n_classes, 20), range(n_classes))
    with pytest.raises(ValueError, match="Scene"):
        sam.predict(X)
