import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from skhsi import Scene
from skhsi.datasets import make_mixed_scene
from skhsi.metrics import endmember_sad
from skhsi.preprocessing import SingleScatteringAlbedo
from skhsi.unmixing import VCA


def reflect(w, incidence=30, emergence=0):
    gamma = np.sqrt(1 - w)
    lit, seen = np.cos(np.radians([incidence, emergence]))
    return w / ((1 + 2 * lit * gamma) * (1 + 2 * seen * gamma))


@pytest.mark.parametrize("angles", [(30, 0), (0, 0), (85, 45)])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-12), ("f4", 1e-5)])
def test_it_inverts_hapkes_model(angles, dtype, tolerance):
    albedo = np.r_[0, np.geomspace(1e-6, 1, 99)].reshape(4, 25)
    step = SingleScatteringAlbedo(*angles, white=100)
    X = 100 * reflect(albedo, *angles)
    assert_allclose(step.fit_transform(X.astype(dtype)), albedo, rtol=tolerance)
    assert_allclose(step.inverse_transform(albedo), X)


def test_noise_beyond_black_and_white_stays_finite():
    X = np.array([[-5, -1e-6, 1e-6, 0.5, 1.2]])
    step = SingleScatteringAlbedo()
    found = step.fit_transform(X)
    assert found[0, 1] == pytest.approx(-found[0, 2], rel=1e-4)
    assert_allclose(step.inverse_transform(found), X.clip(max=1))


def test_other_units_are_refused_at_fit_and_later():
    cube = np.random.default_rng(0).uniform(0.1, 0.6, (4, 4, 8))
    counts = Scene(cube * 10_000).pixels()
    with pytest.raises(ValueError, match="white=10_000"):
        SingleScatteringAlbedo().fit(counts)
    with pytest.raises(ValueError, match="units"):
        SingleScatteringAlbedo().fit(Scene(cube).pixels()).transform(counts)


def test_a_blind_unmixer_recovers_a_powder():
    data = make_mixed_scene(
        3, shape=(30, 30), snr=None, max_abundance=1, random_state=0
    )
    pixels = Scene(reflect(data.scene.cube)).pixels()
    chain = make_pipeline(SingleScatteringAlbedo(), VCA(3, random_state=0))
    found = chain.fit_transform(pixels)
    pure = chain[0].inverse_transform(chain[1].endmembers_)
    assert endmember_sad(reflect(data.endmembers), pure) < 1e-3
    assert_allclose(np.sort(found), np.sort(data.abundances.reshape(-1, 3)), atol=1e-3)
