"""RX, the matched filter, ACE and CEM, against Spectral Python and their formulas."""

import numpy as np
import pytest
import spectral
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skhsi import Scene
from skhsi.datasets import make_mixed_scene
from skhsi.detection import ACE, CEM, RX, MatchedFilter
from skhsi.scene import _tiling
from skhsi.testing import check_rules

DATA = make_mixed_scene(4, shape=(23, 70), n_bands=60, snr=35, random_state=0)
CUBE, TARGETS = np.array(DATA.scene.cube), DATA.endmembers[:2]
X = CUBE.reshape(-1, 60)
spectral.settings.show_progress = False


def test_rx_is_spectral_pythons():
    assert_allclose(RX().fit_transform(X)[:, 0], spectral.rx(CUBE).ravel(), rtol=1e-8)


@pytest.mark.parametrize(
    ("cls", "peer"), [(MatchedFilter, spectral.matched_filter), (ACE, spectral.ace)]
)
def test_each_targets_column_is_spectral_pythons(cls, peer):
    expected = np.column_stack([peer(CUBE, target).ravel() for target in TARGETS])
    assert_allclose(cls(TARGETS).fit_transform(X), expected, atol=1e-8)


def test_cem_passes_its_target_with_the_least_energy():
    model = CEM(TARGETS).fit(X)
    assert_allclose(np.diag(model.transform(TARGETS)), 1)
    gradients = model.transform(X).T @ X
    assert_allclose(gradients / gradients[:, :1], TARGETS / TARGETS[:, :1], rtol=1e-6)


@pytest.mark.parametrize(("window", "sides"), [((1, 5), (1, 5)), (15, (5, 15))])
def test_local_rx_is_spectral_pythons_up_to_the_border(window, sides):
    cube = CUBE[..., ::8]
    found = RX(window).fit_transform(Scene(cube).pixels())
    assert_allclose(found[:, 0], spectral.rx(cube, window=sides).ravel(), rtol=1e-5)


@pytest.mark.parametrize("n_bands", [6, 60])
def test_what_a_ring_lacks_is_made_up_with_the_scenes_covariance(n_bands):
    cube, mask = CUBE[..., :n_bands], np.random.default_rng(0).random((23, 70)) < 0.7
    mask[10, 64] = True
    pixels = Scene(cube, mask=mask).pixels()
    found = pixels.to_image(RX((3, 7)).fit_transform(pixels))[10, 64, 0]
    ring = np.zeros_like(mask)
    ring[7:14, 61:68], ring[9:12, 63:66] = True, False
    near, wanted = cube[ring & mask], 40 if n_bands < 40 else 2 * n_bands
    scatter = (len(near) - 1) * np.cov(near.T)
    scatter += (wanted - len(near)) * np.cov(cube[mask].T)
    offset = cube[10, 64] - near.mean(axis=0)
    assert_allclose(found, (wanted - 1) * offset @ np.linalg.solve(scatter, offset))


def test_local_rx_in_tiles(monkeypatch):
    model = RX((3, 9)).fit(Scene(CUBE[..., :9]).pixels())
    whole = model.transform(Scene(CUBE[..., :9]).pixels())
    for name, value in ("MAX_IMAGE_BYTES", 0), ("MIN_SIDE", 2):
        monkeypatch.setattr(_tiling, name, value)
    assert_allclose(model.transform(Scene(CUBE[..., :9]).pixels()), whole, rtol=1e-8)


def test_local_rx_on_flat_ground_and_in_a_small_image():
    cube = CUBE[..., :5].copy()
    cube[:, 20:60] = cube[0, 0]
    cube[11, 40] += 0.01
    scores = RX((1, 7)).fit_transform(Scene(cube, nodata=np.nan).pixels())
    assert np.isfinite(scores).all()
    assert scores.reshape(23, 70)[:, 25:55].argmax() == 11 * 30 + 15
    assert np.isfinite(RX((5, 21)).fit_transform(Scene(CUBE[:3, :8]).pixels())).all()


def test_local_rx_keeps_the_rules():
    check_rules(RX((3, 9)))


@pytest.mark.parametrize("window", [4, 1, (3, 3), (2, 9), (3.0, 9.0), (3, 999), [9]])
def test_bad_windows(window):
    with pytest.raises(ValueError, match="two odd sides"):
        RX(window).fit(DATA.scene.pixels())


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("cls", [RX, MatchedFilter, ACE, CEM])
def test_constant_and_repeated_bands_change_nothing(cls, dtype):
    def widened(rows, constant):
        extra = (
            np.full((len(rows), 1), constant),
            rows[:, :1],
            rows[:, 1:3] @ [[1], [2]],
        )
        return np.hstack([*extra, rows]).astype(dtype)

    plain, wide = (
        (RX(), RX()) if cls is RX else (cls(TARGETS), cls(widened(TARGETS, 0.9)))
    )
    expected = plain.fit_transform(X)
    found = wide.fit_transform(widened(X, 0.1))
    assert_allclose(found, expected, atol=1e-3 * expected.max())


@pytest.mark.parametrize("cls", [RX, MatchedFilter, ACE, CEM])
def test_a_background_of_fewer_pixels_than_bands_still_finds_a_target(cls):
    target = X.mean(axis=0) * (1 + 0.5 * np.sin(np.arange(60)))
    model = clone(RX() if cls is RX else cls(target)).fit(X[::50])
    assert model.transform(np.vstack([X, 0.7 * X[3] + 0.3 * target])).argmax() == len(X)


def test_a_masked_pixel_is_no_part_of_the_background():
    mask = np.arange(23 * 70).reshape(23, 70) % 5 > 0
    pixels = Scene(np.where(mask[..., None], CUBE, 9), mask=mask).pixels()
    expected = spectral.rx(CUBE, spectral.calc_stats(CUBE, mask))[mask]
    assert_allclose(RX().fit_transform(pixels)[:, 0], expected, rtol=1e-8)


def test_ace_is_0_at_the_mean_and_1_at_the_target():
    model = ACE(TARGETS[0]).fit(X)
    assert_array_equal(model.transform([model.mean_, TARGETS[0]]).round(9), [[0], [1]])


def test_nothing_to_tell_apart_is_refused():
    with pytest.raises(ValueError, match="pixels that differ"):
        RX().fit(np.ones((50, 4)))
    with pytest.raises(ValueError, match="RX and AutoDetector look for anomalies"):
        ACE(None).fit(X)
    with pytest.raises(ValueError, match="Row 1 of targets does not differ"):
        CEM([TARGETS[0], np.zeros(60)]).fit(X)
