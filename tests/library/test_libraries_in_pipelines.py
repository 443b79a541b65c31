import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhsi.classification import SpectralAngleClassifier
from skhsi.datasets import make_mixed_scene
from skhsi.library import SpectralLibrary
from skhsi.preprocessing import DTRF, MNF, ContinuumRemoval, SceneTransformer
from skhsi.unmixing import LinearUnmixer

DATA = make_mixed_scene(3, shape=(20, 20), n_bands=30, max_abundance=1, random_state=0)
PIXELS, WAVELENGTHS = DATA.scene.pixels(), DATA.scene.wavelengths
LIBRARY = SpectralLibrary(DATA.endmembers, list("abc"), wavelengths=WAVELENGTHS)
DESCENDING = SpectralLibrary(DATA.endmembers[:, ::-1], wavelengths=WAVELENGTHS[::-1])


@pytest.mark.parametrize(
    "step", [DTRF([(3, 0.1)]), SceneTransformer(FunctionTransformer(np.abs))]
)
def test_steps_that_keep_the_bands_keep_their_wavelengths(step):
    found, expected = (
        make_pipeline(step, LinearUnmixer(known)).fit_transform(PIXELS)
        for known in (DESCENDING, DATA.endmembers)
    )
    assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("step", [MNF(), SceneTransformer(PCA())])
def test_features_are_never_paired_with_a_library(step):
    with pytest.raises(ValueError, match="features with no wavelengths"):
        make_pipeline(step, LinearUnmixer(LIBRARY)).fit(PIXELS)


def test_a_library_serves_as_rows():
    model = make_pipeline(ContinuumRemoval(), SpectralAngleClassifier())
    model.fit(LIBRARY, LIBRARY.names)
    assert model.predict(LIBRARY.select(["c", "a"])).tolist() == ["c", "a"]
    is_pure = DATA.abundances.max(axis=2).ravel() == 1
    expected = LIBRARY.names[DATA.abundances.argmax(axis=2).ravel()[is_pure]]
    assert np.mean(model.predict(PIXELS[is_pure]) == expected) > 0.9
    with pytest.raises(ValueError, match="other wavelengths"):
        model.predict(DESCENDING)


def test_a_library_of_rows_is_paired_by_wavelength():
    found = LinearUnmixer(LIBRARY).fit_transform(DESCENDING)
    assert_allclose(found, np.eye(3), atol=1e-9)


def test_large_libraries_are_scored_or_refused():
    spectra = np.random.default_rng(0).random((2001, 200))
    model = LinearUnmixer(spectra[:180]).fit(spectra[-5:])
    assert np.isfinite(model.score(spectra[-5:]))
    with pytest.raises(ValueError, match="at most 2,000"):
        LinearUnmixer(spectra).fit(spectra[:2])
