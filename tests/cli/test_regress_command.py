import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.regression.test_auto_regressor import BANDS, samples

SIDE = 30
PLACES = [(row, col) for row in range(0, 24, 4) for col in range(0, SIDE, 4)]
COMMAND = "regress in.tif --samples plots.geojson --field nitrogen -o out"


@pytest.fixture
def truth(write_tiff):
    """Patches of 2 x 2 pixels, above two rows of water and two of no data."""
    X, y = samples(SIDE**2 // 4, noise=0)
    cube, values = (
        each.reshape(SIDE // 2, SIDE // 2, -1).repeat(2, 0).repeat(2, 1)
        for each in (X, y)
    )
    cube[-4:], cube[-2:] = 1.5 * np.exp(-8 * BANDS), -9999
    write_tiff("in.tif", cube.astype("f4"), 400 + 500 * BANDS, nodata=-9999)
    return values[..., 0]


def write_plots(values, places=PLACES, as_polygons=False):
    def geometry(row, col):
        x, y = 4_500_000 + 30 * col, 3_200_000 - 30 * row
        ring = [[x, y], [x + 60, y], [x + 60, y - 60], [x, y - 60], [x, y]]
        if as_polygons:
            return {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Point", "coordinates": [x + 15, y - 15]}

    features = [
        {
            "type": "Feature",
            "geometry": geometry(*at),
            "properties": {"nitrogen": value},
        }
        for at, value in zip(places, values, strict=True)
    ]
    crs = {"type": "name", "properties": {"name": "EPSG:3035"}}
    layer = {"type": "FeatureCollection", "crs": crs, "features": features}
    Path("plots.geojson").write_text(json.dumps(layer))


@pytest.mark.parametrize("as_polygons", [False, True])
def test_it_maps_and_reports(skhsi, truth, read_aligned, as_polygons):
    measured = [truth[at] for at in PLACES]
    write_plots(measured, as_polygons=as_polygons)
    result = skhsi(COMMAND)
    assert (result.status, result.err) == (0, "")
    (values, names), (deviations, _), (unlike, _) = (
        read_aligned(f"out/{name}.tif", "in.tif")
        for name in ("prediction", "deviation", "unlike")
    )
    assert names == ("nitrogen",)
    assert np.std(values[:-4, :, 0] - truth[:-4]) < 0.06
    assert deviations[-4:-2].min() > 3 * deviations[:-4].mean()
    assert unlike[-4:-2].all()
    assert unlike[:-4].mean() < 0.1
    for image in values, deviations, unlike:
        assert image.mask[-2:].all()
        assert not image.mask[:-2].any()

    with open("out/plots.csv") as file:
        table = np.array(list(csv.reader(file))[1:], float)
    assert_allclose(table[:, 1], measured, rtol=1e-6)
    rmse = np.sqrt(np.mean((table[:, 2] - table[:, 1]) ** 2))
    printed = next(line for line in result.out.splitlines() if "95%" in line)
    assert_allclose(float(printed.split()[1]), rmse, rtol=1e-3)
    assert f"48 plots ({192 if as_polygons else 48} pixels)" in result.out
    assert Path("out/report.txt").read_text() in result.out
    assert Path("out/overview.png").stat().st_size > 10_000


def test_a_few_plots_still_map_other_images(skhsi, truth):
    values = ["1", "0", "2.5", None, "-9999", "7"]
    write_plots(values, [*PLACES[:5], (-50, 0)])
    Path("next.tif").write_bytes(Path("in.tif").read_bytes())
    result = skhsi(f"{COMMAND} --apply-to next.tif --format envi")
    assert result.status == 0
    assert len(result.err.splitlines()) == 3  # Off the image, blank, and marked.
    assert "3 plots (3 pixels), where nitrogen is 0 to 2.5" in result.out
    assert "could not be measured" in result.out
    first, second = (Path(f"out/{p}deviation.img").read_bytes() for p in ("", "next_"))
    assert first == second


def test_a_lost_decimal_point_is_named(skhsi, truth):
    measured = [truth[at] for at in PLACES]
    measured[7] = 125
    write_plots(measured)
    result = skhsi(f"{COMMAND} --folds 2")
    assert "The value 125 lies far beyond" in result.err
    assert "at plots 7 (125, predicted" in result.out


def test_a_map_of_noise_is_called_no_better_than_the_mean(skhsi, truth):
    write_plots(np.random.default_rng(1).normal(size=len(PLACES)).tolist())
    assert "not shown to be better" in skhsi(f"{COMMAND} --folds 3").out


@pytest.mark.parametrize(
    ("values", "places", "message"),
    [
        ([3, 3], PLACES[:2], "has the value 3"),
        (["low", "high"], PLACES[:2], "must hold numbers.*'low'"),
        ([1, 2], [(-500, 0), (-600, 0)], "plots.geojson"),
    ],
)
def test_plots_that_teach_nothing_are_refused(refused, truth, values, places, message):
    write_plots(values, places)
    assert re.search(message, refused(COMMAND))
