"""Fill that nobody declared is masked once, by the scene."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhsi import Scene
from skhsi.classification import AutoClassifier, EPFClassifier, SPCADTRFClassifier
from skhsi.datasets import make_field_scene, make_mixed_scene
from skhsi.io import read_scene
from skhsi.preprocessing import MNF, NMFRMSE, SPCA, SPP, PCAFusion, SceneTransformer
from skhsi.unmixing import NFINDR

FIELDS = make_field_scene(shape=(40, 40), n_bands=30, snr=25, random_state=0)
BORDER = np.indices((40, 40))[1] < 5
plants_fill = pytest.mark.filterwarnings("ignore:.* They are taken for fill")


def with_fill(cube, fill, bands=slice(None)):
    cube = cube.copy()
    cube[:, :5, bands] = fill
    return cube


@pytest.fixture(params=["array", "file"])
def scene_of(request, tmp_path):
    def through_a_file(cube, **options):
        np.save(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.npy", cube)
        return read_scene(path, **options)

    return Scene if request.param == "array" else through_a_file


@pytest.mark.parametrize("unit", [1, 1e-4, 1.01])
@pytest.mark.parametrize("fill", [0, -9999, -32768, 65535])
def test_fill_is_masked_with_a_warning_unless_it_is_kept(scene_of, fill, unit):
    cube = unit * with_fill(10_000 * FIELDS.scene.cube, fill)
    with pytest.warns(UserWarning, match="200 pixels .* nodata=nan"):
        assert_array_equal(scene_of(cube).mask, ~BORDER)
    assert scene_of(cube, nodata=np.nan).mask.all()


def test_what_is_declared_or_masked_gets_no_warning(scene_of):
    for fill in 0, -9999:
        cube = with_fill(FIELDS.scene.cube, fill)
        assert_array_equal(scene_of(cube, nodata=fill).mask, ~BORDER)
        assert_array_equal(scene_of(cube, mask=~BORDER).mask, ~BORDER)


@plants_fill
def test_a_lone_marker_in_one_band_is_found_and_goes_with_its_band(scene_of):
    cube = FIELDS.scene.cube.copy()
    cube[39, 38, 7] = -9999
    scene = scene_of(cube)
    assert np.argwhere(~scene.mask).tolist() == [[39, 38]]
    assert scene.drop_bands([7]).mask.all()


@plants_fill
def test_fewer_bands_neither_unmask_fill_nor_mask_dark_pixels(scene_of):
    cube = with_fill(FIELDS.scene.cube, 0)
    cube[20, 20, :2], cube[:, 0] = 0, -9999
    scene = scene_of(cube)
    for part in scene.select_bands([0, 1]), scene.select_bands([0]).load():
        assert_array_equal(part.mask, ~BORDER)
    assert_array_equal(scene_of(cube).crop(cols=slice(7)).mask, ~BORDER[:, :7])


@plants_fill
def test_an_image_that_is_nearly_all_fill(scene_of):
    cube = np.full((300, 300, 30), -999.0)
    cube[-3:, -3:] = FIELDS.scene.cube[:3, :3]
    assert scene_of(cube).mask.sum() == 9


@pytest.mark.parametrize("fill", [-9999, 65535])
@pytest.mark.parametrize(("n_bands", "first_filled"), [(4, 0), (30, 20)])
def test_a_marker_is_never_an_endmember(fill, n_bands, first_filled):
    data = make_mixed_scene(3, shape=(40, 40), n_bands=n_bands, random_state=0)
    cube = with_fill(10_000 * data.scene.cube, fill, slice(first_filled, None))
    declared = NFINDR(3).fit(Scene(cube, nodata=fill).pixels())
    for rows in Scene(cube), cube.reshape(-1, n_bands):
        with pytest.warns(UserWarning, match="200 pixels .* nodata="):
            found = NFINDR(3).fit(rows.pixels() if isinstance(rows, Scene) else rows)
        assert_allclose(found.endmembers_, declared.endmembers_)


def test_bands_of_a_marker_are_dropped_and_a_bright_object_is_not_fill(scene_of):
    cube = FIELDS.scene.cube.copy()
    cube[7, 7] *= 20
    cube[..., :4] = -9999
    with pytest.warns(UserWarning, match="Whole bands hold -9999"):
        scene = scene_of(cube)
    assert scene.band_indices[0] == 4
    assert 7 * 40 + 7 in NFINDR(4).fit(scene.pixels()).indices_


@pytest.mark.parametrize("cls", [SPCA, SPP, PCAFusion, MNF, NMFRMSE, SceneTransformer])
@plants_fill
def test_label_free_steps_learn_as_if_it_were_declared(cls):
    cube = with_fill(FIELDS.scene.cube, -9999)
    found, expected = (
        cls().fit_transform(Scene(cube, mask=mask).pixels()) for mask in (None, ~BORDER)
    )
    assert_allclose(found, expected, atol=1e-8)
    assert_array_equal(found.guidance, expected.guidance)


@pytest.mark.parametrize("fill", [0, -9999, 1e9])
@pytest.mark.parametrize("cls", [AutoClassifier, EPFClassifier, SPCADTRFClassifier])
@plants_fill
def test_a_border_changes_no_label(cls, fill):
    cube = with_fill(FIELDS.scene.cube, fill)
    found, expected = (
        cls().fit(X[::17], y[::17]).predict(X)
        for X, y in (
            Scene(cube, mask=m).labelled(FIELDS.labels) for m in (None, ~BORDER)
        )
    )
    assert_array_equal(found, expected)


@pytest.mark.parametrize("huge", [-3.4028235e38, 9.96921e36, -1.23e34])
def test_huge_values_are_masked(huge):
    cube = with_fill(FIELDS.scene.cube.astype("f4"), huge, 3)
    assert np.array_equal(Scene(cube).mask, ~BORDER)


@pytest.mark.parametrize("background", [0, 0.3])
def test_a_plain_background_is_learned_from(background):
    cube = np.full((20, 20, 20), background, float)
    cube[:, 10:] = np.random.default_rng(0).normal(0.6, 0.02, (20, 10, 20))
    scene = Scene(cube, nodata=None if background else np.nan)
    features = np.asarray(SPCA().fit_transform(scene.pixels()))
    assert len(features) == 400
    assert_allclose([features.min(), features.max()], [0, 1], atol=1e-9)
