import numpy as np
import pytest
from numpy.testing import assert_allclose

from skhsi import Scene
from skhsi.metrics import area_estimates, mapped_areas


def sample_of(counts):
    """Return true and mapped labels, from counts by mapped (row) and true class."""
    mapped, truth = (
        np.indices(np.shape(counts)).reshape(2, -1).repeat(np.ravel(counts), 1)
    )
    return truth, mapped


def test_the_worked_example_of_olofsson_and_others():
    counts = [[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]]
    hectares = 0.09 * np.array([200_000, 150_000, 3_200_000, 6_450_000])
    found = area_estimates(*sample_of(counts), hectares)
    assert_allclose(found.area, [21_158, 11_686, 285_770, 581_386], atol=1)
    assert_allclose(found.area_margin, [6158, 3756, 15_510, 16_282], atol=1)
    assert_allclose(found.users, [0.88, 0.73, 0.93, 0.96], atol=0.005)
    assert_allclose(found.producers, [0.75, 0.85, 0.93, 0.96], atol=0.005)
    assert_allclose([found.oa, found.oa_margin], [0.95, 0.02], atol=0.005)
    assert_allclose(found.to_frame()["area"], found.area)
    assert "21158" in str(found)


def test_margins_match_the_spread_of_repeated_samples():
    random = np.random.default_rng(0)
    shares = np.array([[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.2, 0.1, 0.7]])
    draws = [
        area_estimates(*sample_of(random.multinomial([60, 90, 150], shares)), [2, 3, 5])
        for _ in range(400)
    ]
    assert_allclose(np.mean([d.area for d in draws], 0), [2, 3, 5] @ shares, rtol=0.02)
    for name in "area", "users", "producers", "oa":
        spread = np.std([getattr(draw, name) for draw in draws], axis=0)
        margins = np.mean([getattr(draw, f"{name}_margin") for draw in draws], axis=0)
        assert_allclose(margins, 1.96 * spread, rtol=0.12)


def test_a_class_that_the_map_lacks_still_gets_an_area():
    found = area_estimates([*"aabc"], [*"aabb"], {"a": 6, "b": 4})
    assert found.area.tolist() == [6, 2, 2]
    assert (found.producers[2], np.isnan(found.users[2])) == (0, True)


def test_gaps_in_the_sample_are_named():
    with pytest.warns(UserWarning, match=r"\['Oats'\].* 20% of the map"):
        area_estimates([1, 1], [1, 1], {1: 8, 2: 2}, class_names={2: "Oats"})
    with pytest.warns(UserWarning, match="Only one sample point"):
        found = area_estimates([1, 1, 2], [1, 1, 2], {1: 8, 2: 2})
    assert_allclose(found.area_margin, 1.96, rtol=1e-4)
    with pytest.raises(ValueError, match=r"\[2\], which have no area"):
        area_estimates([1, 1], [1, 2], {1: 8})
    with pytest.raises(ValueError, match="dict from label to area"):
        area_estimates([1, 1], [1, 1], [8, 2])


@pytest.mark.parametrize(
    ("grid", "unit", "total"),
    [
        ({}, "pixels", 180 * 4),
        ({"transform": (100, 0, 0, 0, -100, 0), "crs": "EPSG:2263"}, "hectares", 66.89),
        (
            {"transform": (90, 0, -180, 0, -1, 90), "crs": "EPSG:4326"},
            "hectares",
            5.1007e10,
        ),
    ],
    ids=["no grid", "feet", "the globe"],
)
def test_mapped_areas(grid, unit, total):
    labels = np.tile([1, 1, 5, 0], (180, 1))
    areas, found = mapped_areas(labels, Scene(np.ones((180, 4, 1)), **grid))
    assert (areas, found) == (pytest.approx({1: total / 2, 5: total / 4}, 1e-4), unit)


def test_web_mercator_does_not_swell_areas():
    north = np.radians(52.5)
    top = 6378137 * np.arcsinh(np.tan(north))
    grid = {"crs": "EPSG:3857", "transform": (100, 0, 1.5e6, 0, -100, top)}
    areas, _ = mapped_areas([[1]], Scene(np.ones((1, 1, 3)), **grid))
    assert areas[1] == pytest.approx(np.cos(north) ** 2, 0.003)  # As on a sphere.
