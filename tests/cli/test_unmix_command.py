import errno
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from skhsi.cli import _unmix
from skhsi.datasets import make_mixed_scene
from skhsi.io import read_library, write_library
from skhsi.library import SpectralLibrary
from skhsi.metrics import endmember_sad, match_endmembers

NAMES = ["=grass", "clay, wet", "sand"]


@pytest.fixture
def truth(skhsi, write_tiff):
    """Write a scene with a corner of no-data, and its library on other bands."""
    fine = make_mixed_scene(3, shape=(2, 2), n_bands=391, random_state=0)
    nm = fine.scene.wavelengths
    write_library("lib.csv", SpectralLibrary(fine.endmembers, NAMES, wavelengths=nm))
    library = read_library("lib.csv").resample(np.linspace(450, 2450, 60))
    data = make_mixed_scene(
        endmembers=library, shape=(30, 41), max_abundance=1, snr=40, random_state=0
    )
    data.cube = data.scene.cube.astype("f4")
    data.cube[:2, :3] = -9999
    write_tiff("in.tif", data.cube, data.scene.wavelengths, nodata=-9999)
    return data


@pytest.fixture
def no_picture(monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda _, path: path.touch())


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(
        _unmix.AutoUnmixer, "fit", lambda *_: pytest.fail("the long work began")
    )


def test_with_no_options_it_writes_maps_endmembers_and_a_picture(
    skhsi, truth, read_aligned
):
    result = skhsi("unmix in.tif -o new/out")
    assert (result.status, result.err) == (0, "")
    found = read_library("new/out/endmembers.csv")
    assert len(found) == 3
    assert endmember_sad(truth.endmembers, found) < 0.02
    np.testing.assert_allclose(found.wavelengths, truth.scene.wavelengths)
    maps, names = read_aligned("new/out/abundances.tif", "in.tif")
    assert list(names) == found.names.tolist()
    np.testing.assert_array_equal(maps.mask[..., 0], truth.cube[..., 0] == -9999)
    errors = maps[..., match_endmembers(truth.endmembers, found)] - truth.abundances
    assert np.abs(errors).mean() < 0.02
    assert Path("new/out/overview.png").read_bytes().startswith(b"\x89PNG")
    assert Path("new/out/report.txt").read_text() in result.out


@pytest.mark.usefixtures("no_picture")
class TestOptions:
    def test_a_library_names_what_is_found(self, skhsi, truth, read_aligned):
        result = skhsi("unmix in.tif -o out -n 3 --library lib.csv")
        assert result.err == ""
        maps, names = read_aligned("out/abundances.tif", "in.tif")
        in_order = maps[..., [names.index(name) for name in NAMES]]
        assert np.abs(in_order - truth.abundances).mean() < 0.02

    def test_a_poor_match_is_pointed_out(self, skhsi, truth):
        result = skhsi("unmix in.tif -o out -n 3 --library lib.csv --select sand")
        assert result.status == 0
        assert result.err.count("is a poor match") == 2

    def test_doubts_about_absorptions_are_named_once(self, skhsi, truth):
        library = read_library("lib.csv")
        twins = SpectralLibrary(
            library.spectra[[0, 0, 1]],
            ["one", "twin", "two"],
            wavelengths=library.wavelengths,
        )
        write_library("twins.csv", twins)
        result = skhsi(
            "unmix in.tif -o out -n 3 --library twins.csv --remove-continuum"
        )
        assert len(result.err.splitlines()) == 2
        for text in result.err, Path("out/report.txt").read_text():
            assert "'one' is an unsure match: 'twin' fits nearly as well" in text
            assert "is a poor match" in text

    @pytest.mark.parametrize("option", ["--classes", "--classes class"])
    def test_classes_give_cover(self, skhsi, truth, read_aligned, option):
        library = read_library("lib.csv").select(NAMES)
        grouped = SpectralLibrary(
            library.spectra, NAMES, classes=[*"bab"], wavelengths=library.wavelengths
        )
        write_library("grouped.csv", grouped)
        result = skhsi(f"unmix in.tif -o out --endmembers grouped.csv {option}")
        assert result.err == ""
        assert "FractionUnmixer, from 3 spectra" in result.out
        maps, names = read_aligned("out/abundances.tif", "in.tif")
        assert list(names) == ["a", "b"]
        assert np.abs(maps[..., 0] - truth.abundances[..., 1]).mean() < 0.02

    @pytest.mark.parametrize(("kind", "suffix"), [("geotiff", "tif"), ("envi", "img")])
    def test_known_endmembers_leave_only_noise(
        self, skhsi, truth, read_aligned, kind, suffix
    ):
        skhsi(f"unmix in.tif -o out --endmembers lib.csv --format {kind}")
        maps, names = read_aligned(f"out/abundances.{suffix}", "in.tif")
        assert names[0] == NAMES[0]
        assert np.abs(maps - truth.abundances).max() < 0.03
        residual, _ = read_aligned(f"out/residual.{suffix}", "in.tif")
        errors = truth.cube - maps.filled(0) @ truth.endmembers
        expected = np.sqrt(np.mean(errors**2, axis=2, keepdims=True))
        assert np.abs(residual - expected).max() < 1e-5

    def test_other_units_are_refused_until_scaled(
        self, skhsi, refused, truth, write_tiff, read_aligned
    ):
        cube = (truth.scene.cube * 10_000).astype("i2")
        write_tiff("dn.tif", cube, truth.scene.wavelengths)
        line = "unmix dn.tif -o out --endmembers lib.csv"
        assert "--scale-spectra 10000" in refused(line)
        skhsi(f"{line} --scale-spectra 10000")
        maps, _ = read_aligned("out/abundances.tif", "dn.tif")
        assert np.abs(maps - truth.abundances).max() < 0.03

    @pytest.mark.parametrize(
        ("fill", "option"), [(0, ""), (-3.4028235e38, "--nodata -3.4028235e38")]
    )
    def test_undeclared_fill_stays_out_of_the_maps(
        self, skhsi, truth, write_tiff, read_aligned, fill, option
    ):
        filled = truth.cube == -9999
        write_tiff("bare.tif", np.where(filled, np.float32(fill), truth.cube))
        complaints = skhsi(f"unmix bare.tif -o out -n 3 {option}").err
        assert complaints == "" if option else "6 pixels are 0" in complaints
        maps, _ = read_aligned("out/abundances.tif", "bare.tif")
        np.testing.assert_array_equal(maps.mask[..., 0], filled[..., 0])

    def test_an_image_of_nothing_but_fill_is_pointed_out(self, skhsi, write_tiff):
        write_tiff("fill.tif", np.full((5, 5, 20), -0.005))
        assert "fill" in skhsi("unmix fill.tif -o out").err

    def test_the_reported_means_are_those_of_the_map(self, skhsi, truth, read_aligned):
        assert "given 1,224 valid pixels" in skhsi("unmix in.tif -o blind -n 3").out
        report = skhsi("unmix in.tif -o out --endmembers blind/endmembers.csv").out
        maps = read_aligned("out/abundances.tif", "in.tif")[0]
        assert maps.count() == 3 * 1224
        for mean in maps.mean(axis=(0, 1)):
            assert f" {mean:.3f}\n" in report


