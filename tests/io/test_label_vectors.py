import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from rasterio.warp import transform

from skhsi import Scene
from skhsi.io import read_labels, read_samples, read_scene

geopandas = pytest.importorskip("geopandas")
shapely = pytest.importorskip("shapely")

ROIS = """; ENVI Output of ROIs (5.3)
; Number of ROIs: 3
; File Dimension: 9 x 6
;
; ROI name: water
; ROI rgb value: {0, 0, 255}
; ROI npts: 2
;
; ROI name: empty
; ROI rgb value: {1, 1, 1}
; ROI npts: 0
;
; ROI name: grass
; ROI rgb value: {0, 200, 0}
; ROI npts: 1
;   ID     X     Y      B1
     1     1     1    0.25
     2     9     1    0.25

     1     2     6    0.50
"""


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


@pytest.fixture
def frame(utm):
    """Make a GeoDataFrame in longitude and latitude, of shapes in columns and rows."""

    def make(*shapes, **columns):
        def place(cells):
            ground = Scene(np.ones((1, 1, 1)), **utm).georeference.to_ground(cells)
            return np.column_stack(transform(utm["crs"], "EPSG:4326", *ground.T))

        placed = shapely.transform(shapes, place)
        return geopandas.GeoDataFrame(columns, geometry=placed, crs=4326)

    return make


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
    with pytest.warns(UserWarning, match="1 (of 6 features|pixels with two)") as caught:
        labels = read_labels(path, scene)
    assert len(caught) == 3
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
    with pytest.warns(UserWarning, match="1 of 2 features|classes ..far") as caught:
        read_labels(geojson(outside, ({"c": "near"}, "Point", [1, 1])), scene)
    assert len(caught) == 2
    with pytest.raises(ValueError, match="georeferenced scene"):
        read_labels(geojson(outside), Scene(cube))


@pytest.mark.filterwarnings("ignore:.*closed ring")
def test_a_ring_left_open_is_closed(geojson, scene):
    path = geojson(({"c": 1}, "Polygon", [box(0, 0, 3, 2)[:-1]]))
    assert read_labels(path, scene).sum() == 6


def test_a_mistyped_feature_is_counted(geojson, scene):
    path = geojson(({"c": 1}, "Point", [0.5, 0.5]), ({"c": 2}, "Point", [1.5, 0.5]))
    path.write_text(path.read_text().replace('"Feature"', '"feature"', 1))
    with pytest.warns(UserWarning, match="left out 1 invalid"):
        read_labels(path, scene)


def test_a_crs_that_is_missing_or_not_a_code(geojson, scene):
    path = geojson(({"c": 1}, "Point", [0.5, 0.5]), crs="EPSG:32633")
    text = path.read_text()
    path.write_text(text.replace('"crs"', '"other"'))
    with pytest.raises(ValueError, match="not a longitude and latitude"):
        read_labels(path, scene)
    path.write_text(text.replace('{"name": "EPSG:32633"}', '{"href": "local.prj"}'))
    with pytest.raises(ValueError, match="not a code"):
        read_labels(path, scene)


@pytest.mark.parametrize("suffix", ["shp", "gpkg", "fgb", "kml", "tab", "zip", None])
def test_any_vector_format(frame, scene, tmp_path, suffix):
    shapes = shapely.box(0, 0, 2, 1), shapely.box(0, 5, 1, 6), shapely.box(8, 0, 9, 2)
    source = frame(*shapes, Name=["Water", "soil", "water "])
    if suffix:
        (tmp_path / "in").mkdir()
        path = tmp_path / f"in/fields.{suffix.replace('zip', 'shp')}"
        source.to_file(path, driver="KML" if suffix == "kml" else None)
        is_zip = suffix == "zip"
        source = (
            shutil.make_archive(tmp_path / "a", "zip", path.parent) if is_zip else path
        )
    labels = read_labels(source, scene)
    names = {name.lower(): value for value, name in labels.class_names.items()}
    assert np.argwhere(labels == names["water"]).tolist() == [
        [0, 0],
        [0, 1],
        [0, 8],
        [1, 8],
    ]
    assert np.argwhere(labels == names["soil"]).tolist() == [[5, 0]]
    assert len(names) == len(labels.class_names) == 2


