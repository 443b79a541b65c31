import json
import re
from pathlib import Path

import numpy as np
import pytest
import rasterio

from skhsi.datasets import make_field_scene
from skhsi.io import read_labels, read_scene, write_map


@pytest.fixture
def truth(skhsi, write_tiff):
    """Write a scene, and labels 10, 20 and 30 for a ninth of its pixels."""
    data = make_field_scene(3, shape=(30, 40), n_bands=20, random_state=0)
    data.labels = (10 * data.labels).astype("u1")
    data.sparse = np.zeros_like(data.labels)
    data.sparse[::3, ::3] = data.labels[::3, ::3]
    write_tiff("in.tif", data.scene.cube)
    write_tiff("labels.tif", data.sparse)
    return data


def agreement(predicted, labels):
    return np.mean(predicted[labels > 0] == labels[labels > 0])


def test_it_maps_the_classes_and_reports_their_accuracy(skhsi, truth, read_aligned):
    names, colours = {10: "corn", 20: "oats", 30: "hay"}, {10: (1, 2, 3)}
    like = read_scene("in.tif")
    write_map("named.tif", truth.sparse, like, class_names=names, colors=colours)
    result = skhsi("classify in.tif --labels named.tif -o out --probabilities")
    assert result.status == 0
    classes, _ = read_aligned("out/classes.tif", "in.tif")
    assert agreement(classes[..., 0], truth.labels) > 0.9
    written = read_labels("out/classes.tif")
    assert (written.class_names, written.colors[10]) == (names, (1, 2, 3))
    probabilities, bands = read_aligned("out/probabilities.tif", "in.tif")
    assert list(bands) == list(names.values())
    np.testing.assert_allclose(probabilities.sum(axis=2), 1, atol=1e-5)
    count, accuracy = re.search(r"OA +(\d+) +([\d.]+)", result.out).groups()
    assert int(count) == np.count_nonzero(truth.sparse)
    assert float(accuracy) > 75
    assert Path("out/overview.png").read_bytes().startswith(b"\x89PNG")


def test_the_report_is_not_fooled_by_labels_that_only_cluster(skhsi, write_tiff):
    random = np.random.default_rng(0)
    write_tiff("noise.tif", random.uniform(size=(48, 48, 8)))
    patches = np.kron(random.integers(1, 3, (12, 12)), np.pad(np.ones((2, 2)), 1))
    write_tiff("labels.tif", patches.astype("u1"))
    result = skhsi("classify noise.tif --labels labels.tif -o out")
    assert float(re.search(r"OA +\d+ +([\d.]+)", result.out)[1]) < 65


def test_a_few_points_give_a_map_and_say_why_there_is_no_score(skhsi, truth):
    features = []
    with rasterio.open("in.tif") as image:
        for label, name in (10, "corn"), (20, "oats"):
            x, y = image.xy(*np.argwhere(truth.labels == label)[0])
            point = {"type": "Point", "coordinates": [x, y]}
            features.append(
                {"type": "Feature", "geometry": point, "properties": {"crop": name}}
            )
    crs = {"type": "name", "properties": {"name": "EPSG:3035"}}
    layer = {"type": "FeatureCollection", "crs": crs, "features": features}
    Path("points.geojson").write_text(json.dumps(layer))
    result = skhsi("classify in.tif --labels points.geojson -o out --format envi")
    assert "Accuracy could not be measured" in result.out
    assert read_labels("out/classes.img").class_names == {1: "corn", 2: "oats"}


def test_tiles_are_mosaicked(skhsi, truth, write_tiff, read_aligned):
    for name, left in ("a", 0), ("b", 20):
        write_tiff(f"{name}.tif", truth.scene.cube[:, left : left + 20], left=left)
        write_tiff(f"l{name}.tif", truth.sparse[:, left : left + 20], left=left)
    skhsi("classify a.tif b.tif --labels la.tif lb.tif -o out --folds 0")
    classes, _ = read_aligned("out/classes.tif", "in.tif")
    assert agreement(classes[..., 0], truth.labels) > 0.9


def test_unusable_labels_are_refused(refused, truth, write_tiff):
    write_tiff("shifted.tif", truth.sparse, left=1)
    write_tiff("one.tif", truth.sparse.clip(0, 1))
    write_tiff("classes.tif", truth.sparse)
    assert "another grid" in refused("classify in.tif --labels shifted.tif -o out")
    assert "two classes" in refused("classify in.tif --labels one.tif -o out")
    assert "is an input" in refused(
        "classify in.tif --labels classes.tif -o . --overwrite"
    )
