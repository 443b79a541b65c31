import numpy as np
import pytest
from scipy.optimize import nnls

from skhsi import datasets
from skhsi.metrics import spectral_angle


@pytest.fixture
def fetch(data_home):
    def local(name, **options):
        fetcher = getattr(datasets, f"fetch_{name}")
        return fetcher(data_home=data_home, download=False, **options)

    return local


def test_indian_pines_and_its_disjoint_split(fetch):
    data = fetch("indian_pines")
    assert data.scene.shape == (145, 145, 200)
    counts = dict(
        zip(data.class_names, np.bincount(data.labels.ravel())[1:], strict=True)
    )
    assert (counts["Oats"], counts["Soybean-mintill"]) == (20, 2455)
    np.testing.assert_array_equal(data.train_mask ^ data.test_mask, data.labels > 0)
    for mask in data.train_mask, data.test_mask:
        np.testing.assert_array_equal(np.unique(data.labels[mask]), data.classes)


def test_salinas_a_names_its_own_classes(fetch):
    data = fetch("salinas_a")
    assert data.scene.shape == (83, 86, 204)
    assert data.classes.tolist() == [1, 10, 11, 12, 13, 14]
    assert data.class_names[-1] == "Lettuce romaine 7 wk"


@pytest.mark.parametrize("name", ["samson", "jasper_ridge"])
def test_references_line_up_with_the_scene(fetch, name):
    data = fetch(name)
    peaked = data.endmembers / data.endmembers.max(axis=1, keepdims=True)
    for row, col in (3, 80), (60, 10), (90, 45):
        shares = nnls(peaked.T, data.scene.cube[row, col])[0]
        assert shares / shares.sum() == pytest.approx(
            data.abundances[row, col], abs=0.1
        )
    for position, material in enumerate(data.endmember_names):
        example = data.library.select(material).spectra.mean(axis=0)
        assert spectral_angle(example, data.endmembers).argmin() == position


def test_jasper_ridge_is_on_its_endmembers_scale_and_the_right_way_round(fetch):
    data = fetch("jasper_ridge")
    mixture = data.abundances @ data.endmembers
    assert data.scene.cube.mean() == pytest.approx(mixture.mean(), rel=0.15)
    water = data.abundances[..., data.endmember_names.index("water")] > 0.5
    assert water.any(axis=1).all()


def test_cuprite_minerals_absorb_where_they_should(fetch):
    data = fetch("cuprite")
    assert data.scene.shape == (50, 90, 188)
    assert 0.1 < data.scene.cube.mean() < 0.6
    window = np.abs(data.scene.wavelengths - 2200) < 100
    muscovite = data.library.select("Muscovite").spectra[0, window]
    deepest = data.scene.wavelengths[window][muscovite.argmin()]
    assert deepest == pytest.approx(2200, abs=6)


def test_the_cuprite_crop_has_its_al_oh_band_near_2205_nm(fetch):
    scene = fetch("cuprite").scene
    window = np.abs(scene.wavelengths - 2200) < 90
    deepest = scene.wavelengths[window][scene.cube[..., window].argmin(axis=2)]
    assert np.median(deepest) == pytest.approx(2205, abs=6)


def test_cuprite_references_are_on_the_bands_of_the_usgs_library(fetch):
    data, usgs = fetch("cuprite"), fetch("usgs_library").library
    channels = np.r_[2:103, 113:147, 167:220]
    on_crop = usgs.resample(data.scene)
    np.testing.assert_array_equal(on_crop.spectra, usgs.spectra[:, channels])
    names = usgs.match(data.library, remove_continuum=True).names[:, 0]
    assert [n[:6] for n in names] == [n[:6] for n in data.endmember_names]


@pytest.mark.parametrize("name", ["no_pure_pixels", "dc1"])
def test_published_simulations_are_their_truth_plus_noise(fetch, name):
    clean = fetch(name, snr=None)
    mixture = clean.abundances @ clean.endmembers
    np.testing.assert_allclose(clean.scene.cube, mixture, atol=1e-9)
    noise = fetch(name, snr=20, random_state=0).scene.cube - mixture
    assert np.sum(mixture**2) / np.sum(noise**2) == pytest.approx(100, rel=0.01)


def test_the_usgs_library_feeds_the_papers_simulation(fetch):
    assert fetch("usgs_library").library.spectra.shape == (498, 224)
    plants = fetch("dry_vegetation").library
    data = datasets.make_corner_scene(endmembers=plants, shape=(5, 5))
    assert data.scene.shape == (5, 5, 206)
    assert data.endmember_names[0].startswith("Cheatgrass")
    assert data.endmember_names[4].startswith("Tumbleweed")
