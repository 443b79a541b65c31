"""Fill that nobody declared stays out of every fit."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skhsi import Scene
from skhsi.classification import AutoClassifier, EPFClassifier, SPCADTRFClassifier
from skhsi.datasets import make_field_scene, make_mixed_scene
from skhsi.preprocessing import MNF, NMFRMSE, SPCA, PCAFusion, SceneTransformer
from skhsi.unmixing import NFINDR

FIELDS = make_field_scene(shape=(40, 40), n_bands=30, snr=25, random_state=0)
BORDER = np.indices((40, 40))[1] < 5


def with_fill(cube, fill, bands=slice(None)):
    cube = cube.copy()
    cube[:, :5, bands] = fill
    return cube


@pytest.mark.parametrize("fill", [-9999, 65535])
@pytest.mark.parametrize(("n_bands", "first_filled"), [(4, 0), (30, 20)])
def test_a_marker_is_never_an_endmember(fill, n_bands, first_filled):
    data = make_mixed_scene(3, shape=(40, 40), n_bands=n_bands, random_state=0)
    cube = with_fill(10_000 * data.scene.cube, fill, slice(first_filled, None))
    with pytest.warns(UserWarning, match="200 pixels .* nodata="):
        found = NFINDR(3).fit(Scene(cube).pixels())
    declared = NFINDR(3).fit(Scene(cube, nodata=fill).pixels())
    assert_allclose(found.endmembers_, declared.endmembers_)


def test_dead_bands_and_a_bright_object_are_not_fill():
    cube = FIELDS.scene.cube.copy()
    cube[7, 7] *= 20
    cube[..., :4] = -9999
    assert 7 * 40 + 7 in NFINDR(4).fit(Scene(cube).pixels()).indices_


@pytest.mark.parametrize("cls", [SPCA, PCAFusion, MNF, NMFRMSE, SceneTransformer])
def test_label_free_steps_learn_as_if_it_were_masked(cls):
    cube = with_fill(FIELDS.scene.cube, -9999)
    with pytest.warns(UserWarning, match="200 pixels"):
        found = cls().fit_transform(Scene(cube).pixels(~BORDER))
    expected = cls().fit_transform(Scene(cube, mask=~BORDER).pixels())
    assert_allclose(found, expected, atol=1e-8)


@pytest.mark.filterwarnings("ignore:200 pixels")
@pytest.mark.parametrize(
    ("cls", "fill"),
    [
        *product([AutoClassifier, EPFClassifier], [0, -9999, 1e9]),
        *product([SPCADTRFClassifier], [-9999, 1e9]),
    ],
)
def test_an_unlabelled_border_spoils_no_classifier(cls, fill):
    cube, labels = with_fill(FIELDS.scene.cube, fill), FIELDS.labels * ~BORDER
    found, expected = (
        cls().fit(X[::17], y[::17]).predict(X)
        for X, y in (Scene(cube, mask=m).labelled(labels) for m in (None, ~BORDER))
    )
    assert np.mean(found == expected) > 0.98


@pytest.mark.parametrize("huge", [-3.4028235e38, 9.96921e36, -1.23e34])
def test_huge_values_are_masked(huge):
    cube = with_fill(FIELDS.scene.cube.astype("f4"), huge, 3)
    assert np.array_equal(Scene(cube).mask, ~BORDER)


@pytest.mark.parametrize("background", [0, 0.3])
def test_a_plain_background_is_learned_from(background):
    cube = np.full((20, 20, 20), background, float)
    cube[:, 10:] = np.random.default_rng(0).normal(0.6, 0.02, (20, 10, 20))
    features = np.asarray(SPCA().fit_transform(Scene(cube).pixels()))
    assert_allclose([features.min(), features.max()], [0, 1], atol=1e-9)


@pytest.mark.parametrize("cls", [AutoClassifier, SPCADTRFClassifier])
def test_a_black_border_costs_a_classifier_little(cls):
    cube, labels = with_fill(FIELDS.scene.cube, 0), FIELDS.labels * ~BORDER
    found, expected = (
        cls().fit(X[::17], y[::17]).score(X, y)
        for X, y in (Scene(cube, mask=m).labelled(labels) for m in (None, ~BORDER))
    )
    assert found > expected - 0.03
