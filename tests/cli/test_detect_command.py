"""``skhsi detect``."""

import geopandas
import numpy as np
import pytest
from numpy.testing import assert_allclose

from skhsi.datasets import make_field_scene
from skhsi.detection import ACE, RX, AutoDetector
from skhsi.io import read_library, read_scene, write_library
from skhsi.library import SpectralLibrary

SCENE = make_field_scene(shape=(50, 60), n_bands=30, snr=35, random_state=0).scene
NAMES = ['=2+2 "$\\bad{$"', "007"]
SPECTRA = 0.4 + 0.3 * np.sin(SCENE.wavelengths / [[150], [90]])
CUBE = SCENE.cube.astype("f4")
CUBE[10:12, 40:43], CUBE[30, 0], CUBE[45:] = *SPECTRA, -1


@pytest.fixture(autouse=True)
def inputs(write_tiff, tmp_path):
    write_tiff("a.tif", CUBE, SCENE.wavelengths, nodata=-1)
    library = SpectralLibrary(SPECTRA, NAMES, wavelengths=SCENE.wavelengths)
    write_library(tmp_path / "lib.csv", library)
    write_library(tmp_path / "percent.csv", library.scaled(100))


def test_targets_are_ranked_in_their_places_under_their_names(skhsi, read_aligned):
    result = skhsi("detect a.tif --targets lib.csv -o out")
    assert (result.status, result.err) == (0, "")
    scores, names = read_aligned("out/scores.tif", "a.tif")
    assert list(names) == NAMES
    assert scores.mask[45:].all()
    model = AutoDetector(read_library("lib.csv"))
    expected = model.fit_transform(read_scene("a.tif").pixels())
    assert_allclose(scores[:45].reshape(-1, 2), expected, rtol=1e-5)
    objects = geopandas.read_file("out/objects.gpkg")
    assert objects.crs.to_epsg() == 3035
    assert objects["score"].is_monotonic_decreasing
    best = objects[:2].set_index("target")
    assert best["n_pixels"][NAMES].tolist() == [6, 1]
    assert best.geometry["007"].coords[0] == (4_500_015, 3_200_000 - 30 * 30.5)
    assert objects["n_pixels"].sum() == (expected > model.threshold_).sum()


def test_anomalies_in_an_array_with_no_georeferencing(skhsi, tmp_path):
    np.save(tmp_path / "b.npy", CUBE[:45])
    result = skhsi("detect b.npy -o out --format envi --apply-to b.npy")
    assert (result.status, result.err) == (0, "")
    assert read_scene("out/scores.img").band_names.tolist() == ["anomaly"]
    for name in "objects", "b_objects":
        objects = geopandas.read_file(f"out/{name}.gpkg")
        assert objects.crs is None
        assert (0.5, 30.5) in [point.coords[0] for point in objects.geometry[:2]]


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("--method rx --window 5 15", RX((5, 15))),
        (
            "--method ace --targets percent.csv --select 007 --scale-spectra .01",
            ACE(SPECTRA[1]),
        ),
    ],
)
def test_other_methods(skhsi, options, model):
    assert skhsi(f"detect a.tif -o out {options}").status == 0
    expected = model.fit_transform(read_scene("a.tif").pixels())
    assert_allclose(read_scene("out/scores.tif").pixels(), expected, atol=1e-4)


def test_finding_nothing_gives_an_empty_list(skhsi, tmp_path):
    np.save(tmp_path / "b.npy", np.random.default_rng(0).normal(9, 1, (20, 20, 5)))
    assert skhsi("detect b.npy -o out --method rx --false-alarm-rate 1e-6").status == 0
    assert geopandas.read_file("out/objects.gpkg").empty


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--targets percent.csv", "--scale-spectra 0.01"),
        ("--targets none.csv", "none.csv"),
        ("--targets lib.csv --method rx", "leave out --targets"),
        ("--method mf", "--method mf needs --targets"),
        ("--select 007", "--select needs --targets"),
        ("--window 3 9", "needs --method rx"),
        ("--method rx --window 4 9", "two odd sides"),
        ("--false-alarm-rate 5", "false_alarm_rate"),
    ],
)
def test_refusals(refused, options, cause):
    assert cause in refused(f"detect a.tif -o out {options}")


def test_a_late_failure_leaves_nothing(refused, monkeypatch):
    monkeypatch.setattr("skhsi.cli._detect.detection_overview", None)
    assert "not callable" in refused("detect a.tif -o out")
