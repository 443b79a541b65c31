import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from rasterio import Affine
from rasterio.warp import transform

from skhsi import Scene
from skhsi.io import read_labels, read_scene, write_map


@pytest.fixture
def scene(cube, utm):
    return Scene(cube, **utm)


@pytest.fixture
def geojson(tmp_path, utm):
    """Write ``(properties, kind, coordinates)``, given in columns and rows."""

    def write(*features, crs=None, encoding="utf-8"):
        def place(item):
            if not np.isscalar(item[0]):
                return [place(inner) for inner in item]
            a, _, c, _, e, f = tuple(utm["transform"])[:6]
            x, y = [a * item[0] + c], [e * item[1] + f]
            return [*np.ravel(transform(utm["crs"], crs or "EPSG:4326", x, y)), 35.0]

        document = {"type": "FeatureCollection", "features": []}
        if crs:
            document["crs"] = {"type": "name", "properties": {"name": crs}}
        for properties, kind, cells in features:
            geometry = kind and {"type": kind, "coordinates": place(cells)}
            feature = {
                "type": "Feature",
                "properties": properties,
                "geometry": geometry,
            }
            document["features"].append(feature)
        path = tmp_path / "labels.geojson"
        path.write_text(json.dumps(document, ensure_ascii=False), encoding)
        return path

    return write


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]


def test_a_float_raster_with_no_data(geotiff, cube, scene, utm):
    values = (cube[..., 0] % 3).astype("f4")
    expected = values.astype(int)
    values[0], values[1], expected[:2] = np.nan, 255, 0
    with pytest.warns(UserWarning, match="hold 0"):
        labels = read_labels(geotiff(values, nodata=255, **utm), scene)
    assert_array_equal(labels, expected, strict=True)
    assert set(scene.labelled(labels)[1]) == {1, 2}


def test_rasters_that_are_not_labels(geotiff, cube):
    with pytest.raises(ValueError, match=r"scene\.tif: .* whole numbers"):
        read_labels(geotiff(cube[..., 0] / 7))
    with pytest.raises(ValueError, match="has 5 bands"):
        read_labels(geotiff(cube))


def test_stale_band_lists_do_not_matter_to_labels(envi, cube):
    labels = read_labels(envi(cube[..., :1], "wavelength = {400, 500}", "bbl = {1, 1}"))
    assert_array_equal(labels, cube[..., 0])


@pytest.mark.parametrize(
    ("shape", "change", "shown"),
    [
        ((5, 9), {}, "5 x 9"),
        ((6, 9), {"crs": "EPSG:32632"}, "EPSG:32632"),
        ((6, 9), {"crs": "EPSG:25833"}, "EPSG:25833"),
        ((6, 9), {"transform": Affine(30, 0, 364125, 0, -30, 5809965)}, "364125"),
        ((6, 9), {"transform": Affine(30, 0, 364110, 0, -30, 5809965)}, "364110"),
        ((6, 9), {"transform": Affine(29, 0, 364095, 0, -29, 5809965)}, "29, 0"),
        ((9, 6), {"crs": None, "transform": None}, "9 x 6 pixels, not georeferenced"),
    ],
)
def test_another_grid_is_refused_showing_both(
    geotiff, scene, utm, shape, change, shown
):
    path = geotiff(np.ones(shape, "u1"), **utm | change)
    with pytest.raises(ValueError, match=f"{shown}.*Scene: 6 x 9.*364095.*EPSG:32633"):
        read_labels(path, scene)


@pytest.mark.parametrize("crs", ["EPSG:3035", "EPSG:4326", "EPSG:27700", "EPSG:2193"])
def test_one_crs_in_two_dialects_is_one_grid(cube, tmp_path, crs):
    original = Scene(cube, crs=crs, transform=(0.01, 0, 10, 0, -0.01, 50))
    scene = read_scene(write_map(tmp_path / "scene.img", cube * 1.0, like=original))
    path = write_map(tmp_path / "labels.tif", cube[..., 0], like=original)
    assert_array_equal(read_labels(path, scene), cube[..., 0])


def test_label_tiles(scene, cube, tmp_path):
    windows = [(slice(0, 2), slice(0, 4)), (slice(3, 6), slice(2, 9))]
    expected, paths = np.zeros((6, 9), int), [tmp_path / "a.tif", tmp_path / "b.img"]
    for window, path in zip(windows, paths, strict=True):
        expected[window] = cube[..., 0][window] % 2 + 1
        write_map(path, expected[window], scene.crop(*window), class_names=["x", "y"])
    assert_array_equal(read_labels(paths, scene), expected)
    assert_array_equal(read_labels(paths, scene.crop(slice(1, 4))), expected[1:4])
    write_map(paths[1], [["z"]], scene.crop(slice(1), slice(1)), overwrite=True)
    with pytest.raises(ValueError, match="Class 1 is 'x' in"):
        read_labels(paths, scene)


