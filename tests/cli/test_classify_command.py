import json
import re
from pathlib import Path

import numpy as np
import pytest
import rasterio

from skhsi.datasets import make_field_scene
from skhsi.io import read_labels, read_scene, write_map
from skhsi.metrics import area_estimates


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


def test_the_report_holds_out_whole_fields_and_names_lone_ones(skhsi, write_tiff):
    """Each field has its own spectrum, which says nothing of its class."""
    random = np.random.default_rng(0)
    fields = random.random((6, 6, 8)).repeat(10, 0).repeat(10, 1)
    write_tiff("in.tif", random.normal(fields, 0.01))
    classes = random.integers(1, 4, (6, 6))
    classes[0, 0] = 9
    write_tiff("labels.tif", np.kron(classes, np.pad(np.ones((6, 6)), 2)).astype("u1"))
    report = skhsi("classify in.tif --labels labels.tif -o out").out
    line = next(line for line in report.splitlines() if "OA" in line)
    count, oa, _, low, high = map(float, re.findall(r"[\d.]+", line))
    assert count == 35 * 36
    assert low < min(oa, 100 / 3) <= max(oa, 100 / 3) < high < 75
    assert "Too few regions to test, so not in these figures: class 9." in report
    hectares = np.count_nonzero(read_labels("out/classes.tif") == 9) * 0.09
    assert re.search(rf"class 9 +{hectares:.2f} ", report)


def test_a_validation_sample_gives_areas_by_name(skhsi, truth, refused, write_tiff):
    like, names = read_scene("in.tif"), {10: "corn", 20: "oats", 30: "hay"}
    write_map("named.tif", truth.sparse, like, class_names=names)
    is_drawn = np.random.default_rng(0).random((30, 40)) < 0.1
    sample = (truth.labels * is_drawn // 10).astype("u1")
    write_map("points.tif", sample, like, class_names={1: "Corn", 2: "oats", 3: "hay"})
    command = "classify in.tif --labels named.tif --folds 0 --validation"
    result = skhsi(f"{command} points.tif -o out")
    assert not result.err
    mapped = np.asarray(read_labels("out/classes.tif"))
    areas = {label: 0.09 * np.count_nonzero(mapped == label) for label in names}
    expected = area_estimates(
        10 * sample[sample > 0], mapped[sample > 0], areas, class_names=names
    )
    assert expected.oa > 0.9
    assert str(expected) in result.out

    assert "was trained on" in skhsi(f"{command} named.tif -o same").err
    write_tiff("all.tif", truth.labels)
    assert "lie in clumps" in skhsi(f"{command} all.tif -o clumps").err
    write_tiff("other.tif", sample)
    assert "none of the labels'" in refused(f"{command} other.tif -o none")


def test_another_value_may_mean_unlabelled(skhsi, truth, write_tiff):
    write_tiff(
        "from0.tif", np.where(truth.sparse, truth.sparse // 10 - 1, 7).astype("u1")
    )
    result = skhsi("classify in.tif --labels from0.tif --unlabelled 7 -o out --folds 0")
    assert f"{np.count_nonzero(truth.sparse)} labels in 3 classes" in result.out
    assert read_labels("out/classes.tif").class_names == {1: "0", 2: "1", 3: "2"}
