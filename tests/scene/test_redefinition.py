"""The cache is never stale, whatever a notebook redefines."""

import sys
from functools import lru_cache, partial
from types import ModuleType

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from skhsi import Scene
from skhsi.classification import EPFClassifier
from skhsi.datasets import make_field_scene
from skhsi.preprocessing import DTRF, SceneTransformer
from skhsi.scene._identity import content_name
from tests.estimators import ESTIMATORS, build

CELL = """
from sklearn.base import BaseEstimator, TransformerMixin
GAIN = 1
def f(values, mask=None):
    return {factor} * GAIN * values
class Step(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.gain_ = {factor} * GAIN
        return self
    def transform(self, X):
        return self.gain_ * X
"""


def smoothed(step, scene):
    model = make_pipeline(SceneTransformer(step), DTRF([(3, 0.3)]))
    return model.fit_transform(scene.pixels())


USES = {
    "function": lambda nb, scene: smoothed(FunctionTransformer(nb.f), scene),
    "class": lambda nb, scene: smoothed(nb.Step(), scene),
    "map_image": lambda nb, scene: scene.map_image(nb.f, reach=0).cube,
    "partial": lambda nb, scene: scene.map_image(partial(nb.f), reach=0).cube,
    "cached": lambda nb, scene: scene.map_pixels(nb.f).cached(Scene.load).cube,
    "crop": lambda nb, s: smoothed(FunctionTransformer(), s.map_pixels(nb.f).crop()),
}


@pytest.fixture
def notebook(monkeypatch):
    module = ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", module)
    exec(CELL.format(factor=1), vars(module))
    return module


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_a_redefinition_gives_the_new_result(notebook, use):
    scene = Scene(np.random.default_rng(0).random((9, 8, 3)))
    first = np.array(use(notebook, scene))
    exec(CELL.format(factor=2), vars(notebook))
    assert_allclose(use(notebook, scene), 2 * first)
    notebook.GAIN = 3
    assert_allclose(use(notebook, scene), 6 * first)


def test_smoothed_votes_follow_a_global(notebook):
    data = make_field_scene(shape=(30, 30), n_bands=12, random_state=0)
    X, y = data.scene.labelled(data.labels)
    epf = EPFClassifier(make_pipeline(FunctionTransformer(notebook.f), SVC())).fit(X, y)
    assert len(set(epf.predict(X))) > 1
    notebook.GAIN = 0
    assert len(set(epf.predict(X))) == 1


def test_no_wrapper_hides_a_users_code(notebook):
    wrapped = [lru_cache(notebook.f), np.vectorize(notebook.f), notebook.Step().fit]
    wrapped += [np.frompyfunc(notebook.f, 1, 1), np.array([notebook.f]), {1: lambda: 0}]
    assert [content_name(each) for each in wrapped] == [None] * 6


@pytest.mark.parametrize(
    "cls", [c for c in ESTIMATORS if "preprocessing" in c.__module__]
)
def test_our_own_steps_are_shared_between_fits(cls, fixed_code):
    data = make_field_scene(shape=(20, 20), n_bands=12, random_state=0)
    X, y = data.scene.labelled(data.labels)
    first, second = (build(cls).fit_transform(X[k::2], y[k::2]).scene for k in (0, 1))
    assert first.memo.name == second.memo.name


@pytest.mark.parametrize(
    "function",
    [
        lambda cube, mask: cube[1:],
        lambda cube, mask: cube.transpose(1, 0, 2),
        lambda cube, mask: cube[..., :2],
        lambda cube, mask: np.pad(cube, [(1, 1), (1, 1), (0, 0)]),
    ],
)
def test_a_filter_must_keep_the_shape(function):
    scene = Scene(np.random.default_rng(0).random((9, 8, 3)))
    with pytest.raises(ValueError, match=r"returned shape .* \(9, 8, 3\) was expected"):
        np.asarray(scene.map_image(function, reach=1).pixels())
