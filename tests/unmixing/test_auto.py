import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene, datasets
from skhsi.metrics import (
    abundance_rmse,
    endmember_sad,
    make_abundance_scorer,
    match_endmembers,
    reconstruction_scorer,
)
from skhsi.preprocessing import MNF
from skhsi.unmixing import NFINDR, AutoUnmixer
from skhsi.unmixing._auto import constants


def simulate(ceiling=1.0, count=4, shape=(50, 50), snr=30):
    return datasets.make_mixed_scene(
        count, shape=shape, max_abundance=ceiling, snr=snr, random_state=0
    )


def errors(data, pixels=None, **options):
    pixels = data.scene.pixels() if pixels is None else pixels
    unmixer = AutoUnmixer(len(data.endmembers), random_state=0, **options).fit(pixels)
    order = match_endmembers(data.endmembers, unmixer.endmembers_)
    truth = data.abundances.reshape(len(pixels), -1)
    return (
        unmixer,
        endmember_sad(data.endmembers, unmixer.endmembers_),
        abundance_rmse(truth, unmixer.abundances_[:, order]),
    )


def with_object(shape):
    """Return a cube, and the spectrum that fills a single 3 x 3 patch of it."""
    spectra = simulate(count=5).endmembers
    ground = datasets.make_mixed_scene(
        endmembers=spectra[:4], shape=shape, max_abundance=1, snr=None, random_state=0
    )
    cube = ground.scene.cube.copy()
    cube[20:23, 30:33] = spectra[4]
    return datasets.add_noise(cube, 30, 0), spectra[4:]


@pytest.mark.parametrize("as_rows", [lambda pixels: pixels, np.asarray])
@pytest.mark.parametrize("shading", [0, 0.25])
@pytest.mark.parametrize("ceiling", [1.0, 0.8])
def test_it_tells_which_case_it_is_in(ceiling, shading, as_rows):
    data = simulate(ceiling, snr=None)
    gains = np.exp(shading * np.random.default_rng(0).standard_normal((50, 50, 1)))
    scene = Scene(datasets.add_noise(gains * data.scene.cube, 35, 0))
    unmixer, sad, rmse = errors(data, as_rows(scene.pixels()))
    assert unmixer.has_pure_pixels_ == (ceiling == 1)
    assert unmixer.n_pure_pixels_.all() == (ceiling == 1)
    assert unmixer.brightness_varies_ == (shading > 0)
    assert not unmixer.materials_vary_
    assert sad < 0.01
    assert rmse < 0.025


def test_noise_free_pure_pixels_are_found_exactly():
    _, sad, rmse = errors(simulate(snr=None))
    assert max(sad, rmse) < 1e-9


@pytest.mark.parametrize("count", [3, 5, 8])
def test_it_counts_exact_mixtures(count):
    pixels = simulate(count=count, snr=40).scene.pixels()
    assert AutoUnmixer(random_state=0).fit(pixels).n_endmembers_ == count


@pytest.mark.parametrize("as_rows", [lambda pixels: pixels, np.asarray])
@pytest.mark.parametrize("kind", ["random", "glare", "one band"])
def test_spikes_are_named_and_left_out(kind, as_rows):
    data = simulate()
    spectra = np.array(data.scene.pixels())
    hit = [7, 900, 2222]
    if kind == "random":
        spectra[hit] = np.random.default_rng(0).uniform(0, 3, spectra[hit].shape)
    elif kind == "glare":
        spectra[hit] *= 10
    else:
        spectra[hit, [3, 40, 77]] += 5
    unmixer, sad, _ = errors(data, as_rows(Scene(spectra.reshape(50, 50, -1)).pixels()))
    assert unmixer.outliers_.tolist() == hit
    assert sad < 0.004


@pytest.mark.parametrize("as_rows", [lambda pixels: pixels, np.asarray])
@pytest.mark.parametrize("max_searched", [2**16, 2000])
def test_a_small_object_is_a_material(max_searched, as_rows, monkeypatch):
    monkeypatch.setattr(constants, "MAX_SEARCHED", max_searched)
    cube, rare = with_object((100, 100))
    unmixer = AutoUnmixer(5, random_state=0).fit(as_rows(Scene(cube).pixels()))
    assert endmember_sad(rare, unmixer.endmembers_) < 0.015
    assert not len(unmixer.outliers_)


def test_an_object_that_is_noisier_than_its_scene_is_no_fault():
    data = simulate(count=5, snr=50)
    cube = simulate(count=4, snr=50).scene.cube.copy()
    roof = data.endmembers[4, ::-1]
    cube[20:26, 30:36] = np.random.default_rng(0).normal(roof, 0.004, (6, 6, len(roof)))
    unmixer = AutoUnmixer(5, random_state=0).fit(Scene(cube).pixels())
    assert not len(unmixer.outliers_)
    assert endmember_sad([roof], unmixer.endmembers_) < 0.006


@pytest.mark.parametrize("cls", [AutoUnmixer, NFINDR])
def test_centred_components_are_counted_and_unmixed(cls):
    data = simulate()
    components = MNF(10).fit_transform(data.scene.pixels())
    unmixer = cls().fit(components)
    assert unmixer.n_endmembers_ == 4
    assert make_abundance_scorer(data.abundances)(unmixer, components) > -0.035


