import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist
from sklearn.model_selection import KFold

from skhsi import Scene, plot
from skhsi.datasets import make_mixed_scene
from skhsi.library import SpectralLibrary
from skhsi.model_selection import SpatialBlockKFold
from skhsi.plot._canvas import LONGEST_SIDE, palette
from skhsi.unmixing import LinearUnmixer


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def data():
    return make_mixed_scene(3, shape=(12, 16), n_bands=43, snr=None, random_state=0)


def picture(ax):
    return ax.images[0].get_array()


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_false_colour_takes_the_nearest_bands_and_blanks_masked_pixels(ax):
    cube = np.zeros((2, 3, 4))
    cube[0, 0, 3] = cube[0, 1, 2] = cube[0, 2, 1] = 1
    cube[1, 0] = np.nan
    scene = Scene(cube, wavelengths=[450, 560, 660, 840], nodata=np.nan)
    assert plot.plot_false_colour(scene, ax=ax) is ax
    np.testing.assert_array_equal(picture(ax)[0, :, :3], np.eye(3))
    assert picture(ax)[1, :, 3].tolist() == [0, 1, 1]


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 5, 2), (4, 1, 3)])
def test_false_colour_of_odd_and_flat_images(ax, shape):
    plot.plot_false_colour(np.ones(shape), ax=ax)
    assert picture(ax).shape == (*shape[:2], 4)
    assert np.isfinite(picture(ax)).all()


@pytest.mark.parametrize(
    ("known", "options", "cause"),
    [
        ([1000, 1500, 2000], {"wavelengths": (640, 550, 460)}, "No band is near 640"),
        (None, {"wavelengths": (640, 550, 460)}, "no wavelengths"),
        (None, {"bands": (0, 1)}, "three"),
    ],
)
def test_false_colour_refuses_bands_that_it_lacks(ax, known, options, cause):
    scene = Scene(np.ones((2, 2, 3)), wavelengths=known)
    with pytest.raises(ValueError, match=cause):
        plot.plot_false_colour(scene, ax=ax, **options)


def test_large_images_are_thinned_but_keep_their_coordinates(ax):
    n_rows = 3 * LONGEST_SIDE
    plot.plot_false_colour(np.arange(n_rows * 6.0).reshape(n_rows, 6, 1), ax=ax)
    assert picture(ax).shape[:2] == (LONGEST_SIDE, 2)
    assert ax.get_ylim() == (n_rows - 0.5, -0.5)


@pytest.mark.parametrize(
    ("wavelengths", "pieces"),
    [
        ([400, 410, 420, 440, 450, 460], [3, 3]),
        ([460, 450, 440, 420, 410, 400], [3, 3]),
        ([400, 410, 420, 430, 415, 425, 435], [4, 3]),
        ([*range(400, 500, 2), *range(500, 700, 10)], [70]),
        ([400], [1]),
    ],
)
def test_lines_break_at_gaps_and_overlaps_only(ax, wavelengths, pieces):
    plot.plot_spectra(np.ones(len(wavelengths)), wavelengths, ax=ax)
    runs = np.ma.clump_unmasked(np.ma.masked_invalid(ax.lines[0].get_ydata()))
    assert [run.stop - run.start for run in runs] == pieces


def test_dropped_bands_show_without_wavelengths_and_lone_bands_get_dots(ax):
    cube = np.ones((1, 1, 9))
    cube[..., [4, 6]] = np.nan
    (line,) = plot.plot_spectra(Scene(cube).pixels(), ax=ax).lines
    assert line.get_xdata()[line.get_markevery()].tolist() == [5]


@pytest.mark.parametrize("kept", [[2, 0, 1], [2, 0]])
def test_references_get_their_endmembers_colour(ax, data, kept):
    names = [data.endmember_names[k] for k in kept]
    references = 3 * data.endmembers[kept]
    plot.plot_endmembers(data.endmembers, references, names=names, rescale=True, ax=ax)
    for reference in ax.lines[3:]:
        (twin,) = (
            line
            for line in ax.lines[:3]
            if to_rgba(line.get_color()) == to_rgba(reference.get_color())
        )
        np.testing.assert_allclose(reference.get_ydata(), twin.get_ydata())
    assert len(ax.lines) == 3 + len(kept)
    assert entries(ax)[2] == "material 3 (0.000 rad)"


def test_a_library_of_references_is_resampled_to_the_unmixers_bands(ax, data):
    fine = np.linspace(900, 2500, 300)
    spectra = [np.interp(fine, data.scene.wavelengths, e) for e in data.endmembers]
    library = SpectralLibrary(spectra[::-1], list("cba"), wavelengths=fine)
    unmixer = LinearUnmixer(data.endmembers).fit(data.scene.pixels())
    plot.plot_endmembers(unmixer, library, ax=ax)
    assert [entry[:6] for entry in entries(ax)[:3]] == ["a (0.0", "b (0.0", "c (0.0"]


