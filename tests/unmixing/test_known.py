from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from skhsi import Scene
from skhsi.library import SpectralLibrary
from skhsi.unmixing import MESMA, LinearUnmixer, SparseUnmixer

FINE = np.arange(400.0, 1001)
SENSOR = np.arange(450.0, 951, 10)
LIBRARY = SpectralLibrary(
    [0.5 + 0.3 * np.sin(FINE / period) for period in (30, 50, 80)],
    ["a", "b", "c"],
    wavelengths=FINE,
)
SHARES = np.array([[0.3, 0.7, 0], [0, 0.5, 0.5], [1, 0, 0]])
X = SHARES @ LIBRARY.resample(SENSOR).spectra

pytestmark = pytest.mark.parametrize(
    "make",
    [
        LinearUnmixer,
        partial(MESMA, shade_range=(-0.01, 0.8)),
        partial(SparseUnmixer, lam=0),
    ],
    ids=["linear", "mesma", "sparse"],
)


def pixels(spectra, wavelengths=SENSOR):
    return Scene(spectra[None], wavelengths=wavelengths).pixels()


def test_a_library_is_paired_by_wavelength_and_names_the_outputs(make):
    unmixer = clone(make(LIBRARY)).set_output(transform="pandas")
    table = unmixer.fit_transform(pixels(X[:, ::-1], SENSOR[::-1]))
    assert_allclose(table[["a", "b", "c"]], SHARES, atol=1e-8)


def test_bands_that_the_library_lacks_do_not_count(make):
    spectra = LIBRARY.spectra[:, :400].copy()
    spectra[0, 170:230] = np.nan
    narrow = SpectralLibrary(spectra, LIBRARY.names, wavelengths=FINE[:400])
    seen = narrow.resample(SENSOR).spectra
    covered = np.isfinite(seen).all(axis=0)
    noise = np.random.default_rng(0).normal(0, 1e-4, X.shape)
    first, second = (
        pixels(np.where(covered, SHARES @ seen + noise, v)) for v in (0, 9)
    )
    unmixer = make(narrow).fit(second)
    assert_allclose(unmixer.abundances_[:, :3], SHARES, atol=2e-3)
    assert (unmixer.used_bands_ == covered).all()
    assert unmixer.score(first) == pytest.approx(unmixer.score(second))


def test_a_mostly_missing_spectrum_is_named(make):
    spectra = LIBRARY.spectra.copy()
    spectra[1, 100:] = np.nan
    with pytest.raises(ValueError, match="starting with 'b'"):
        make(SpectralLibrary(spectra, LIBRARY.names, wavelengths=FINE)).fit(pixels(X))


def test_bands_are_never_paired_blindly(make):
    with pytest.raises(ValueError, match="without the wavelengths of the data"):
        make(LIBRARY).fit(X)
    unmixer = make(LIBRARY.resample(SENSOR)).fit(X)
    with pytest.raises(ValueError, match="other wavelengths"):
        unmixer.transform(pixels(X, SENSOR + 5))


@pytest.mark.parametrize("factor", [1e-4, 100, 1e4])
def test_other_units_are_refused(make, factor):
    ranges = r"data reach about [\d.e+-]+, but the endmembers about [\d.e+-]+\. "
    with pytest.raises(ValueError, match=ranges):
        make(LIBRARY).fit(pixels(X * factor))
    with pytest.raises(ValueError, match=ranges):
        make(LIBRARY.scaled(factor)).fit(pixels(X))


def test_other_units_are_refused_after_fit(make):
    with pytest.raises(ValueError, match="units"):
        make(LIBRARY).fit(pixels(X)).transform(X * 1e4)
    with pytest.raises(ValueError, match="units"):
        make(LIBRARY.scaled(1e4)).fit(pixels(X * 1e4)).transform(X)


def test_shade_and_dark_pixels_are_no_mismatch(make):
    spectra = np.vstack([LIBRARY.resample(SENSOR).spectra, np.full(len(SENSOR), 1e-7)])
    unmixer = make(spectra).fit(X / 200)
    for dark in (X * 1e-6, X * 0):
        found = unmixer.transform(dark)
        if isinstance(unmixer, MESMA):  # Its limits may leave such a pixel no model.
            has_model = (unmixer.unmix(dark).models >= 0).any(axis=1)
            assert np.isnan(found[~has_model]).all()
            found = found[has_model]
        assert np.isfinite(found).all()


@pytest.mark.parametrize("factor", [1e-6, 1e4, 1e6])
def test_common_units_change_nothing(make, factor):
    noisy = X + np.random.default_rng(0).normal(0, 0.01, X.shape)
    scaled = make(LIBRARY.scaled(factor)).fit_transform(pixels(noisy * factor))
    assert_allclose(scaled, make(LIBRARY).fit_transform(pixels(noisy)), atol=1e-9)


def test_repeated_names_are_numbered(make):
    library = SpectralLibrary(np.eye(4), ["shade", "shade", "shade (2)", "shade"])
    names = make(library).fit(np.eye(4)).get_feature_names_out()
    assert names[0] == "shade"
    assert len(set(names)) == len(names) >= 3
