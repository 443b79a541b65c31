import numpy as np
from scipy.optimize import nnls

from skhsi.datasets import make_mixed_scene
from skhsi.library import SpectralLibrary
from skhsi.unmixing import LinearUnmixer
from skhsi.unmixing._residual import pixel_residuals


def test_free_brightness_leaves_the_residual_of_nonnegative_least_squares():
    data = make_mixed_scene(3, shape=(5, 6), n_bands=25, random_state=0)
    X = data.scene.pixels() * np.linspace(0, 2, 30)[:, None]
    model = LinearUnmixer(data.endmembers, "scaled").fit(X)
    expected = [nnls(data.endmembers.T, x)[1] / 5 for x in X]
    np.testing.assert_allclose(pixel_residuals(model, X), expected, atol=1e-9)


def test_bands_that_a_library_lacks_do_not_count():
    library = SpectralLibrary([[1, 0, 0, 0, np.nan], [0, 1, 0, 0, np.nan]])
    X = [[0.5, 0.5, 0.3, 0.4, 1.0]]
    np.testing.assert_allclose(pixel_residuals(LinearUnmixer(library).fit(X), X), 0.25)
