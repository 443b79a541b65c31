import numpy as np
import pytest

from skhsi.datasets import simulate_files
from skhsi.io import read_library, read_samples, read_scene


def test_the_files_are_the_same_each_time_and_replace_nothing(tmp_path):
    first, second = simulate_files("town", tmp_path / "a"), simulate_files("town")
    assert first.image.parent == first.folder == tmp_path / "a"
    np.testing.assert_array_equal(*(read_scene(f.image).cube for f in (first, second)))
    np.testing.assert_allclose(read_scene(first.cover).cube.sum(axis=2), 1, rtol=1e-6)
    with pytest.raises(FileExistsError, match="not empty"):
        simulate_files("town", tmp_path / "a")


def test_the_true_objects_lie_on_the_pixels_that_hold_them():
    files = simulate_files("targets")
    scene = read_scene(files.image)
    X, kinds, _ = read_samples(files.truth, scene, "kind")
    library = read_library(files.library)
    nearest = library.match(scene.pixels()).angles[:, 0].argmin()
    assert X.flat_index[kinds == "tarpaulin"][0] == nearest


def test_the_plots_chlorophyll_shows_in_the_red_edge():
    files = simulate_files("fields")
    scene = read_scene(files.image).select_bands(wavelengths=[720, 780])
    X, chlorophyll, _ = read_samples(files.plots, scene, "chlorophyll")
    assert np.corrcoef(X[:, 1] / X[:, 0], chlorophyll)[0, 1] > 0.7
