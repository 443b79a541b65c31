import numpy as np
import pytest
from sklearn.decomposition import NMF, non_negative_factorization
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from skhsi.datasets import fetch_indian_pines, make_field_scene
from skhsi.model_selection import PerClassShuffleSplit
from skhsi.preprocessing import NMFRMSE
from skhsi.preprocessing._multiplicative_nmf import encode, fit_basis, rank_by_noise

DATA = make_field_scene(4, shape=(24, 24), n_bands=30, random_state=0)
X, Y = DATA.scene.labelled(DATA.labels)


def test_the_updates_equal_scikit_learns():
    rows = np.abs(np.asarray(X))
    start = fit_basis(rows, 6, 0)
    options = {"init": "custom", "solver": "mu", "max_iter": 20, "tol": 0}
    weights = encode(rows, start, 0)
    basis = non_negative_factorization(rows, weights, start, 6, **options)[1]
    expected = basis / np.linalg.norm(basis, axis=1, keepdims=True)
    np.testing.assert_allclose(fit_basis(rows, 6, 20), expected, rtol=1e-7)
    np.testing.assert_allclose(fit_basis(rows, 6, 20, np.float32), expected, rtol=1e-4)


def test_encoding_converges_to_the_true_weights():
    rng = np.random.default_rng(0)
    weights, basis = 0.2 + rng.random((20, 3)), rng.random((3, 30))
    np.testing.assert_allclose(encode(weights @ basis, basis, 2000), weights, 1e-6)


def test_ranking_passes_over_noise_and_repeats():
    mixing = np.array([[0.1, 0, 0], [0, 9, 0], [0, 9, 0], [0, 0, 3]])
    noise = np.array([[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]])
    order, ratios = rank_by_noise(mixing @ mixing.T, noise)
    assert order.tolist() == [1, 3, 0, 2]
    np.testing.assert_allclose(ratios, [0.1, 9, 0, 3])


def test_features_are_the_kept_weights_at_unit_variance():
    step = NMFRMSE(20, keep=0.25).fit(X[:5])
    features = np.asarray(step.transform(DATA.scene.pixels()))
    assert features.shape[1] == 5
    assert features.min() >= 0
    np.testing.assert_allclose(features.std(axis=0), 1)


def test_the_literal_form_keeps_the_largest_errors():
    one_hot = Y[:, None] == np.unique(Y)
    by_label, by_abundance = (
        NMFRMSE(10, keep=0.3, criterion="reference").fit(X, y)
        for y in (Y.astype(str), one_hot.astype(float))
    )
    images = encode(np.asarray(X), by_label.components_, 50)
    differences = (images / images.max(axis=0))[:, :, None] - one_hot[:, None]
    errors = np.sqrt(np.mean(differences**2, axis=0)).min(axis=1)
    for step in (by_label, by_abundance):
        np.testing.assert_allclose(step.scores_, errors)
        assert step.kept_.tolist() == np.argsort(-errors)[:3].tolist()
    with pytest.raises(ValueError, match="requires y"):
        NMFRMSE(criterion="reference").fit(X)


def test_small_negatives_pass_and_centred_data_are_refused():
    rows = np.array(X)
    rows[:, 0] = -0.01
    assert np.isfinite(NMFRMSE().fit_transform(rows)).all()
    with pytest.raises(ValueError, match="Negative values"):
        NMFRMSE().fit(scale(rows))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_it_beats_plain_nmf_of_as_many_features_on_indian_pines(data_home):
    data = fetch_indian_pines(data_home=data_home, download=False)
    pixels, y = data.scene.labelled(data.labels)

    def accuracy(step):
        cv = PerClassShuffleSplit(2, random_state=0)
        features = scale(step.fit_transform(pixels))
        return cross_val_score(SVC(C=100), features, y, cv=cv).mean()

    chosen, unchosen = (
        np.array([accuracy(NMFRMSE(**given, random_state=seed)) for seed in range(3)])
        for given in ({}, {"n_components": 10, "keep": 1})
    )
    assert chosen.min() > accuracy(NMF(10, random_state=0)) + 0.15
    # The seed draws the sample and the start, which are worth up to four points.
    assert (chosen > unchosen - 0.005).all()
    assert chosen.mean() > unchosen.mean() + 0.01