@pytest.mark.parametrize("name", ["fid", "OBJECTID", "id"])
def test_a_lone_identifier_is_no_class(frame, scene, name):
    points = shapely.points([[0.5, 0.5], [1.5, 0.5], [2.5, 0.5]])
    with pytest.raises(ValueError, match=f"field=.*{name}"):
        read_labels(frame(*points, **{name: [1, 2, 3]}), scene)
    labels = read_labels(frame(*points, **{name: [1, 2, 3], "crop": [5, 5, 6]}), scene)
    assert labels[0, :3].tolist() == [5, 5, 6]


def test_layers_lists_and_unlabelled(frame, scene, tmp_path):
    path, other = tmp_path / "a.gpkg", tmp_path / "b.shp"
    frame(shapely.Point(0.5, 0.5), c=["oak"]).to_file(path, layer="trees")
    frame(*shapely.points([[1.5, 0.5], [2.5, 0.5]]), c=["elm", "?"]).to_file(other)
    labels = read_labels([path, other], scene, unlabelled="?")
    assert (labels[0, :3].tolist(), labels.class_names) == (
        [2, 1, 0],
        {1: "elm", 2: "oak"},
    )
    frame(shapely.Point(0.5, 0.5), c=["road"]).to_file(path, layer="roads")
    with pytest.raises(ValueError, match=r"layer=.*trees"):
        read_labels(path, scene)
    assert read_labels(path, scene, layer="roads").class_names == {1: "road"}


def test_a_shapefile_with_parts_missing(frame, scene, utm, tmp_path):
    path = tmp_path / "a.shp"
    shapes = [shapely.box(i, 0, i + 1, 1) for i in range(4)]
    frame(*shapes, c=[1, 2, 3, 4]).to_crs(utm["crs"]).to_file(path)
    path.with_suffix(".prj").unlink()
    with pytest.warns(UserWarning, match="states no CRS"):
        assert read_labels(path, scene)[0, :4].tolist() == [1, 2, 3, 4]
    for part in (".shp", ".dbf", ".shx"):
        whole = path.with_suffix(part).read_bytes()
        path.with_suffix(part).write_bytes(whole[:-20])
        with pytest.raises(ValueError, match=r"a\.shp is truncated"):
            read_labels(path, scene)
        path.with_suffix(part).write_bytes(whole)


@pytest.mark.parametrize("values", [[80, 0, 35], [0.8, 0.0, 0.35], ["b ", "B", "a"]])
@pytest.mark.parametrize("is_file", [True, False])
def test_samples_keep_their_values(frame, scene, cube, tmp_path, values, is_file):
    plots = (
        shapely.box(0, 0, 2, 1),
        shapely.Point(1.2, 0.9),
        shapely.box(4.1, 3.1, 4.3, 3.3),
    )
    source = frame(*plots, cover=values).set_axis([1, 2, 3])
    if is_file:
        source.to_file(tmp_path / "plots.gpkg", index=False)
    X, y, groups = read_samples(
        tmp_path / "plots.gpkg" if is_file else source, scene, "cover"
    )
    assert X.scene is scene
    assert_array_equal(X, cube[[0, 0, 0, 3], [0, 1, 1, 4]])
    assert_array_equal(y, np.array(values)[[0, 0, 1, 2]], strict=True)
    assert groups.tolist() == [1, 1, 2, 3]


def test_samples_that_cannot_be_used_are_counted(frame, cube, utm):
    mask = np.ones(cube.shape[:2], bool)
    mask[0, 1] = False
    points = shapely.points([[0.5, 0.5], [1.5, 0.5], [2.5, 0.5], [-0.5, 0.5]])
    plots = frame(*points, a=[1.5, 2, None, 4], b=[5, 6, 7, 8]).convert_dtypes()
    with pytest.warns(
        UserWarning, match="2 of 4 .* no valid|1 of 4 .* no value"
    ) as caught:
        _, y, groups = read_samples(plots, Scene(cube, mask=mask, **utm), ["a", "b"])
    assert len(caught) == 2
    assert (y.tolist(), y.dtype, groups.tolist()) == ([[1.5, 5]], float, [0])


