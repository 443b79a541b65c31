import numpy as np
from scipy.optimize import nnls

from skhsi.cli._recording import RecordingUnmixer
from skhsi.datasets import make_mixed_scene
from skhsi.library import SpectralLibrary
from skhsi.unmixing import VCA, LinearUnmixer


def test_free_brightness_leaves_the_residual_of_nonnegative_least_squares():
    data = make_mixed_scene(3, shape=(5, 6), n_bands=25, random_state=0)
    X = data.scene.pixels() * np.linspace(0, 2, 30)[:, None]
    model = LinearUnmixer(data.endmembers, "scaled").fit(X)
    expected = [nnls(data.endmembers.T, x)[1] / 5 for x in X]
    abundances, errors = model.transform(X), model.residuals(X)
    np.testing.assert_allclose(errors, expected, atol=1e-9)
    np.testing.assert_allclose(abundances, model.abundances_, atol=1e-9)


def test_bands_that_a_library_lacks_do_not_count():
    library = SpectralLibrary([[1, 0, 0, 0, np.nan], [0, 1, 0, 0, np.nan]])
    X = [[0.5, 0.5, 0.3, 0.4, 1.0]]
    errors = LinearUnmixer(library).fit(X).residuals(X)
    np.testing.assert_allclose(errors, 0.25)


def test_blocks_add_up_to_a_thinned_copy_of_the_chosen_maps():
    data = make_mixed_scene(3, shape=(4, 1300), n_bands=9, snr=None, random_state=0)
    pixels = data.scene.pixels()
    model = LinearUnmixer(data.endmembers).fit(pixels)
    recorder = RecordingUnmixer(model, data.scene, np.array([0, 2]))
    recorder.predict(pixels[:2000])
    assert np.isnan(recorder.residual).sum() == 3200
    recorder.predict(pixels[1900:])
    means = data.abundances.mean(axis=(0, 1))
    np.testing.assert_allclose(recorder.mean_abundances, means, atol=1e-6)
    assert recorder.residual.max() < 1e-6
    np.testing.assert_allclose(
        recorder.preview, data.abundances[::3, ::3, ::2], atol=1e-6
    )


def test_fit_endmembers_gives_the_model_of_fit_with_no_abundances():
    pixels = make_mixed_scene(3, shape=(20, 20), random_state=0).scene.pixels()
    model = VCA(3, random_state=0).fit(pixels)
    expected = model.abundances_
    assert not hasattr(model.fit_endmembers(pixels), "abundances_")
    np.testing.assert_array_equal(model.transform(pixels), expected)
