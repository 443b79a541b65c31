from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from skhsi import Scene
from skhsi.datasets import make_corner_scene
from skhsi.metrics import endmember_sad
from skhsi.unmixing import ATGP, GNMF, MVCNMF, NFINDR, PPI, VCA
from skhsi.unmixing._extractors import searches

EXTRACTORS = [VCA, NFINDR, ATGP, PPI]


def corner_scene(snr, **options):
    return make_corner_scene(
        shape=(31, 31), n_bands=60, snr=snr, random_state=0, **options
    )


@pytest.mark.parametrize("cls", EXTRACTORS)
def test_finds_the_pure_pixels_of_a_clean_scene(cls):
    data = corner_scene(None)
    model = cls(5, random_state=0).fit(data.scene.pixels())
    assert sorted(model.indices_) == [0, 30, 480, 930, 960]
    assert endmember_sad(data.endmembers, model.endmembers_) < 1e-7
    assert_allclose(
        model.inverse_transform(model.abundances_), data.scene.pixels(), atol=1e-7
    )


def test_vca_denoises_its_picks():
    data = corner_scene(20)
    pixels = data.scene.pixels()
    model = VCA(5, random_state=0).fit(pixels)
    raw = endmember_sad(data.endmembers, pixels[model.indices_])
    assert endmember_sad(data.endmembers, model.endmembers_) < raw / 2


def test_no_single_swap_enlarges_the_nfindr_simplex():
    X = np.random.default_rng(0).normal(size=(80, 3)) @ np.eye(3, 6) + 5
    picks = NFINDR(4).fit(X).indices_

    def volume(rows):
        return abs(np.linalg.det(X[rows[1:], :3] - X[rows[0], :3]))

    for slot, row in product(range(4), range(80)):
        assert (
            volume(np.where(np.arange(4) == slot, row, picks)) <= volume(picks) + 1e-9
        )


def test_nfindr_warns_if_its_swaps_run_out(monkeypatch):
    monkeypatch.setattr(searches, "MAX_SWEEPS", 0)
    with pytest.warns(ConvergenceWarning, match="N-FINDR"):
        NFINDR(5).fit(corner_scene(30).scene.pixels())


def test_atgp_is_successive_orthogonal_projection():
    X = np.random.default_rng(0).uniform(size=(200, 9))
    picks = [np.linalg.norm(X, axis=1).argmax()]
    while len(picks) < 6:
        remainder = X - X @ np.linalg.pinv(X[picks]) @ X[picks]
        picks.append(np.linalg.norm(remainder, axis=1).argmax())
    assert ATGP(6).fit(X).indices_.tolist() == picks


def test_ppi_counts_only_the_corners_of_a_clean_scene():
    model = PPI(5, n_skewers=200, random_state=0).fit(corner_scene(None).scene.pixels())
    assert model.counts_.shape == (961,)
    assert model.counts_[model.indices_].sum() == model.counts_.sum() == 400


def bordered(data, fill):
    cube = np.empty((37, 37, 60))
    cube[:] = fill
    cube[3:-3, 3:-3] = data.scene.cube
    return Scene(cube).pixels()


@pytest.mark.parametrize("cls", [*EXTRACTORS, MVCNMF, GNMF])
def test_undeclared_fill_is_never_an_endmember(cls):
    data = corner_scene(40)
    expected = cls(5, random_state=0).fit(data.scene.pixels()).endmembers_
    for fill in (0, -9999, np.linspace(2, 3, 60)):
        with pytest.warns(UserWarning, match="408 pixels .* nodata="):
            model = cls(5, random_state=0).fit(bordered(data, fill))
        assert_allclose(model.endmembers_, expected, atol=1e-6)
        assert np.isfinite(model.abundances_).all()


def test_pure_regions_of_a_clean_scene_are_not_taken_for_fill():
    data = corner_scene(None)
    model = VCA(5, random_state=0).fit(bordered(data, data.endmembers[0]))
    assert endmember_sad(data.endmembers, model.endmembers_) < 1e-7


@pytest.mark.parametrize("cls", [*EXTRACTORS, MVCNMF, GNMF])
def test_more_endmembers_than_the_rank_stay_feasible(cls):
    abundances = cls(9, random_state=0).fit_transform(corner_scene(None).scene.pixels())
    assert abundances.min() >= 0
    assert_allclose(abundances.sum(axis=1), 1)
    with pytest.raises(ValueError, match="n_endmembers=61 is too many"):
        cls(61).fit(corner_scene(None).scene.pixels())