def test_a_table_of_plots(scene, tmp_path):
    path = tmp_path / "plots.csv"
    path.write_text(
        "x;y;cover\n364100;5809960;1\n364130;5809960;n/a\n364160;5809960;2\n"
    )
    with pytest.warns(UserWarning, match="no CRS|'n/a' is not a number") as caught:
        X, y, _ = read_samples(path, scene)
    assert (X.flat_index.tolist(), y.tolist(), len(caught)) == (
        [0, 1, 2],
        ["1", "n/a", "2"],
        2,
    )


def plots(path, *values):
    rows = [f"{364100 + 30 * i},5809960,{value}\n" for i, value in enumerate(values)]
    path.write_text("x,y,cover\n" + "".join(rows))
    return path


@pytest.mark.filterwarnings("ignore:.*states no CRS")
def test_missing_values_in_a_table_of_plots(scene, tmp_path):
    with pytest.warns(UserWarning, match="1 of 3 features have no value"):
        X, y, _ = read_samples(plots(tmp_path / "a.csv", 1.5, "NA", 2), scene)
    assert (X.flat_index.tolist(), y.tolist()) == ([0, 2], [1.5, 2])
    with pytest.warns(UserWarning, match="1 features are left out.*-9999"):
        _, y, _ = read_samples(plots(tmp_path / "b.csv", 1, -9999), scene)
    assert y.tolist() == [1]


@pytest.mark.filterwarnings("ignore:.*states no CRS")
def test_samples_from_several_files_keep_their_plots_apart(scene, tmp_path):
    paths = [plots(tmp_path / "a.csv", 5, 6), plots(tmp_path / "b.csv", 7)]
    X, y, groups = read_samples(paths, scene)
    assert (X.flat_index.tolist(), y.tolist()) == ([0, 1, 0], [5, 6, 7])
    assert groups.tolist() == ["0:1", "0:2", "1:1"]
    with pytest.raises(ValueError, match="text in some files"):
        read_samples([*paths, plots(tmp_path / "c.csv", "bare")], scene)


def test_measured_values_are_not_classes(frame, scene):
    with pytest.raises(ValueError, match="read_samples"):
        read_labels(frame(shapely.Point(0.5, 0.5), cover=[0.3]), scene)


def test_samples_come_back_through_a_lookup_table(emit):
    scene = read_scene(emit)
    cells = np.argwhere(scene.georeference.lookup == 10)[:, ::-1] + 0.5
    point = shapely.points(scene.georeference.to_ground(cells))
    X, _, _ = read_samples(
        geopandas.GeoDataFrame({"a": [1]}, geometry=point, crs=4326), scene
    )
    assert X.flat_index.tolist() == [10]


def test_envi_regions(scene, tmp_path):
    path = tmp_path / "rois.txt"
    path.write_text(ROIS, newline="\r\n")
    for like in scene, None:
        with pytest.warns(UserWarning, match="classes ..empty"):
            labels = read_labels(path, like)
        assert labels.shape == (6, 9)
        assert labels[[0, 0, 5], [0, 8, 1]].tolist() == [3, 3, 2]
        assert (labels.sum(), labels.class_names[3], labels.colors[3]) == (
            8,
            "water",
            (0, 0, 255),
        )
    assert read_samples(path, scene)[2].tolist() == [0, 0, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROIS[:-27], "cut short"),
        (ROIS[:-15], "cut short"),
        (ROIS.replace("npts: 2", "npts: 2000000000"), "announces"),
        (ROIS.replace("9 x 6", "6 x 9"), "another grid"),
        (ROIS.replace("9     1", "0     1"), "outside"),
        (ROIS.replace("ID     X     Y", "File X, File Y"), "no columns X and Y"),
    ],
    ids=range(6),
)
def test_faulty_regions(scene, tmp_path, text, message):
    (tmp_path / "rois.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_labels(tmp_path / "rois.txt", scene)
