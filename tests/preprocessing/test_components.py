import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.preprocessing import minmax_scale

from skhsi import Scene
from skhsi.datasets import make_mixed_scene
from skhsi.preprocessing import MNF, SPCA, PCAFusion


@pytest.fixture(scope="module")
def pixels():
    random = np.random.default_rng(0)
    cube = 100 + random.normal(size=(21, 19, 13)) @ random.normal(size=(13, 13))
    return Scene(cube, mask=random.random((21, 19)) > 0.1).pixels()


@pytest.mark.parametrize("group_size", [1, 4, 13, 50])
def test_spca_is_one_scaled_pca_for_each_group(pixels, group_size):
    table = np.array(pixels)
    groups = np.split(table, range(group_size, 13, group_size), axis=1)
    expected = minmax_scale(np.hstack([PCA(1).fit_transform(g) for g in groups]))
    assert_allclose(SPCA(group_size).fit_transform(pixels), expected, atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_spca_gives_zero_for_a_constant_group(pixels, dtype):
    table = np.array(pixels, dtype)
    table[:, :5] = 0.1
    scores = SPCA(5).fit_transform(table)
    assert not scores[:, 0].any()
    assert_allclose(np.ptp(scores[:, 1:], axis=0), 1, rtol=1e-5)


@pytest.mark.parametrize("whiten", [False, 0.75, True])
def test_fusion_is_pca_divided_by_a_power_of_the_deviation(pixels, whiten):
    scores = PCA(6).fit_transform(np.array(pixels))
    fused = PCAFusion(6, whiten=whiten).fit_transform(pixels)
    assert_allclose(fused, scores / scores.std(axis=0) ** whiten, atol=1e-7)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("cls", [PCAFusion, MNF])
def test_components_are_capped_at_the_rank(cls, dtype):
    scene = make_mixed_scene(
        4, shape=(20, 20), snr=None, dtype=dtype, random_state=0
    ).scene
    assert cls(50).fit(scene.pixels()).n_components_ == 3


@pytest.mark.parametrize("step", [SPCA(), PCAFusion(4), MNF(4, noise="spectral")])
def test_steps_learn_from_the_scene_unless_told_otherwise(pixels, step):
    def features(X, fit_on):
        return np.array(step.set_params(fit_on=fit_on).fit(X).transform(pixels))

    some = pixels[::7]
    assert_allclose(features(some, "scene"), features(np.array(pixels), "scene"))
    assert_allclose(features(some, "rows"), features(np.array(some), "scene"))
    assert not np.allclose(features(some, "scene"), features(some, "rows"), atol=0.01)


def test_mnf_solves_the_generalised_eigenproblem():
    row = np.random.default_rng(0).normal(size=(500, 6)).cumsum(axis=0) % 7
    steps = np.diff(row, axis=0)
    noise = steps.T @ steps / (2 * len(steps))
    ratios, axes = scipy.linalg.eigh(np.cov(row.T, bias=True), noise)
    for cube in row[None], row[:, None]:
        mnf = MNF().fit(Scene(cube).pixels())
        assert_allclose(mnf.snr_, ratios[::-1] - 1)
        assert_allclose(np.abs(mnf.components_), np.abs(axes.T[::-1]), atol=1e-9)


@pytest.mark.parametrize("noise", ["spatial", "spectral"])
def test_mnf_removes_uneven_noise_that_pca_keeps(noise):
    clean = make_mixed_scene(3, shape=(50, 50), n_bands=30, snr=None, random_state=0)
    deviations = np.where(np.arange(30) % 10, 0.002, 0.5)
    errors = deviations * np.random.default_rng(0).normal(size=clean.scene.shape)
    noisy, truth = Scene(clean.scene.cube + errors).pixels(), clean.scene.pixels()

    def error(step):
        return np.std(step.inverse_transform(step.fit_transform(noisy)) - truth)

    assert error(MNF(2, noise=noise)) < 0.1 * error(PCA(2))


def test_mnf_inverts_exactly_with_every_component(pixels):
    mnf = MNF().fit(pixels)
    assert_allclose(mnf.inverse_transform(mnf.transform(pixels)), pixels)
    with pytest.raises(ValueError, match="2 components"):
        mnf.inverse_transform(np.ones((3, 2)))


def test_mnf_says_which_noise_it_can_measure(pixels):
    chessboard = np.indices((21, 19)).sum(axis=0) % 2 == 0
    apart = Scene(pixels.scene.cube, mask=chessboard).pixels()
    inputs = pixels, apart, np.array(pixels)
    assert [MNF().fit(X).noise_ for X in inputs] == ["spatial", "spectral", "spectral"]
    with pytest.raises(ValueError, match="adjacent"):
        MNF(noise="spatial").fit(apart)
    with pytest.raises(ValueError, match=r"Scene\(cube\)"):
        MNF(noise="spatial").fit(np.array(pixels))


def test_identical_rows_have_no_axis_to_whiten():
    fusion = PCAFusion().fit(np.tile(np.linspace(0.2, 0.8, 20), (200, 1)))
    assert not fusion.transform(np.zeros((1, 20))).any()
