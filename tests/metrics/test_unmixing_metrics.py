from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold, cross_val_score

from skhsi import metrics
from skhsi.datasets import make_corner_scene
from skhsi.library import SpectralLibrary
from skhsi.unmixing import MESMA, NFINDR, LinearUnmixer


def test_angles():
    a, b = np.random.default_rng(0).normal(size=(2, 6, 9))
    cosines = (
        (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    )
    assert_allclose(metrics.spectral_angle(a, b), np.arccos(cosines))
    assert not metrics.spectral_angle(a, a).any()
    bright = np.full(300, 30000, np.int16)
    assert metrics.spectral_angle(bright, bright) == 0
    assert metrics.spectral_angle(np.zeros(9), a[0]) == pytest.approx(np.pi / 2)
    with pytest.raises(ValueError, match="transpose"):
        metrics.endmember_sad(a, b.T)


def test_matching_is_the_best_of_all_pairings():
    reference, estimated = np.split(np.random.default_rng(0).uniform(size=(9, 5)), [4])
    totals = {
        order: metrics.spectral_angle(reference, estimated[list(order)]).mean()
        for order in permutations(range(5), 4)
    }
    assert tuple(metrics.match_endmembers(reference, estimated)) == min(
        totals, key=totals.get
    )
    assert metrics.endmember_sad(reference, estimated) == pytest.approx(
        min(totals.values())
    )


def test_a_missed_material_counts_against_the_estimate():
    assert metrics.endmember_sad(np.eye(3), np.eye(3)[:2]) == pytest.approx(np.pi / 6)


def test_errors_skip_masked_pixels():
    reference = np.array([[[1.0, 0.0], [np.nan, np.nan], [0.0, 1.0]]])
    estimated = np.array([[[1.0, 0.0], [0.5, 0.5], [1.0, 0.0]]])
    assert metrics.abundance_rmse(reference, estimated) == pytest.approx(np.sqrt(0.5))
    assert metrics.reconstruction_rmse(reference, estimated) == pytest.approx(0.5)


def test_scorers_prefer_the_right_model():
    data = make_corner_scene(shape=(20, 20), n_bands=30, snr=60, random_state=0)
    pixels, table = data.scene.pixels(), data.abundances.reshape(400, 5)
    folds = KFold(4, shuffle=True, random_state=0)

    def score(count, scoring, X=pixels, y=None):
        return cross_val_score(NFINDR(count), X, y, scoring=scoring, cv=folds).mean()

    by_map = metrics.make_abundance_scorer(data.abundances)
    by_spectra = metrics.make_endmember_scorer(data.endmembers)
    for scoring in (by_map, by_spectra, metrics.reconstruction_scorer):
        assert 3 * score(5, scoring) > score(3, scoring)
    by_y = score(5, metrics.make_abundance_scorer(), np.asarray(pixels), table)
    assert by_y == pytest.approx(score(5, by_map))


def test_scorers_count_a_pixel_with_no_answer_as_unexplained():
    X, truth = np.array([[0.5, 0, 0], [0, 0, 0.3]]), np.array([[1, 0, 0], [0, 1, 0]])
    mesma = MESMA([[0.5, 0, 0], [0, 0.5, 0]]).fit(X)
    restored = mesma.inverse_transform(mesma.transform(X))
    assert_allclose(restored, [X[0], [np.nan] * 3], atol=1e-12)
    score = metrics.make_abundance_scorer()(mesma, X, truth)
    assert score == pytest.approx(-np.sqrt(1 / 6))
    assert metrics.reconstruction_scorer(mesma, X) == pytest.approx(-0.15 / np.sqrt(3))


def test_scorers_leave_out_the_bands_that_a_library_lacks():
    spectra = np.array([[0.5, 0.1, 0.1, 0.2], [0.1, 0.5, 0.3, 0.9]])
    X = np.array([[0.4, 0.2], [0.1, 0.6]]) @ spectra
    library = SpectralLibrary(spectra * [1, 1, 1, np.nan])
    model = LinearUnmixer(library, "scaled").fit(X)
    assert metrics.reconstruction_scorer(model, X) == pytest.approx(0, abs=1e-12)
    assert metrics.make_endmember_scorer(spectra)(model, X) == 0
