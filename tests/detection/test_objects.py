"""Objects, and their points on the ground."""

import geopandas
import numpy as np
import pandas as pd
import pytest

from skhsi import Pixels, Scene
from skhsi.detection import find_objects
from skhsi.io import write_points
from skhsi.scene import Georeference, Swath

SCENE = Scene(np.ones((2, 3, 4)))


def test_objects_join_at_corners_but_not_across_rows_targets_or_images():
    X = Pixels.concatenate([SCENE.pixels(), Scene(np.ones((1, 3, 4))).pixels()])
    scores = np.transpose([[2, 0, 0, 0, 5, 0, 0, 3, 0], [0, 0, 9, 4, 0, 0, 0, 2, 0]])
    objects = pd.DataFrame(find_objects(X[::-1], scores[::-1], [1, 2], ["a", "b"]))
    assert list(objects) == [
        "rank",
        "target",
        "score",
        "n_pixels",
        "row",
        "col",
        "image",
    ]
    assert objects.to_numpy().tolist() == [
        [1, "b", 9, 1, 0, 2, 0],
        [2, "a", 5, 2, 1, 1, 0],
        [3, "b", 4, 1, 1, 0, 0],
        [4, "a", 3, 1, 0, 1, 1],
    ]


def test_scores_of_other_pixels_are_refused():
    with pytest.raises(ValueError, match="scores of 6 pixels"):
        find_objects(SCENE.pixels(), np.ones((2, 3)), 0)


LOOKUP = np.array([[2, -1], [0, 3]])


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (Georeference((0, 2, 10, 3, 0, 20)), [(11, 27.5), (13, 27.5)]),
        (Georeference((1, 0, 0, 0, -1, 9), None, LOOKUP), [(0.5, 8.5), (0.5, 8.5)]),
        (Swath(*np.arange(12.0).reshape(2, 2, 3)), [(2, 8), (5, 11)]),
    ],
)
def test_points_lie_on_any_kind_of_ground(place, expected, tmp_path):
    like = Scene.from_source(SCENE.source, SCENE.bands, place)
    table = pd.DataFrame({"row": [0, 1], "col": [2, 2], "name": ["1", "ü"]})
    points = geopandas.read_file(write_points(tmp_path / "a.gpkg", table, like))
    assert [point.coords[0] for point in points.geometry] == expected
    assert points["name"].tolist() == ["1", "ü"]


@pytest.mark.parametrize(
    ("name", "table", "cause"),
    [
        ("a.shp", {"row": [0], "col": [0]}, "gpkg"),
        ("a.gpkg", {"row": [0]}, "needs a row and a col"),
        ("a.gpkg", {"row": [2], "col": [0]}, "outside"),
    ],
)
def test_bad_points_write_nothing(name, table, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        write_points(tmp_path / name, table, SCENE)
    assert not list(tmp_path.iterdir())