def test_abundance_maps_share_one_scale(data):
    axes = plot.plot_abundances(
        data.abundances, list("abc"), axes=Figure().subplots(2, 2)
    )
    assert [ax.get_title() for ax in axes] == list("abc")
    assert {ax.images[0].get_clim() for ax in axes} == {(0, 1)}
    np.testing.assert_array_equal(picture(axes[2]), data.abundances[..., 2])
    with pytest.raises(ValueError, match="to_image"):
        plot.plot_abundances(data.abundances[0])


def test_a_spike_does_not_set_the_residuals_scale(ax):
    residual = np.ones((30, 30))
    residual[0, :2] = 1e6, np.nan
    assert plot.plot_residual(residual, ax=ax).images[0].get_clim() == (0, 1)


def test_class_maps_use_the_given_colours_and_leave_unlabelled_blank(ax):
    colors = {7: (255, 0, 0), 300: "blue"}
    plot.plot_class_map([[0, 300, 7]], ["low", "high"], colors=colors, ax=ax)
    assert picture(ax).tolist() == [[[0, 0, 0, 0], [0, 0, 1, 1], [1, 0, 0, 1]]]
    assert entries(ax) == ["low", "high"]


def test_a_class_keeps_its_colour_where_others_are_absent():
    names = {"a": "A", "b": "B"}
    both, one = Figure().subplots(2)
    plot.plot_class_map([["a", "b"]], names, ax=both)
    plot.plot_class_map([["", "b"]], names, ax=one)
    np.testing.assert_array_equal(picture(both)[0, 1], picture(one)[0, 1])
    assert entries(one) == ["B"]


def test_names_are_not_read_as_markup(ax):
    names = ["_bare", r"$\nonsense$"]
    plot.plot_class_map([[1, 2]], names, ax=ax)
    plot.plot_abundances(np.ones((1, 1, 2)), names, axes=ax.figure.subplots(2))
    ax.figure.draw_without_rendering()
    assert entries(ax) == names


@pytest.mark.parametrize("count", [10, 20, 60])
def test_the_palette_never_repeats(count):
    assert pdist(palette(count)).min() > 0.02


def test_folds_show_training_test_and_buffer():
    pixels = Scene(np.ones((8, 12, 2))).pixels()
    splits = list(SpatialBlockKFold(2, block_size=4, buffer=1).split(pixels))
    axes = plot.plot_folds(splits, pixels, axes=Figure().subplots(2))
    assert entries(axes[-1]) == ["training", "test", "left out"]
    keys = [patch.get_facecolor() for patch in axes[-1].get_legend().get_patches()]
    for ax, split in zip(axes, splits, strict=True):
        for rows, key in zip(split, keys, strict=False):
            shown = np.isclose(picture(ax), key).all(axis=2)
            np.testing.assert_array_equal(np.flatnonzero(shown), rows)


def test_a_triangle_keeps_its_sides_in_the_principal_plane(ax, data):
    plot.plot_simplex(data.scene.pixels(), data.endmembers, data.endmembers, ax=ax)
    sides = [pdist(line.get_xydata())[0] for line in ax.lines]
    np.testing.assert_allclose(sides, pdist(data.endmembers))
    with pytest.raises(ValueError, match="transpose"):
        plot.plot_simplex(data.scene.pixels(), data.endmembers.T, ax=ax)


def test_without_axes_a_figure_is_made_and_draws(data):
    pixels = data.scene.pixels()
    axes = [plot.plot_spectra(pixels[:3]), plot.plot_folds(KFold(7), pixels)[0]]
    assert [len(ax.figure.axes) for ax in axes] == [1, 7]
    for ax in axes:
        ax.figure.draw_without_rendering()
        plt.close(ax.figure)


def test_matplotlib_is_needed_only_to_draw():
    code = (
        "import sys; sys.modules['matplotlib'] = None\n"
        "from skhsi.plot import plot_spectra; plot_spectra([1, 2])"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "matplotlib' in run.stderr.splitlines()[-1]


def test_maps_may_be_scenes_which_bring_their_names(ax, data):
    mask = np.tri(12, 16, dtype=bool)
    maps = Scene(data.abundances, mask=mask, band_names=list("abc"))
    last = plot.plot_abundances(maps, axes=Figure().subplots(3))[-1]
    assert last.get_title() == "c"
    plot.plot_residual(maps.select_bands([2]), ax=ax)
    for drawn in last, ax:
        np.testing.assert_array_equal(picture(drawn).filled(np.nan), maps.cube[..., 2])


def test_references_lend_their_names_to_the_simplex():
    vertices = np.eye(3) + 0.1
    X = np.random.default_rng(0).dirichlet(np.ones(3), 50) @ vertices
    ax = plot.plot_simplex(X, vertices[[2, 0, 1]], vertices, names=["a", "b", "c"])
    assert [t.get_text() for t in ax.get_legend().get_texts()][:3] == ["c", "a", "b"]


def test_a_list_of_names_serves_a_map_that_lacks_a_class():
    ax = plot.plot_class_map([[1, 3]], ["corn", "oats", "rye"])
    assert [t.get_text() for t in ax.get_legend().get_texts()] == ["corn", "rye"]
