"""Matching by absorptions, and the doubts that a match reports."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import ConvexHull

from skhsi.datasets import fetch_cuprite, fetch_usgs_library
from skhsi.library import SpectralLibrary, UnsureMatchWarning
from skhsi.unmixing import NFINDR

BANDS = np.arange(2000.0, 2500, 5)
ignore_doubts = pytest.mark.filterwarnings("ignore::skhsi.library.UnsureMatchWarning")


def mineral(centre, depth=0.3):
    return 0.7 - depth * np.exp(-(((BANDS - centre) / 25) ** 2))


@pytest.fixture
def library():
    spectra = [mineral(2170), mineral(2205), mineral(2340), np.full(len(BANDS), 0.5)]
    names = ["Alunite", "Kaolinite", "Calcite", "Quartz"]
    return SpectralLibrary(spectra, names, wavelengths=BANDS)


@ignore_doubts
def test_the_angle_is_that_of_the_correlation_of_depths():
    def depths(spectrum):
        points = np.c_[np.r_[BANDS, BANDS[[0, -1]]], np.r_[spectrum, -9, -9]]
        top = np.sort(ConvexHull(points).vertices)[:-2]
        return np.interp(BANDS, BANDS[top], spectrum[top]) - spectrum

    query, *spectra = np.random.default_rng(0).normal(size=(5, len(BANDS)))
    library = SpectralLibrary(spectra, wavelengths=BANDS)
    matches = library.match(query, remove_continuum=True)
    expected = np.corrcoef([depths(row) for row in (query, *spectra)])[0, 1:]
    assert_allclose(np.cos(matches.angles[0]), expected[matches.indices[0]])


def test_dilution_slope_and_unit_change_no_name(library):
    diluted = 1e4 * (0.1 * library.spectra[:3] + BANDS / 5000)
    names, angles, _ = matches = library.match(diluted, remove_continuum=True)
    assert_array_equal(names[:, 0], library.names[:3])
    assert angles[:, 0].max() < 1e-6
    assert not matches.unsure.any()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_an_unknown_or_featureless_spectrum_is_a_poor_match(library, dtype):
    missing = np.full(len(BANDS), np.nan)
    spectra = [mineral(2205), mineral(2260, 0.01), BANDS / 3000, 0 * BANDS, missing]
    with pytest.warns(UnsureMatchWarning, match="4 of 5 best matches are unsure"):
        matches = library.match(np.array(spectra, dtype), remove_continuum=True)
    assert matches.poor.tolist() == [False, True, True, True, True]


@ignore_doubts
@pytest.mark.parametrize("remove_continuum", [False, True])
@pytest.mark.parametrize(
    ("second", "rival"), [("Dickite", "Dickite"), ("kaolin_2", "")]
)
def test_only_another_material_is_a_rival(second, rival, remove_continuum):
    spectra = [mineral(2200), mineral(2210), mineral(2340)]
    library = SpectralLibrary(spectra, ["Kaolin 1", second, "Calcite"])
    matches = library.match(
        [mineral(2204.8), mineral(2201)], n_best=1, remove_continuum=remove_continuum
    )
    matches = pickle.loads(pickle.dumps(matches))
    assert matches.names.tolist() == [["Kaolin 1"], ["Kaolin 1"]]
    assert matches.rivals.tolist() == [rival, ""]
    assert matches.unsure.tolist() == [bool(rival), False]


@ignore_doubts
@pytest.mark.parametrize("limits", [None, (2000, 2500)])
def test_real_minerals_diluted_to_a_quarter_keep_their_names(data_home, limits):
    usgs = fetch_usgs_library(data_home=data_home, download=False).library
    site = fetch_cuprite(data_home=data_home, download=False).library
    diluted = 0.25 * site.spectra + 0.75 * 0.5
    matches = usgs.match(
        diluted, site.wavelengths, wavelength_range=limits, remove_continuum=True
    )
    right = matches.names[:, 0].astype("U6") == site.names.astype("U6")
    assert right.sum() >= 11
    assert (right | matches.unsure).all()


@ignore_doubts
@pytest.mark.parametrize("limits", [None, (2000, 2500)])
@pytest.mark.parametrize(("by_depths", "n_right"), [(False, 1), (True, 40)])
def test_few_sure_names_are_wrong_if_the_library_lacks_minerals(
    data_home, limits, by_depths, n_right
):
    usgs = fetch_usgs_library(data_home=data_home, download=False).library
    known, unseen = usgs[::2], usgs[1::2]
    diluted = np.random.default_rng(1).normal(0.25 * unseen.spectra + 0.375, 0.001)
    matches = known.match(diluted, wavelength_range=limits, remove_continuum=by_depths)
    right = matches.names[:, 0].astype("U5") == unseen.names.astype("U5")
    sure = right[~matches.unsure]
    assert sure.sum() >= n_right
    assert sure.mean() > 0.85


@ignore_doubts
def test_alunite_and_kaolinite_are_found_at_cuprite(data_home):
    usgs = fetch_usgs_library(data_home=data_home, download=False).library
    scene = fetch_cuprite(data_home=data_home, download=False).scene
    found = NFINDR(8, random_state=0).fit(scene.pixels()).endmembers_
    matches = usgs.match(
        found, scene.wavelengths, wavelength_range=(2000, 2500), remove_continuum=True
    )
    assert {"Alunite", "Kaolinite"} <= {n.split()[0] for n in matches.names[:, 0]}
