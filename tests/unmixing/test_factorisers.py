import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from skhsi.datasets import make_corner_scene, make_mixed_scene
from skhsi.metrics import endmember_sad
from skhsi.preprocessing import MNF
from skhsi.unmixing import GNMF, MVCNMF, NFINDR, VCA
from skhsi.unmixing._factorisers.graph_factorisation import (
    GraphFactorisation,
    NeighbourGraph,
)
from skhsi.unmixing._factorisers.minimum_volume import minimum_volume_simplex
from skhsi.utils.abundances import AbundanceSolver

both = pytest.mark.parametrize("cls", [MVCNMF, GNMF])


@pytest.fixture(scope="module")
def data():
    return make_mixed_scene(4, shape=(50, 50), n_bands=60, snr=35, random_state=0)


@both
def test_objective_falls_until_convergence(cls, data):
    model = cls(4, random_state=0).fit(data.scene.pixels())
    history = model.objective_history_
    assert 1 < model.n_iter_ == len(history) - 1 < model.max_iter
    assert (np.diff(history) <= 0).all()
    assert history[-1] < history[0]
    with pytest.warns(ConvergenceWarning, match="max_iter=2") as caught:
        stopped = cls(4, max_iter=2, random_state=0).fit(data.scene.pixels())
    assert stopped.n_iter_ == 2
    assert caught[0].filename == __file__


@both
def test_starts(cls, data):
    pixels = data.scene.pixels()
    assert_allclose(
        cls(init=data.endmembers).fit(pixels).init_endmembers_, data.endmembers
    )
    extracted = NFINDR(4).fit(pixels).endmembers_
    for model in (cls(4, init=NFINDR()), cls(init=NFINDR(4))):
        assert_allclose(model.fit(pixels).init_endmembers_, extracted)
    refined = MVCNMF(4, random_state=1)
    assert_allclose(
        cls(init=refined).fit(pixels).init_endmembers_, refined.fit(pixels).endmembers_
    )
    with pytest.raises(ValueError, match="init gives 4 endmembers, but n_endmembers=3"):
        cls(3, init=data.endmembers).fit(pixels)
    with pytest.raises(ValueError, match="transpose"):
        cls(init=data.endmembers.T).fit(pixels)


@pytest.mark.parametrize("snr", [35, 60, None])
def test_mvcnmf_reaches_beyond_the_pixels(snr):
    data = make_mixed_scene(4, shape=(50, 50), n_bands=60, snr=snr, random_state=0)
    model = MVCNMF(4, random_state=0).fit(data.scene.pixels())
    start = endmember_sad(data.endmembers, model.init_endmembers_)
    assert endmember_sad(data.endmembers, model.endmembers_) < start / 4


def test_minimum_volume_is_stationary_for_the_literal_objective():
    rng = np.random.default_rng(0)
    points = rng.normal(rng.dirichlet(np.ones(3), 400) @ np.eye(3, 2), 0.02)
    covariance = np.cov(points.T, bias=True)

    def objective(flat):
        vertices = flat.reshape(3, 2)
        misfit = points - AbundanceSolver(vertices)(points) @ vertices
        spread = np.cov(vertices.T, bias=True) + 0.01 * covariance
        volume = np.log(np.linalg.det(spread))
        barrier = np.trace(np.linalg.solve(spread, covariance))
        return (misfit**2).sum(axis=1).mean() / (2 * 4e-4) + 0.25 * (volume + barrier)

    found, _ = minimum_volume_simplex(points, points[:3], 4e-4, 0.5, tol=1e-12)
    assert np.abs(approx_fprime(found.ravel(), objective, 1e-7)).max() < 2e-3
    assert cdist(found, np.eye(3, 2)).min(axis=0).max() < 0.06


def test_no_lam_shrinks_the_simplex_past_the_spread_of_the_pixels(data):
    X = np.asarray(data.scene.pixels())
    endmembers = MVCNMF(4, 1e6, random_state=0).fit(X).endmembers_
    found, expected = (
        np.linalg.eigvalsh(np.cov(rows.T, bias=True))[-3:] for rows in (endmembers, X)
    )
    assert_allclose(found, expected, rtol=0.03)


def test_graph_factorisation_is_stationary_for_the_literal_objective():
    rng = np.random.default_rng(0)
    start = rng.uniform(size=(3, 6))
    X = rng.normal(rng.dirichlet(np.ones(3), 60) @ start, 0.05)
    squares = cdist(X, X, "sqeuclidean")
    near = squares.argsort(axis=1).argsort(axis=1) <= 4
    np.fill_diagonal(near, False)
    W = 0.1 * np.exp(-squares / squares[near].mean()) * (near | near.T)
    weights = 0.1 * NeighbourGraph(X, 4).connect()
    assert_allclose(weights.toarray(), W)

    E, A, history = GraphFactorisation(X, np.eye(6), weights, start, 5, True).solve(
        900, 1e-12
    )
    L = np.diag(W.sum(axis=1)) - W
    value = (
        ((X - A @ E) ** 2).sum() / 2
        + np.trace(A.T @ L @ A)
        + 2.5 * ((E - start) ** 2).sum()
    )
    assert history[-1] == pytest.approx(value)
    assert_allclose(np.minimum(E, A.T @ (A @ E - X) + 5 * (E - start)), 0, atol=1e-8)
    gradient = (A @ E - X) @ E.T + 2 * L @ A
    assert_allclose(
        np.minimum(A, gradient - gradient.min(axis=1)[:, None]), 0, atol=1e-8
    )


def test_gnmf_transform_agrees_with_its_fit_and_follows_lam(data):
    pixels = data.scene.pixels()
    model = GNMF(4, random_state=0).fit(pixels)
    restored = pickle.loads(pickle.dumps(model))
    assert_allclose(restored.transform(pixels[::7]), model.abundances_[::7], atol=1e-12)
    assert np.abs(model.abundances_ - model._node_abundances).mean() < 1e-3
    for lam, differs in [(0, False), (10, True)]:
        model = GNMF(4, lam, random_state=0).fit(pixels)
        plain = AbundanceSolver(model.endmembers_)(np.asarray(pixels))
        assert (np.abs(model.abundances_ - plain).max() > 1e-3) == differs


@both
def test_endmembers_are_nonnegative_unless_the_features_are_signed(cls):
    endmembers = np.eye(5, 20) + np.eye(5, 20, 7)
    pixels = make_corner_scene(
        endmembers=endmembers, shape=(30, 30), random_state=0
    ).scene.pixels()
    model = cls(5, random_state=0).fit(pixels)
    assert model.endmembers_.min() >= 0
    assert endmember_sad(endmembers, model.endmembers_) < 0.015
    features = MNF(8).fit_transform(pixels)
    expected = VCA(5, random_state=0).fit(features).endmembers_
    assert (
        endmember_sad(expected, cls(5, random_state=0).fit(features).endmembers_) < 0.1
    )
