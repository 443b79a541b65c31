"""The first paper's chains as pipelines: their accuracy, and searches over them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from skhsi import datasets
from skhsi.metrics import endmember_sad, make_endmember_scorer
from skhsi.preprocessing import SPP, SSPP
from skhsi.unmixing import GNMF, MVCNMF, VCA

FOLDS = KFold(3, shuffle=True, random_state=0)


def chain_errors(data, seeds):
    """Yield the median SAD of each factoriser, alone and after SPP and SSPP."""
    pixels = data.scene.pixels()
    for rows in (pixels, SPP().fit_transform(pixels), SSPP().fit_transform(pixels)):
        for cls in (MVCNMF, GNMF):
            models = [
                cls(len(data.endmembers), random_state=s).fit(rows) for s in seeds
            ]
            yield np.median(
                [endmember_sad(data.endmembers, m.endmembers_) for m in models]
            )


@pytest.mark.parametrize(
    ("fetch", "limit"),
    [(datasets.fetch_samson, 0.10), (datasets.fetch_jasper_ridge, 0.20)],
)
def test_real_scenes(data_home, fetch, limit):
    assert (
        max(chain_errors(fetch(data_home=data_home, download=False), range(5))) <= limit
    )


@pytest.mark.parametrize(
    ("snr", "limit"), [(20, 0.06), (40, 0.012), (60, 0.008), (100, 0.008)]
)
def test_the_papers_simulation(data_home, snr, limit):
    library = datasets.fetch_dry_vegetation(data_home=data_home, download=False).library
    data = datasets.make_corner_scene(endmembers=library, snr=snr, random_state=0)
    assert max(chain_errors(data, [0])) <= limit


def test_no_pure_pixels(data_home):
    data = datasets.fetch_no_pure_pixels(
        snr=30, random_state=0, data_home=data_home, download=False
    )
    model = MVCNMF(6, random_state=0).fit(data.scene.pixels())
    assert endmember_sad(data.endmembers, model.endmembers_) <= 0.015


@pytest.mark.parametrize("snr", [20, 30, 40])
def test_the_default_score_picks_a_good_lam(snr):
    data = datasets.make_mixed_scene(4, shape=(70, 70), snr=snr, random_state=snr)
    pixels, grid = data.scene.pixels(), np.logspace(-2, 2, 5)
    search = GridSearchCV(MVCNMF(4, random_state=0), {"lam": grid}, cv=FOLDS).fit(
        pixels
    )
    models = [MVCNMF(4, lam, random_state=0).fit(pixels) for lam in grid]
    errors = [endmember_sad(data.endmembers, model.endmembers_) for model in models]
    assert errors[search.best_index_] <= 1.5 * min(errors) < errors[0]


@pytest.fixture(scope="module")
def noisy():
    return datasets.make_corner_scene(
        shape=(40, 40), n_bands=50, snr=25, random_state=0
    )


def test_search_over_rho_and_lam_in_processes(noisy):
    pipeline = make_pipeline(SSPP(), MVCNMF(5, random_state=0))
    grid = {"sspp__rho1": [0.3, 0.9], "sspp__rho2": [0.1, 0.6], "mvcnmf__lam": [0.1, 3]}
    serial, parallel = (
        GridSearchCV(pipeline, grid, cv=FOLDS, n_jobs=n_jobs)
        .fit(noisy.scene.pixels())
        .cv_results_["mean_test_score"]
        for n_jobs in (1, 2)
    )
    assert_allclose(parallel, serial)
    assert abs(serial[0] - serial[4]) > 0.01


def test_each_rho_moves_the_start_and_the_score_of_vca(noisy):
    pixels = noisy.scene.pixels()
    settings = [
        {"sspp__rho1": [a], "sspp__rho2": [b]}
        for a, b in [(0.7, 0.3), (0.3, 0.3), (0.7, 0.9)]
    ]
    scorer = make_endmember_scorer(noisy.endmembers)
    pipeline = make_pipeline(SSPP(), VCA(5, random_state=0))
    search = GridSearchCV(pipeline, settings, scoring=scorer, cv=FOLDS).fit(pixels)
    assert len(set(search.cv_results_["mean_test_score"].round(5))) == 3
    first, *others = (
        make_pipeline(
            SSPP(*s["sspp__rho1"], *s["sspp__rho2"]), MVCNMF(5, random_state=0)
        )
        .fit(pixels)[-1]
        .init_endmembers_
        for s in settings
    )
    assert all(endmember_sad(first, other) > 1e-3 for other in others)
