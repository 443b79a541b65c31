import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from skhsi import __version__
from skhsi.cli import _info


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_help_loads_no_estimator():
    run = python("-X", "importtime", "-m", "skhsi", "unmix", "--help")
    assert (run.returncode, "--endmembers" in run.stdout) == (0, True)
    assert not re.search(r"\| +(sklearn|numba|matplotlib|rasterio)$", run.stderr, re.M)


def test_the_version_is_printed(skhsi):
    assert skhsi("--version").out.split() == ["skhsi", __version__]


def test_info_describes_an_image(skhsi, write_tiff):
    cube = np.arange(2 * 4 * 6, dtype="i2").reshape(2, 4, 6)
    cube[0, 0] = cube[..., 2] = -1
    write_tiff("in.tif", cube, range(500, 1100, 100), nodata=-1)
    printed = skhsi("info in.tif --drop-bands 5").out
    for fact in (
        "2 rows x 4 columns x 4 bands",
        "7 (87.5%)",
        "0-1,3-4",
        "500 to 900 nm",
        "6 to 46",
        "EPSG:3035",
        "30, 0, 4500000, 0, -30, 3200000",
    ):
        assert fact in printed


def test_info_describes_a_library(skhsi):
    Path("lib.csv").write_text("name,class,500,600,700\noak,tree,1,2,3\nelm,tree,2,3,4")
    printed = skhsi("info lib.csv").out
    assert "2 spectra x 3 bands" in printed
    assert "tree (2)" in printed
    Path("ash.txt").write_text("500 1\n600 2\n700 3")
    assert "oak, elm, ash" in skhsi("info lib.csv ash.txt").out


def test_advice_names_the_commands_option(skhsi, refused):
    savemat("two.mat", {"day": np.ones((2, 3, 4)), "night": np.ones((5, 3, 4))})
    assert "--variable" in refused("info two.mat")
    assert "5 rows" in skhsi("info two.mat --variable night").out


def test_a_truncated_file_is_refused(refused):
    header = "ENVI\nsamples=9\nlines=9\nbands=9\ndata type=4\ninterleave=bil\n"
    Path("cut.hdr").write_text(header)
    Path("cut.img").write_bytes(bytes(100))
    assert "100" in refused("unmix cut.hdr -o out")


def test_a_fault_of_our_own_is_one_line_unless_asked(skhsi, refused, monkeypatch):
    monkeypatch.setattr(_info, "run", lambda _: [][0])
    assert "IndexError" in refused("info x")
    with pytest.raises(IndexError):
        skhsi("info x --traceback")


def test_a_missing_extra_is_named(refused, monkeypatch):
    np.save("cube.npy", np.ones((2, 2, 2)))
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert 'pip install "matplotlib' in refused("demo")
    assert 'pip install "matplotlib' in refused("unmix cube.npy -o out")


def test_the_demo_needs_only_matplotlib_and_replaces_only_its_own_picture(
    skhsi, refused, monkeypatch
):
    for module in "rasterio", "h5py", "pooch", "tqdm", "xarray":
        monkeypatch.setitem(sys.modules, module, None)
    first = skhsi("demo")
    assert (first.status, first.err) == (0, "")
    assert float(re.search(r"SAD ([\d.]+)", first.out)[1]) < 0.02
    assert float(re.search(r"AutoClassifier: OA ([\d.]+)", first.out)[1]) > 90
    assert skhsi("demo").out == first.out
    Path("skhsi-demo.png").write_text("somebody's own")
    assert "--overwrite" in refused("demo")


def test_a_potsdam_tile_keeps_its_grid_through_both_jobs(
    skhsi, read_aligned, data_home
):
    image, labels = (
        data_home / "enmap_potsdam" / kind / "enmap_potsdam_tile_96_0.tif"
        for kind in ("images", "labels")
    )
    assert skhsi("unmix -o u", image).status == 0
    assert skhsi("classify -o c --folds 2", image, "--labels", labels).status == 0
    maps, _ = read_aligned("u/abundances.tif", image)
    np.testing.assert_allclose(maps.sum(axis=2), 1, atol=1e-4)
    classes, _ = read_aligned("c/classes.tif", image)
    assert classes.count() == 32 * 32
