import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.datasets import fetch_usgs_library
from skhsi.library import SpectralLibrary

FINE = np.arange(400.0, 1001)
SENSOR = np.arange(450.0, 951, 10)


def dip(wavelengths, centre, width=20):
    return np.exp(-0.5 * ((wavelengths - centre) / width) ** 2)


@pytest.fixture
def library():
    spectra = [0.8 - 0.4 * dip(FINE, centre) for centre in (500, 600, 700, 800)]
    names = ["Alunite A", "Alunite B", "Calcite [1]", "Oak"]
    classes = ["mineral"] * 3 + ["plant"]
    return SpectralLibrary(spectra, names, classes=classes, wavelengths=FINE)


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["alunite*"], [0, 1]),
        (["Oak", "*B", "oak"], [3, 1]),
        (["calcite [1]"], [2]),
        (["mineral"], [0, 1, 2]),
    ],
)
def test_select(library, patterns, expected):
    chosen = library.select(*patterns)
    assert_array_equal(chosen.spectra, library.spectra[expected])
    assert_array_equal(chosen.classes, library.classes[expected])


def test_select_suggests_names(library):
    with pytest.raises(ValueError, match="closest are 'Alunite A', 'Alunite B'"):
        library.select("Alunite")


def test_input_is_copied_and_missing_values_become_nan():
    spectra = np.array([[-1.23e34, np.inf, 0.5]])
    library = SpectralLibrary(spectra)
    spectra[0, 2] = 9
    assert_array_equal(library.spectra, [[np.nan, np.nan, 0.5]])
    assert not library.spectra.flags.writeable
    assert_array_equal(pickle.loads(pickle.dumps(library)).spectra, library.spectra)


def test_columns_of_spectra_are_refused():
    with pytest.raises(ValueError, match="transpose"):
        SpectralLibrary(np.ones((5, 2)), ["a", "b"])


@pytest.mark.parametrize("own_fwhm", [None, 12])
def test_resampling_adds_gaussian_widths_in_squares(own_fwhm):
    def seen(wavelengths, fwhm):
        width = np.hypot(15, fwhm / 2.35482)
        return 1 - 15 / width * dip(wavelengths, 703, width)

    fwhm = own_fwhm and np.full(len(FINE), own_fwhm)
    library = SpectralLibrary(seen(FINE, own_fwhm or 0), wavelengths=FINE, fwhm=fwhm)
    assert_allclose(
        library.resample(SENSOR, 30).spectra[0], seen(SENSOR, 30), atol=4e-4
    )
    if own_fwhm is None:  # The bands' spacing then stands in for their width.
        assert_allclose(
            library.resample(SENSOR).spectra[0], seen(SENSOR, 10), atol=4e-4
        )


def test_resampling_ignores_order_and_uneven_sampling():
    rng = np.random.default_rng(0)
    source = rng.permutation(np.r_[400:700:0.5, 700:1000:4])
    target = rng.permutation(SENSOR)
    result = SpectralLibrary(source, wavelengths=source).resample(target, 15)
    assert_allclose(result.spectra[0], target, atol=1e-5)


def test_nothing_is_extrapolated_or_bridged():
    source = np.r_[500:600, 700:900].astype(float)
    spectra = np.ones((2, len(source)))
    spectra[1, (source > 780) & (source < 820)] = np.nan
    library = SpectralLibrary(spectra, wavelengths=source)
    result = library.resample([499, 500, 550, 650, 800, 899, 905], 10).spectra
    nan = np.nan
    assert_allclose(
        result, [[nan, 1, 1, nan, 1, 1, nan], [nan, 1, 1, nan, nan, 1, nan]]
    )
    with pytest.raises(ValueError, match=r"500 to 899 nm.*50 to 80 nm"):
        library.resample([50, 80])


@pytest.mark.parametrize("fwhm", [None, 20])
def test_a_subset_of_the_same_bands_is_copied(fwhm):
    source = np.r_[400:700:10, 665:1000:10]
    library = SpectralLibrary(np.random.default_rng(0).random(64), wavelengths=source)
    kept = np.r_[2:40, 50:64]
    result = library.resample(source[kept] + 0.01, fwhm)
    assert_array_equal(result.spectra, library.spectra[:, kept])


def test_match_resamples_and_ignores_brightness(library):
    observed = library.resample(SENSOR).spectra[[2, 0]] * [[1e4], [0.3]]
    pixels = Scene(observed[None], wavelengths=SENSOR).pixels()
    for matches in (library.match(observed, SENSOR), library.match(pixels)):
        assert matches.names[:, 0].tolist() == ["Calcite [1]", "Alunite A"]
        assert matches.indices.shape == (2, 4)
        assert matches.angles[:, 0].max() < 1e-12
        assert (np.diff(matches.angles) >= 0).all()
    with pytest.raises(ValueError, match="601 bands and the data have 51"):
        library.match(observed)


def test_match_uses_the_bands_that_each_pair_shares():
    rng = np.random.default_rng(0)
    spectra, queries = rng.random((6, 30)), rng.random((3, 30))
    spectra[1, :5] = spectra[2, 10:14] = spectra[5, 2:] = queries[0, 20:] = np.nan
    matches = SpectralLibrary(spectra).match(queries, n_best=6)
    for query, indices, angles in zip(
        queries, matches.indices, matches.angles, strict=True
    ):
        assert indices[-1] == 5
        assert np.isnan(angles[-1])
        for index, angle in zip(indices[:-1], angles, strict=False):
            x, r = np.ma.compress_cols(np.ma.masked_invalid([query, spectra[index]]))
            assert angle == pytest.approx(np.arccos(x @ r / np.sqrt((x @ x) * (r @ r))))


def test_range_and_continuum_decide_what_is_compared():
    slope = FINE / 1000
    feature = 1 - 0.1 * dip(FINE, 800)
    library = SpectralLibrary([slope, feature], ["slope", "feature"], wavelengths=FINE)
    observed = slope * feature
    assert library.match(observed).names[0, 0] == "slope"
    assert library.match(observed, remove_continuum=True).names[0, 0] == "feature"
    assert library.match(observed, wavelength_range=(400, 600)).angles[0, 0] < 1e-9
    with pytest.raises(ValueError, match=r"0 good bands in wavelength_range \(nm\)"):
        library.match(observed, wavelength_range=(40, 60))
    assert library.match(observed, wavelength_range=(0.4, 0.6)).angles[0, 0] < 1e-9


def test_noisy_usgs_spectra_are_named(data_home):
    library = fetch_usgs_library(data_home=data_home, download=False).library
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(library), 50, replace=False)
    clean = library.spectra[chosen] * rng.uniform(0.2, 2, (50, 1))
    level = np.sqrt(np.mean(clean**2, axis=1, keepdims=True)) / 100
    matches = library.match(clean + level * rng.normal(size=clean.shape))
    assert (matches.indices[:, 0] == chosen).sum() >= 48