def test_a_label_map_keeps_its_legend(tmp_path):
    labels = read_labels(write_map(tmp_path / "labels.tif", [["a", "b"], ["", "b"]]))
    for same in (labels[:1], labels.copy(), pickle.loads(pickle.dumps(labels))):
        assert same.class_names == {1: "a", 2: "b"}
    assert type(labels == 2) is np.ndarray
    assert type(labels.max()) is np.int64


@pytest.mark.parametrize("crs", [None, "urn:ogc:def:crs:EPSG::32633", "EPSG:3035"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_points_and_polygons(geojson, scene, crs, encoding):
    path = geojson(
        ({"id": 1, "Class": "Wald"}, "Polygon", [box(0, 0, 3, 3), box(1, 1, 2, 2)]),
        ({"id": 2, "Class": "Grün"}, "Point", [8.9, 5.1]),
        ({"id": 3, "Class": "Grün "}, "MultiPolygon", [[box(2, 2, 4, 4)]]),
        ({"id": 4, "Class": "Wald"}, "MultiPoint", [[6.5, 0.5], [99, 99]]),
        ({"id": 5, "Class": None}, "Point", [7.5, 0.5]),
        ({"id": 6, "Class": "Wald"}, None, None),
        crs=crs,
        encoding=encoding,
    )
    labels = read_labels(path, scene)
    assert labels.class_names == {1: "Grün", 2: "Wald"}
    assert labels.tolist() == [
        [2, 2, 2, 0, 0, 0, 2, 0, 0],
        [2, 0, 2, 0, 0, 0, 0, 0, 0],
        [2, 2, 0, 1, 0, 0, 0, 0, 0],
        [0, 0, 1, 1, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 0, 0, 1],
    ]


@pytest.mark.parametrize(
    ("classes", "values", "names"),
    [
        ([7, 3], [7, 3], {}),
        ([7.0, "3"], [7, 3], {}),
        ([10, 0], [2, 1], {1: "0", 2: "10"}),
        (["a", 5], [2, 1], {1: "5", 2: "a"}),
    ],
)
def test_numbers_as_classes(geojson, scene, classes, values, names):
    points = [({"c": c}, "Point", [i + 0.5, 0.5]) for i, c in enumerate(classes)]
    labels = read_labels(geojson(*points), scene)
    assert (labels[0, :2].tolist(), labels.class_names) == (values, names)


def test_an_unclear_field_is_asked_for(geojson, scene):
    path = geojson(({"level_1": "a", "level_2": "b"}, "Point", [0.5, 0.5]))
    with pytest.raises(ValueError, match=r"field=.*level_1.*level_2"):
        read_labels(path, scene)
    assert read_labels(path, scene, field="level_2").class_names == {1: "b"}


def test_features_that_miss_the_scene(geojson, scene, cube):
    outside = ({"c": "far"}, "Point", [500, 500])
    with pytest.raises(ValueError, match="Is its CRS right"):
        read_labels(geojson(outside), scene)
    with pytest.warns(UserWarning, match="far"):
        read_labels(geojson(outside, ({"c": "near"}, "Point", [1, 1])), scene)
    with pytest.raises(ValueError, match="georeferenced scene"):
        read_labels(geojson(outside), Scene(cube))


def test_a_crs_that_is_missing_or_not_a_code(geojson, scene):
    path = geojson(({"c": 1}, "Point", [0.5, 0.5]), crs="EPSG:32633")
    text = path.read_text()
    path.write_text(text.replace('"crs"', '"other"'))
    with pytest.raises(ValueError, match="not a longitude and latitude"):
        read_labels(path, scene)
    path.write_text(text.replace("EPSG:32633", "local.prj"))
    with pytest.raises(ValueError, match="not a code"):
        read_labels(path, scene)


def test_a_class_numbered_0_is_not_lost_in_silence(geotiff, tmp_path):
    classes = np.uint8([[0, 1, 255], [0, 2, 2]])
    with pytest.warns(UserWarning, match="2 pixels .* another no-data value"):
        read_labels(geotiff(classes, nodata=255))
    named = write_map(tmp_path / "named.tif", classes % 3, class_names={0: "Water"})
    with pytest.warns(UserWarning, match="calls 0 'Water'"):
        read_labels(named)


def test_several_geojson_files_are_refused_with_the_cause(cube, utm):
    with pytest.raises(ValueError, match="Merge the layers"):
        read_labels(["a.geojson", "b.geojson"], like=Scene(cube, **utm))
