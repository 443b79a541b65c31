import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from pyproj import Geod, Transformer
from rasterio import Affine

from skhsi import Scene, plot
from skhsi.library import SpectralLibrary
from skhsi.scene import Georeference, Swath

CUBE = np.random.default_rng(0).uniform(1, 2, (60, 90, 3))
UTM = Affine(30, 0, 391_234, 0, -30, 5_812_345)
GRIDS = {
    "projected": (32633, UTM),
    "rotated": (32633, UTM @ Affine.rotation(25)),
    "on its side": (32633, UTM @ Affine.rotation(100)),
    "south up": (32633, UTM @ Affine.scale(1, -1)),
    "geographic": (4326, Affine(5e-4, 0, -117.31, 0, -5e-4, 60.2)),
    "mercator": (3857, Affine(30, 0, 1_490_000, 0, -30, 6_890_000)),
    "feet": (2263, Affine(3, 0, 1e6, 0, -3, 2e5)),
}


@pytest.fixture
def ax():
    return Figure().subplots()


def scene_on(name):
    crs, transform = GRIDS[name]
    return Scene(CUBE, crs=crs, transform=transform)


def placed(georeference):
    scene = Scene(CUBE)
    return Scene.from_source(scene.source, scene.bands, georeference)


def ticks(axis):
    labels = [float(t.get_text().replace("−", "-")) for t in axis.get_ticklabels()]
    assert labels
    return zip(axis.get_ticklocs(), labels, strict=True)


def assert_ticks_are_true(ax, transform, tolerance=1e-6):
    bottom = ax.get_ylim()[0] + 0.5
    along_bottom = int(ax.get_xlabel().startswith(("Northing", "Latitude")))
    near = {"abs": tolerance * np.hypot(transform.a, transform.d), "rel": 0}
    for col, value in ticks(ax.xaxis):
        point = transform @ (col + 0.5, bottom)
        assert point[along_bottom] == pytest.approx(value, **near)
    for row, value in ticks(ax.yaxis):
        point = transform @ (0, row + 0.5)
        assert point[1 - along_bottom] == pytest.approx(value, **near)


def scale_bar(ax):
    """Return its length in columns, and the metres that it states."""
    (line,), (text,) = (ax.artists[0].findobj(kind) for kind in (Line2D, Text))
    number, unit = text.get_text().split()
    return line.get_xdata()[1], float(number) * {"m": 1, "km": 1000}[unit]


def geodesic(scene, start, end):
    to_degrees = Transformer.from_crs(scene.crs, 4326, always_xy=True).transform
    ends = [to_degrees(*scene.transform @ cell) for cell in (start, end)]
    azimuth, _, metres = Geod(ellps="WGS84").inv(*ends[0], *ends[1])
    return azimuth, metres


@pytest.mark.parametrize("name", GRIDS)
def test_ticks_scale_and_shape_agree_with_the_ground(ax, name):
    scene = scene_on(name).crop(slice(7, 55), slice(11, 90))
    plot.plot_false_colour(scene, ax=ax)
    assert_ticks_are_true(ax, scene.transform)
    columns, metres = scale_bar(ax)
    assert 0.15 < columns / scene.shape[1] <= 0.4
    across = geodesic(scene, (0, 24), (columns, 24))[1]
    down = geodesic(scene, (40, 0), (40, columns))[1]
    assert across == pytest.approx(metres, rel=2e-3)
    assert ax.get_aspect() == pytest.approx(down / across, rel=2e-3)


@pytest.mark.parametrize("name", ["rotated", "on its side", "south up"])
def test_a_turned_image_gets_an_arrow_that_points_north(ax, name):
    scene = scene_on(name)
    plot.plot_false_colour(scene, ax=ax)
    _, tip, _, tail, _ = ax.artists[1].findobj(Polygon)[0].get_xy()
    right, up = tip - tail
    assert abs(geodesic(scene, (45, 30), (45 + right, 30 - up))[0]) < 0.5


