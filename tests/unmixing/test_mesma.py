from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi.datasets import fetch_jasper_ridge
from skhsi.unmixing import MESMA

PUBLISHED = {"max_rmse": 0.025, "min_gain": 0.007}


def literal(x, library, classes, shade, max_classes):
    """Fit every model in turn, with the published limits."""
    choice, simpler = ((), [], np.nan), np.inf
    for size in range(1, max_classes + 1):
        best = ((), [], np.inf)
        for model in map(list, combinations(range(len(library)), size)):
            if len(set(classes[model])) < size:
                continue
            f = np.linalg.lstsq((library[model] - shade).T, x - shade, rcond=None)[0]
            rmse = np.sqrt(np.mean((f @ (library[model] - shade) + shade - x) ** 2))
            fits = f.min() >= -0.05 and f.max() <= 1.05 and 0 <= 1 - f.sum() <= 0.8
            if fits and rmse <= min(0.025, best[2]):
                best = (model, f, rmse)
        if best[0] and simpler - best[2] >= 0.007 and not best[2] >= choice[2]:
            choice = best
        simpler = best[2]
    return choice


@pytest.mark.parametrize(("max_classes", "shade"), [(1, 0), (2, 0), (3, 0.03)])
def test_equals_a_search_model_by_model(max_classes, shade):
    rng = np.random.default_rng(0)
    library, classes = rng.random((7, 12)), np.array([2, 0, 1, 0, 2, 1, 0])
    X = (
        rng.dirichlet(np.full(7, 0.08), 140)
        @ library
        * rng.uniform(0.15, 1.1, (140, 1))
    )
    X += rng.normal(0, 0.005, X.shape)
    mesma = MESMA(
        library, classes, max_classes=max_classes, shade=np.full(12, shade), **PUBLISHED
    )
    result = mesma.fit(X).unmix(X)
    assert set((result.models >= 0).sum(axis=1)) == set(range(max_classes + 1))
    assert_array_equal(mesma.transform(X), result.fractions)
    for x, fractions, models, rmse in zip(X, *result, strict=True):
        model, shares, error = literal(x, library, classes, shade, max_classes)
        assert sorted(models[models >= 0]) == list(model)
        assert_allclose(fractions[classes[list(model)]], shares, atol=1e-10)
        assert (
            fractions.sum() == pytest.approx(1) if model else np.isnan(fractions).all()
        )
        assert_allclose(rmse, error, atol=1e-10)


def test_a_library_spectrum_models_itself_among_repeats():
    library = np.random.default_rng(0).random((4, 9)).astype(np.float32)
    mesma = MESMA(np.vstack([library, library[0], np.zeros(9)])).fit(library)
    assert_allclose(mesma.abundances_, np.eye(4, 7), atol=1e-6)


def test_limits_can_be_lifted():
    X = [[3, 0.5, 0.4]]
    assert np.isnan(MESMA(np.eye(3)[:2]).fit_transform(X)).all()
    free = MESMA(np.eye(3)[:2], fraction_range=None, shade_range=None, max_rmse=None)
    assert_allclose(free.fit_transform(X), [[3, 0.5, -2.5]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_classes": 3}, "models for each pixel"),
        ({"classes": [1, 2]}, "300 spectra"),
        ({"shade_range": (1, 0)}, "shade_range"),
        ({"max_rmse": -1}, "max_rmse"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        MESMA(np.ones((300, 4)), **options).fit(np.ones((2, 4)))


@pytest.mark.filterwarnings("ignore")
def test_jasper_ridge_models_equal_the_mesma_package(data_home):
    peer = pytest.importorskip("mesma.core.mesma")
    data = fetch_jasper_ridge(data_home=data_home, download=False)
    classes = data.library.classes
    library = data.library[
        np.concatenate([np.flatnonzero(classes == c)[:10] for c in np.unique(classes)])
    ]
    X = np.asarray(data.scene.pixels())[::13].clip(max=1)
    table = peer.MesmaModels()
    table.setup(library.classes)
    theirs = peer.MesmaCore().execute(
        X.T[:, :, None].copy(),
        library.spectra.T.copy(),
        table.return_look_up_table(),
        table.em_per_class,
        log=lambda *_, **__: None,
    )[0][:, :, 0]
    ours = MESMA(library, **PUBLISHED).fit(X).models_
    assert (ours >= 0).any(axis=1).mean() > 0.7
    assert (ours == theirs.T).all(axis=1).mean() >= 0.99
