"""The default score: one scale for all unmixers, and always on the measured spectra."""

from functools import partial

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, KFold, ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhsi import Scene, datasets
from skhsi.metrics import endmember_sad
from skhsi.preprocessing import DTRF, MNF, SSPP, SceneTransformer
from skhsi.unmixing import MESMA, MVCNMF, NFINDR, VCA, LinearUnmixer, SparseUnmixer

FOLDS = KFold(3, shuffle=True, random_state=0)
SCALES = [[(1, 0.01)], [(3, 0.05)], [(10, 0.2)], [(200, 2)]]


@pytest.fixture(scope="module")
def data():
    return datasets.make_mixed_scene(4, shape=(50, 50), n_bands=80, random_state=0)


@pytest.fixture(scope="module")
def jasper(data_home):
    return datasets.fetch_jasper_ridge(data_home=data_home, download=False)


def pick_over_best(pipeline, grid, pixels, reference):
    """Return the SAD of the search's pick over the least SAD on the grid."""
    search = GridSearchCV(pipeline, grid, cv=FOLDS, refit=False).fit(pixels)
    errors = [
        endmember_sad(
            reference, clone(pipeline).set_params(**p).fit(pixels)[-1].endmembers_
        )
        for p in ParameterGrid(grid)
    ]
    assert max(errors) > 1.5 * min(errors), "Any pick would pass."
    return errors[search.best_index_] / min(errors)


def test_a_blur_is_not_rewarded(data):
    pipeline = make_pipeline(DTRF(), MVCNMF(4, random_state=0))
    grid, pixels = {"dtrf__scales": SCALES}, data.scene.pixels()
    assert pick_over_best(pipeline, grid, pixels, data.endmembers) <= 1.5


def test_the_search_over_rho_on_jasper_ridge(jasper):
    pipeline = make_pipeline(SSPP(), VCA(4, random_state=0))
    grid = {"sspp__rho1": [0.1, 0.5, 0.9], "sspp__rho2": [0.1, 0.6]}
    assert (
        pick_over_best(pipeline, grid, jasper.scene.pixels(), jasper.endmembers) <= 1.3
    )


@pytest.mark.parametrize("lam", [0.1, 1, 3, 10, 100])
def test_no_lam_collapses_the_simplex_on_jasper_ridge(jasper, lam):
    found = MVCNMF(4, lam, random_state=0).fit(jasper.scene.pixels()).endmembers_
    sides = np.linalg.svd(found - found.mean(axis=0), compute_uv=False)
    assert sides[2] > 0.02 * sides[0]


def test_the_defaults_converge_with_many_endmembers(jasper):
    model = MVCNMF(random_state=0).fit(jasper.scene.pixels()[::3])
    assert model.n_endmembers_ > 12
    assert model.n_iter_ < model.max_iter / 2


@pytest.mark.parametrize("factor", [1e-4, 1.3, 1e4])
@pytest.mark.parametrize("cls", [LinearUnmixer, SparseUnmixer])
def test_a_step_that_changes_the_units_changes_no_score(data, cls, factor):
    pixels = data.scene.pixels()
    step = SceneTransformer(FunctionTransformer(partial(np.multiply, factor)))
    scaled = make_pipeline(step, cls(factor * data.endmembers)).fit(pixels)
    plain = cls(data.endmembers).fit(pixels)
    assert scaled.score(pixels) == pytest.approx(plain.score(pixels))


def test_features_are_scored_by_the_spectra_that_they_stand_for(data):
    pixels = data.scene.pixels()

    chain = make_pipeline(SceneTransformer(PCA(6)), MVCNMF(4, random_state=0))
    features = chain.fit(pixels)[-1].endmembers_
    spectra = PCA(6).fit(np.asarray(pixels)).inverse_transform(features)
    expected = LinearUnmixer(spectra).fit(pixels).score(pixels)
    assert chain.score(pixels) == pytest.approx(expected)


def test_dropping_signal_is_not_rewarded(data):
    pipeline = make_pipeline(MNF(), NFINDR())
    pixels = data.scene.pixels()
    few, enough = (
        pipeline.set_params(mnf__n_components=n, nfindr__n_endmembers=n)
        .fit(pixels)
        .score(pixels)
        for n in (2, 4)
    )
    assert enough > few + 50


def test_all_unmixers_share_one_scale(data):
    pixels, right = data.scene.pixels(), data.endmembers
    wrong = right * np.linspace(0.8, 1.2, 80)
    makers = [
        LinearUnmixer,
        partial(LinearUnmixer, constraint="scaled"),
        partial(SparseUnmixer, lam=0),
        partial(MESMA, max_classes=4, min_gain=0, max_rmse=None, shade_range=None),
    ]
    good, bad = (
        [make(spectra).fit(pixels).score(pixels) for make in makers]
        for spectra in (right, wrong)
    )
    assert np.ptp(good) < 0.025 * np.mean(good)
    assert min(good) > max(bad) + 20


@pytest.mark.parametrize("n_pixels", [1, 2, 7, 30])
def test_a_few_pixels_of_features_have_a_finite_score(jasper, n_pixels):
    pixels = Scene(jasper.scene.cube[:30, :30]).pixels()
    for step in ("passthrough", MNF(6)):
        chain = make_pipeline(step, NFINDR(4)).fit(pixels)
        assert np.isfinite(chain.score(pixels[:n_pixels]))