@pytest.mark.parametrize(
    ("grid", "titles"),
    [
        ({}, ("Column", "Row")),
        ({"transform": UTM}, ("x", "y")),
        (
            {"transform": (2, 0, -90, 0, -2, 80), "crs": 4326},
            ("Longitude (°)", "Latitude (°)"),
        ),
    ],
)
def test_no_scale_bar_where_no_one_scale_is_known(ax, grid, titles):
    plot.plot_false_colour(Scene(CUBE, **grid), ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == titles
    assert not ax.artists


def test_a_map_of_mars_is_measured_on_its_plane(ax, capfd):
    scene = Scene(CUBE, crs="IAU_2015:49910", transform=(18, 0, 1e5, 0, -18, 2e5))
    columns, metres = scale_bar(plot.plot_false_colour(scene, ax=ax))
    assert 18 * columns == pytest.approx(metres)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("step", [1, 2, 7, 100])
def test_a_thinned_map_covers_its_scene(ax, step):
    plot.plot_map(CUBE[::step, ::step, 0], like=scene_on("projected"), ax=ax)
    assert ax.get_xlim() == (-0.5, 89.5)
    assert_ticks_are_true(ax, UTM)


def test_a_map_of_another_scene_is_refused(ax):
    with pytest.raises(ValueError, match="not one of like"):
        plot.plot_map(CUBE[:, :50, 0], like=Scene(CUBE), ax=ax)


def test_a_swath_gets_coordinates_only_if_a_grid_fits_it():
    transform = GRIDS["geographic"][1] @ Affine.rotation(12)
    rows, cols = np.indices(CUBE.shape[:2]) + 0.5
    straight, curved = Figure().subplots(2)
    plot.plot_false_colour(placed(Swath(*transform @ (cols, rows))), ax=straight)
    assert_ticks_are_true(straight, transform)
    plot.plot_false_colour(placed(Swath(*transform @ (cols**1.5, rows))), ax=curved)
    assert curved.get_xlabel() == "Column"


def test_a_lookup_table_places_both_its_pixels_and_its_grid():
    lookup = np.rot90(np.arange(60 * 90).reshape(60, 90))
    crs_text = scene_on("projected").crs.to_wkt()
    scene = placed(Georeference(tuple(UTM)[:6], crs_text, lookup))
    as_measured, on_grid = Figure().subplots(2)
    plot.plot_false_colour(scene, ax=as_measured)
    assert_ticks_are_true(as_measured, UTM @ Affine(0, 1, 0, -1, 0, 90), 1e-4)
    plot.plot_class_map(np.ones(lookup.shape, int), like=scene, ax=on_grid)
    assert_ticks_are_true(on_grid, UTM)


@pytest.mark.parametrize(
    ("values", "options", "limits"),
    [
        ([[1, 3]], {"percentile": 100}, (1, 3)),
        ([[2, 2]], {}, (2, 3)),
        ([[np.nan, np.nan]], {}, (0, 1)),
        ([[5, 6]], {"vmax": 2}, (1, 2)),
        ([[True] + [False] * 999], {}, (0, 1)),
    ],
)
def test_a_maps_colour_scale_is_never_empty(ax, values, options, limits):
    assert plot.plot_map(values, ax=ax, **options).images[0].get_clim() == limits


def test_the_overview_draws_each_endmembers_own_match():
    scene = Scene(CUBE, wavelengths=[500, 600, 700], crs=32633, transform=UTM)
    bands = {"wavelengths": scene.wavelengths}
    found = SpectralLibrary([[1, 2, 3], [1, 2, 4], [3, 2, 1]], list("abc"), **bands)
    library = SpectralLibrary([[30, 20, np.nan], [10, 20, 30]], **bands)
    figure = plot.unmixing_overview(
        scene, found, CUBE[::2, ::2], CUBE[..., 0], library[[1, 1, 0]]
    )
    (spectra,) = (ax for ax in figure.axes if ax.get_title() == "Endmembers")
    dashed = [line.get_ydata() for line in spectra.lines[3:]]
    expected = [[1, 2, 3], np.multiply([1, 2, 3], 1.5**0.5), [3, 2, np.nan]]
    np.testing.assert_allclose(dashed, expected)
    assert sum(ax.get_xlabel() == "Easting (m)" for ax in figure.axes) == 3
    with pytest.raises(ValueError, match="for each endmember"):
        plot.plot_matches(found, library, ax=spectra)