def test_the_reconstruction_scorer_restores_a_free_brightness():
    pixels = simulate().scene.pixels()
    natural, peak = (
        reconstruction_scorer(AutoUnmixer(4, endmember_scale=s).fit(pixels), pixels)
        for s in ("natural", "peak")
    )
    assert peak == pytest.approx(natural, rel=0.02)


def test_it_learns_only_from_the_rows_that_it_is_given():
    cube = simulate().scene.cube
    given = np.random.default_rng(0).random((50, 50)) < 0.7
    other = np.where(given[..., None], cube, cube[::-1])
    first, second, masked = (
        AutoUnmixer(4, random_state=0).fit(pixels).endmembers_
        for pixels in (
            Scene(cube).pixels(given),
            Scene(other).pixels(given),
            Scene(other, mask=given).pixels(),
        )
    )
    assert_array_equal(first, second)
    assert_array_equal(first, masked)


def test_undeclared_fill_changes_nothing():
    cube = simulate().scene.cube.copy()
    cube[0, 5] *= 10
    bordered = np.pad(cube, ((2, 0), (0, 0), (0, 0)))
    with pytest.warns(UserWarning, match="100 pixels .* taken for fill"):
        clean, filled = (
            AutoUnmixer(4).fit(Scene(c).pixels()) for c in (cube, bordered)
        )
    assert_allclose(filled.endmembers_, clean.endmembers_)
    assert filled.outliers_.tolist() == [5]


@pytest.mark.parametrize("ceiling", [1.0, 0.8])
@pytest.mark.parametrize(("factor", "dtype"), [(1e4, "f8"), (1e-6, "f4"), (1e6, "f4")])
def test_units_and_precision_change_no_abundance(ceiling, factor, dtype):
    cube = simulate(ceiling).scene.cube
    first, second = (
        AutoUnmixer(random_state=0).fit_transform(Scene(values).pixels())
        for values in (cube, (factor * cube).astype(dtype))
    )
    assert second.dtype == dtype
    assert_allclose(first, second, atol=1e-3)


def test_peak_scale_changes_only_the_lengths():
    pixels = simulate().scene.pixels()
    natural = AutoUnmixer(4).fit(pixels).endmembers_
    peak = AutoUnmixer(4, endmember_scale="peak").fit(pixels).endmembers_
    assert_allclose(peak, natural / natural.max(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="endmember_scale must be one of"):
        AutoUnmixer(endmember_scale="max").fit(pixels)


@pytest.mark.filterwarnings("ignore:Every pixel is zero")
@pytest.mark.parametrize("count", [None, 1, 3])
@pytest.mark.parametrize(
    "cube",
    [
        np.zeros((4, 5, 12)),
        np.ones((4, 5, 1)) * np.arange(12),
        np.random.default_rng(0).random((1, 40, 3)),
        np.random.default_rng(0).random((3, 1, 50)),
        np.random.default_rng(0).standard_normal((20, 20, 10)),
        np.random.default_rng(0).random((9, 9, 2))
        @ np.random.default_rng(1).random((2, 30)),
    ],
    ids=["black", "uniform", "one row", "three pixels", "centred", "rank two"],
)
def test_degenerate_scenes_give_feasible_abundances(cube, count):
    unmixer = AutoUnmixer(count, random_state=0).fit(
        Scene(cube, nodata=np.nan).pixels()
    )
    assert unmixer.n_endmembers_ == (count or unmixer.n_endmembers_)
    assert np.isfinite(unmixer.endmembers_).all()
    assert unmixer.abundances_.min() >= 0
    assert_allclose(unmixer.abundances_.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("fetch", "most_sad", "most_rmse"),
    [(datasets.fetch_samson, 0.022, 0.018), (datasets.fetch_jasper_ridge, 0.03, 0.025)],
)
def test_real_scenes(fetch, most_sad, most_rmse, data_home):
    data = fetch(data_home=data_home, download=False)
    unmixer, sad, rmse = errors(data, endmember_scale="peak")
    assert sad <= most_sad
    assert rmse <= most_rmse
    assert unmixer.has_pure_pixels_
    assert unmixer.materials_vary_
    counted = AutoUnmixer().fit(data.scene.pixels())
    assert counted.n_endmembers_ == len(data.endmembers)
    assert endmember_sad(data.endmembers, counted.endmembers_) <= most_sad - 0.002


def test_variation_in_a_few_bands_is_not_extrapolated(data_home):
    data = datasets.fetch_jasper_ridge(data_home=data_home, download=False)
    pixels = Scene(data.scene.cube[..., ::16]).pixels()
    for rows in (pixels, np.asarray(pixels)):
        assert AutoUnmixer(4).fit(rows).has_pure_pixels_


def test_no_pure_pixels(data_home):
    data = datasets.fetch_no_pure_pixels(
        snr=30, random_state=0, data_home=data_home, download=False
    )
    _, sad, rmse = errors(data)
    assert sad <= 0.012
    assert rmse <= 0.016


def test_the_corner_scene_at_20_db(data_home):
    plants = datasets.fetch_dry_vegetation(data_home=data_home, download=False).library
    for seed in range(3):
        data = datasets.make_corner_scene(endmembers=plants, snr=20, random_state=seed)
        assert errors(data)[1] <= 0.008
    assert AutoUnmixer().fit(data.scene.pixels()).n_endmembers_ == 5
