import numpy as np
import pytest

from skhsi.cli import main
from skhsi.datasets import make_field_scene
from skhsi.io import read_scene

DATA = make_field_scene(3, shape=(30, 30), n_bands=12, random_state=0)
JOBS = {
    "abundances": "unmix first.npy -n 3",
    "classes": "classify first.npy --labels labels.npy --folds 0",
}


@pytest.fixture(autouse=True)
def _images(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = np.where(np.arange(12) == 4, np.nan, DATA.scene.cube)
    np.save("first.npy", first)
    np.save("labels.npy", DATA.labels * (np.arange(30) % 3 == 0))
    np.save("whole.npy", DATA.scene.cube)
    np.save("holed.npy", np.where(np.arange(12) == 7, np.nan, DATA.scene.cube))
    np.save("scaled.npy", 1e4 * first)


@pytest.mark.parametrize("name", JOBS)
def test_further_images_get_the_same_model(name):
    assert main(f"{JOBS[name]} -o out --apply-to whole.npy".split()) == 0
    first, further = (
        read_scene(f"out/{prefix}{name}.tif").cube for prefix in ("", "whole_")
    )
    np.testing.assert_allclose(further, first, atol=1e-6)


@pytest.mark.parametrize(
    ("path", "cause"), [("holed.npy", "lacks 1 of"), ("scaled.npy", "units evidently")]
)
def test_an_image_that_does_not_suit_leaves_nothing_behind(
    path, cause, tmp_path, capsys
):
    assert main(f"{JOBS['classes']} -o out --apply-to {path}".split()) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