@pytest.mark.usefixtures("truth", "no_fit")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("unmix absent.tif -o out", "absent.tif does not exist"),
        ("unmix in.tif -o in.tif", "takes a folder"),
        ("unmix in.tif -o old", "command line: --overwrite"),
        ("unmix in.tif -o out --library absent.csv", "absent.csv"),
        ("unmix in.tif -o out --library lib.csv --select snad", "'sand'"),
        ("unmix in.tif -o out --library lib.csv --match-range 100 200", "0 good bands"),
        ("unmix in.tif -o out --constraint none", "--constraint needs --endmembers"),
        ("unmix in.tif -o out --classes cover", "--classes needs --endmembers"),
        ("unmix in.tif -o out --endmembers lib.csv --classes", "no classes of its own"),
        ("unmix in.tif -o out --endmembers lib.csv --classes cover", "'cover'"),
        (
            "unmix in.tif -o out --endmembers lib.csv --classes --constraint none",
            "leave out --constraint",
        ),
        ("unmix in.tif -o out -n 3 --endmembers lib.csv", "not allowed with"),
        ("unmix in.tif -o out -n 0", "whole number from 1"),
        ("unmix in.tif -o out --drop-bands 9-3", "such as 0-3"),
        ("unmix in.tif -o old --overwrite --endmembers old/endmembers.csv", "input"),
        ("unmix lib.csv -o out", "not an image"),
        ("unmix in.tif", "-o"),
    ],
)
def test_refusals_come_before_the_long_work(refused, line, cause):
    Path("old").mkdir()
    Path("old/report.txt").write_text("mine")
    if "old/endmembers.csv" in line:
        Path("lib.csv").rename("old/endmembers.csv")
    assert cause in refused(line)


def fill_the_disk(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.usefixtures("truth", "no_picture")
@pytest.mark.parametrize(
    ("mishap", "cause"),
    [
        (fill_the_disk, "No space left"),
        (lambda *_: signal.raise_signal(signal.SIGTERM), "Interrupted"),
    ],
)
def test_a_failure_at_the_last_step_leaves_earlier_results(
    skhsi, refused, monkeypatch, mishap, cause
):
    assert skhsi("unmix in.tif -o out --endmembers lib.csv").status == 0
    monkeypatch.setattr(Figure, "savefig", mishap)
    assert cause in refused("unmix in.tif -o out -n 2 --overwrite")
    assert cause in refused("unmix in.tif -o other/deeper -n 2")
