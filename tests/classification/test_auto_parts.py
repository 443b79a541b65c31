"""The mathematics inside AutoClassifier, each part against a literal form."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax

from skhsi.classification._auto import local
from skhsi.classification._auto.blend import fit_blend
from skhsi.classification._auto.labels import Labels
from skhsi.classification._auto.local import Opinion, fit_local
from skhsi.classification._auto.multiscale import guide_steps, joint_filter
from skhsi.utils.expansion import Centres, Expansion
from tests.preprocessing.test_dtrf import literal_filter

sides = st.sampled_from([1, 2, 7, 35])


def points_apart(codes, n_classes):
    rows = np.arange(len(codes))
    return Labels(codes, rows, rows % 5, np.ones(len(codes)), n_classes)


def noisy_problem(n_rows):
    """Only the last view bears on the labels, and a fifth of them are drawn anew."""
    random = np.random.default_rng(0)
    points = random.normal(scale=0.7, size=(3, n_rows, 2))
    codes = (points[2] > 0).sum(axis=1)
    codes = np.where(
        random.random(n_rows) < 0.2, random.integers(3, size=n_rows), codes
    )
    return points, points_apart(codes, 3)


def literal_kernel(points, centres, weights, gamma):
    return sum(
        weight / (1 + gamma * cdist(first, second, "sqeuclidean"))
        for first, second, weight in zip(points, centres, weights, strict=True)
    )


@given(sides, sides)
def test_the_joint_filter_follows_its_equations(n_rows, n_cols):
    random = np.random.default_rng(0)
    image, *guides = random.random((3, n_rows, n_cols, 5), np.float32)[..., :3]
    mask, scales = random.random((n_rows, n_cols)) > 0.2, [(3, 0.8), (90, 2)]
    steps = [guide_steps(guide, mask) for guide in guides]
    stack = joint_filter(image, steps, scales, n_copies=1)
    assert_array_equal(stack[:, :, 0], image)
    for layer, (guide, scale) in enumerate(zip(guides, scales, strict=True), start=1):
        expected = literal_filter(image[..., 2], guide, mask, *scale)
        assert_allclose(stack[mask, layer, 2], expected[mask], atol=1e-5)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-10), ("f4", 1e-4)])
def test_an_expansion_follows_its_formula_in_any_batch(dtype, tolerance):
    random = np.random.default_rng(0)
    points, centres = random.normal(size=(2, 300, 4)), random.normal(size=(2, 140, 4))
    weights, coefficients = np.array([0.3, 0.7]), random.normal(size=(140, 3))
    expected = literal_kernel(points, centres, weights, 0.4)
    expansion = Expansion(Centres.of(centres, weights, 0.4), coefficients)
    assert_allclose(expansion.centres.kernel(points), expected)
    scores, closest = expansion(points.astype(dtype))
    assert_allclose(scores, expected @ coefficients, atol=tolerance)
    assert_allclose(closest, expected.max(axis=1), atol=tolerance)
    assert_allclose(expansion(points[:, [200]].astype(dtype))[0], scores[[200]], 1e-6)


def test_weights_find_the_view_that_matters():
    weights = fit_local(*noisy_problem(300))[0].weights
    assert_allclose(weights.sum(), 1)
    assert weights[2] > 0.8


def test_held_out_opinions_equal_those_of_a_new_fit(monkeypatch):
    points, labels = noisy_problem(60)
    settled = local._learn_weights(points, labels)
    monkeypatch.setattr(local, "_learn_weights", lambda *_: settled)
    _, alone, together = fit_local(points, labels)
    for opinion, is_out in (alone, np.arange(60) == 7), (together, labels.folds == 2):
        refitted = fit_local(points[:, ~is_out], labels[~is_out])[0](points[:, is_out])
        assert_allclose(opinion.scores[is_out], refitted.scores, atol=1e-9)
        assert_allclose(opinion.distances[is_out], refitted.distances, atol=1e-9)


def test_rows_beyond_the_centres_still_count(monkeypatch):
    points, labels = noisy_problem(600)
    exact = fit_local(points, labels)[0](points).scores
    monkeypatch.setattr(local, "MAX_CENTRES", 150)
    model = fit_local(points, labels)[0]
    assert len(model.expansion.centres) == 150
    assert np.abs(model(points).scores - exact).mean() < 0.004


def test_the_blend_recovers_the_factors_that_drew_the_labels():
    random = np.random.default_rng(0)
    scores = random.normal(scale=0.3, size=(3, 6000, 3))
    opinion = Opinion(scores[0], random.exponential(0.1, 6000))
    radius = 0.005 + 0.1 * np.log(10)
    near = radius / (radius + opinion.distances[:, None])
    logits = (4 * near + 1) * scores[0] + (1 - near) * 5 * scores[1]
    codes = random.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    labels, testable = points_apart(codes, 3), np.ones(6000, bool)
    labels.weights[:] = 100  # So that the prior has no say.
    blend = fit_blend(opinion, opinion, scores[1:], labels, testable)
    assert_allclose(blend.factors, [4, 1, 5, 0], atol=0.7)


def test_a_sample_of_labels_has_the_small_classes_and_regions():
    regions = np.repeat(np.arange(4), [9900, 100, 100, 1])
    labels = Labels((regions - 1).clip(0), regions, regions, np.ones(len(regions)), 3)
    first = labels.spread_order(np.random.RandomState(0))[:330]
    assert_allclose(np.bincount(regions[first]), [273, 27, 30, 1], rtol=0.35)
