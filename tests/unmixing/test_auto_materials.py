"""How AutoUnmixer counts materials that vary, and the parts that do it."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from skhsi import Pixels, Scene, datasets
from skhsi.io import read_scene
from skhsi.metrics import endmember_sad, match_endmembers
from skhsi.unmixing import NFINDR, AutoUnmixer, HySime
from skhsi.unmixing._auto import constants
from skhsi.unmixing._auto.cells import Cells
from skhsi.unmixing._auto.outliers import mahalanobis
from skhsi.unmixing._auto.selection import Selection
from skhsi.utils.arrays import unit_rows
from skhsi.utils.moments import Moments


def varying_scene():
    """Return three materials that vary along twenty fading axes, and four spectra."""
    spectra = datasets.make_mixed_scene(4, shape=(9, 9), random_state=1).endmembers
    amounts = datasets.make_mixed_scene(
        3, shape=(70, 70), max_abundance=1, random_state=0
    ).abundances
    rng = np.random.default_rng(0)
    modes = rng.standard_normal((20, 100)) * 0.012 / np.arange(1, 21)[:, None]
    gains = np.exp(rng.standard_normal((70, 70, 20)) @ modes)
    shading = np.exp(0.1 * rng.standard_normal((70, 70, 1)))
    return datasets.add_noise(shading * gains * (amounts @ spectra[:3]), 55, 0), spectra


def fit(cube, count=None):
    return AutoUnmixer(count, random_state=0).fit(Scene(cube).pixels())


def test_variation_is_not_counted():
    cube, spectra = varying_scene()
    unmixer = fit(cube)
    assert HySime().fit(Scene(cube).pixels()).n_endmembers_ > 10
    assert unmixer.materials_vary_
    assert unmixer.n_endmembers_ == 3
    assert endmember_sad(spectra[:3], unmixer.endmembers_) < 0.02


def test_a_small_patch_is_counted_but_does_not_crowd_out_the_rest():
    cube, spectra = varying_scene()
    cube[30:33, 40:43] = spectra[3]
    unmixer = fit(cube)
    assert unmixer.n_endmembers_ == 4
    assert endmember_sad(spectra, unmixer.endmembers_) < 0.02
    assert endmember_sad(spectra[:3], fit(cube, 3).endmembers_) < 0.015


def test_scattered_pixels_are_no_patch():
    cube, spectra = varying_scene()
    cube[5::20, 5::20] = spectra[3]
    assert fit(cube).n_endmembers_ == 3


def test_a_spoiled_band_has_no_say():
    clean, _ = varying_scene()
    cube = clean.copy()
    cube[..., 60] += np.random.default_rng(0).exponential(cube.mean(), cube.shape[:2])
    sound, spoiled = fit(clean), fit(cube)
    assert sound.spoiled_bands_.tolist() == []
    assert spoiled.spoiled_bands_.tolist() == [60]
    assert np.abs(spoiled.abundances_ - sound.abundances_).mean() < 0.002
    assert_allclose(
        spoiled.transform(Scene(clean).pixels()), spoiled.abundances_, 0, 1e-9
    )


def test_a_resampled_image_has_the_same_materials():
    cube = varying_scene()[0][::2, ::2]
    once, repeated = fit(cube), fit(cube.repeat(3, axis=0).repeat(3, axis=1))
    assert repeated.n_endmembers_ == once.n_endmembers_ == 3
    assert endmember_sad(once.endmembers_, repeated.endmembers_) < 0.001


@pytest.mark.parametrize("n_bands", [12, 40])
def test_an_object_outside_the_sample_is_counted(n_bands, monkeypatch):
    monkeypatch.setattr(constants, "MAX_SEARCHED", 20_000)
    spectra = datasets.make_mixed_scene(5, n_bands=n_bands, random_state=0).endmembers
    cube = datasets.make_mixed_scene(
        endmembers=spectra[:4], shape=(300, 300), snr=None, random_state=0
    ).scene.cube.copy()
    cube[200:203, 100:104] = spectra[4]
    unmixer = fit(datasets.add_noise(cube, 35, 0))
    assert unmixer.n_endmembers_ == 5
    assert endmember_sad(spectra, unmixer.endmembers_, average=False).max() < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_the_chosen_cells_are_the_best_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    mixtures = rng.dirichlet([0.5] * 3, 14) @ rng.random((3, 8))
    directions, weights = unit_rows(rng.normal(mixtures, 0.03)), rng.random(14)

    def loss(corners):
        misfits = np.array([nnls(corners.T, cell)[1] ** 2 for cell in directions])
        return weights @ (misfits**2 / (misfits + constants.VARIATION))

    cells = Cells(directions, weights, weights, np.ones(14), False)
    least = min(loss(np.array(few)) for few in combinations(directions, 3))
    assert loss(Selection(cells).corners(3)) == pytest.approx(least)


def test_mahalanobis_distances_match_their_definition():
    rng = np.random.default_rng(0)
    spectra = rng.standard_normal((300, 6)) @ rng.random((6, 6)) + 5
    offsets, moments = spectra - spectra.mean(axis=0), Moments.of(spectra)
    values, axes = np.linalg.eigh(moments.covariance)
    assert_allclose(
        mahalanobis(moments, 6)(spectra), (offsets @ axes) ** 2 @ (1 / values), 1e-4
    )
    values[:4] = values[:4].mean()
    assert_allclose(
        mahalanobis(moments, 2)(spectra), (offsets @ axes) ** 2 @ (1 / values), 1e-4
    )


@pytest.mark.parametrize(
    ("name", "count", "most_sad"),
    [
        ("hysu_large", 6, 0.045),
        ("hysu_all", 6, 0.045),
        ("hysu_full", 7, 0.06),
        ("muufl_panels", 6, 0.025),
    ],
)
def test_panels_of_measured_spectra_and_area(name, count, most_sad, data_home):
    with np.load(data_home / "truth" / f"{name}.npz") as file:
        data = dict(file)
    unmixer = fit(data["cube"])
    assert unmixer.n_endmembers_ == count
    assert endmember_sad(data["endmembers"], unmixer.endmembers_) <= most_sad
    if "size_roi" in data:
        order = match_endmembers(data["endmembers"], unmixer.endmembers_)[:5]
        is_counted = (data["size_roi"] == 1)[..., None] & (data["material_roi"] > 0)
        areas = (unmixer.abundances_[:, order] * is_counted.reshape(-1, 5)).sum(axis=0)
        assert np.abs(areas * 0.49 / 9 - 1).mean() <= 0.06


@pytest.mark.filterwarnings("ignore:1 pixels are 0 in every band")
def test_a_spoiled_band_is_no_material(data_home):
    paths = sorted((data_home / "enmap_potsdam" / "images").glob("*.tif"))
    pytest.importorskip("rasterio")
    pixels = Pixels.concatenate([read_scene(path).pixels() for path in paths])
    spoiled = np.asarray(pixels)[:, np.abs(pixels.scene.wavelengths - 1939).argmin()]
    maps = AutoUnmixer(random_state=0).fit_transform(pixels)
    assert np.abs(np.corrcoef(spoiled, maps.T)[0, 1:]).max() < 0.6


def test_twenty_minerals(data_home):
    library = datasets.fetch_usgs_library(data_home=data_home, download=False).library
    rng = np.random.default_rng(2)
    spectra = library.spectra[rng.choice(len(library), 20, replace=False)]
    X = datasets.add_noise(rng.dirichlet([0.1] * 20, 3000) @ spectra, 40, 0)
    counted = AutoUnmixer(random_state=0).fit(X)
    assert counted.n_endmembers_ >= HySime().fit(X).n_endmembers_
    ours, rival = AutoUnmixer(20, random_state=0).fit(X), NFINDR(20).fit(X)
    assert endmember_sad(spectra, ours.endmembers_) <= endmember_sad(
        spectra, rival.endmembers_
    )
