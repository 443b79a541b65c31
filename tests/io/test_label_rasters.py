import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from rasterio import Affine

from skhsi import Scene
from skhsi.io import read_labels, read_scene, write_map

CLASSES = np.array([[1, 0, 0, 2, 0, 0], [0, 0, 3, 0, 0, 1], [0, 2, 0, 0, 3, 0]])


@pytest.fixture
def scene(cube, utm):
    return Scene(cube, **utm)


def test_a_float_raster_with_a_rim_of_nan(geotiff, cube, scene, utm):
    values = (cube[..., 0] % 3).astype("f4")
    expected = values.astype(int)
    values[0], expected[0] = np.nan, 0
    labels = read_labels(geotiff(values, **utm), scene)
    assert_array_equal(labels, expected, strict=True)
    assert set(scene.labelled(labels)[1]) == {1, 2}


def test_a_background_of_99(geotiff):
    with pytest.warns(UserWarning, match="99 is taken for unlabelled"):
        labels = read_labels(geotiff(np.where(CLASSES, CLASSES, 99).astype("u1")))
    assert_array_equal(labels, CLASSES)
    rare = np.where(CLASSES == 3, 99, CLASSES).astype("u1")
    assert_array_equal(read_labels(geotiff(rare)), rare)


GAPLESS = np.kron([[0, 1, 2], [3, 2, 0], [1, 3, 1]], np.ones((8, 8), "u1")).astype("u1")


@pytest.mark.parametrize("is_tile", [False, True])
def test_a_map_with_no_gaps_does_not_lose_its_class_0(geotiff, utm, is_tile):
    rng = np.random.default_rng(0)
    scene = Scene(rng.normal(rng.random((4, 6))[GAPLESS], 0.05), **utm)
    path = geotiff(GAPLESS, **utm)
    path = [path] if is_tile else path
    with pytest.raises(ValueError, match=r"128 pixels .* unlabelled=\[\] if it is"):
        read_labels(path, scene)
    assert_array_equal(read_labels(path, scene, unlabelled=[]), GAPLESS + 1)
    assert_array_equal(read_labels(path, scene, unlabelled=0), GAPLESS)


def test_zeros_among_the_classes_are_judged_by_their_spectra(geotiff):
    rng, path = np.random.default_rng(0), geotiff(GAPLESS)
    ground = np.where(GAPLESS, GAPLESS, rng.integers(1, 4, GAPLESS.shape))
    cube = rng.normal(rng.random((4, 6))[ground], 0.05)
    for like in None, Scene(cube):
        with pytest.warns(UserWarning, match="0 is taken for unlabelled"):
            assert_array_equal(read_labels(path, like), GAPLESS)
    assert_array_equal(read_labels(path, Scene(cube, mask=GAPLESS > 0)), GAPLESS)


def test_roads_between_fields_are_unlabelled_whatever_their_spectrum(geotiff):
    labels = GAPLESS + 1
    labels[::8] = labels[:, ::8] = 0
    scene = Scene(np.random.default_rng(0).random((5, 6))[labels])
    assert_array_equal(read_labels(geotiff(labels), scene), labels)


def test_a_jpeg_is_refused(tmp_path):
    image = pytest.importorskip("PIL.Image")
    image.fromarray(CLASSES.astype("u1") * 80).save(tmp_path / "labels.jpg")
    with pytest.raises(ValueError, match=r"JPEG.*PNG or TIFF"):
        read_labels(tmp_path / "labels.jpg")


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


@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    ("fill", "dtype"), [(255, "u1"), (-1, "i2"), (65535, "u2"), (-9999, "f4")]
)
def test_another_background(geotiff, recwarn, fill, dtype, first, is_declared):
    values = np.where(CLASSES, CLASSES - 1 + first, fill).astype(dtype)
    path = geotiff(values, nodata=fill if is_declared else None)
    assert_array_equal(read_labels(path, unlabelled=fill), CLASSES)
    assert not recwarn
    labels = read_labels(path)
    assert_array_equal(labels, CLASSES)
    assert labels.class_names == ({} if first else {1: "0", 2: "1", 3: "2"})
    assert len(recwarn) == (not is_declared or not first)


def test_nan_as_the_background_of_classes_from_0(geotiff):
    with pytest.warns(UserWarning, match="0 for a class"):
        labels = read_labels(geotiff(np.where(CLASSES, CLASSES - 1, np.nan)))
    assert_array_equal(labels, CLASSES)


@pytest.mark.parametrize(
    ("values", "nodata"),
    [
        ([0, 0, 0, 0, 1, 2, 255], None),
        ([0, 0, 0, 0, 1, 2, 255], 255),
        ([1, 1, 2, 2, 255], None),
        ([-1, -1, 1], None),
        ([0, 1, 2, 255, 255, 255], 0),
    ],
)
def test_an_unclear_background_is_asked_for(geotiff, values, nodata):
    with pytest.raises(ValueError, match="unlabelled="):
        read_labels(geotiff(np.int16([values]), nodata=nodata))


def test_unlabelled_settles_it(geotiff):
    path = geotiff(np.uint8([[0, 0, 0, 4, 9, 255]]))
    assert read_labels(path, unlabelled=0).tolist() == [[0, 0, 0, 4, 9, 255]]
    assert read_labels(path, unlabelled=[0, 255]).tolist() == [[0, 0, 0, 4, 9, 0]]
    assert read_labels(path, unlabelled=255).tolist() == [[1, 1, 1, 2, 3, 0]]
    assert read_labels(path, unlabelled=[]).class_names == {
        1: "0",
        2: "4",
        3: "9",
        4: "255",
    }


@pytest.mark.parametrize("values", [[0, 0, 255], [0, 0, 85, 170, 255], [0, 127, 255]])
def test_grey_levels_up_to_255_are_classes(geotiff, values):
    assert read_labels(geotiff(np.uint8([values]))).tolist() == [values]


def test_an_unused_no_data_value_casts_doubt_on_0(geotiff):
    with pytest.warns(UserWarning, match="0 is taken for unlabelled"):
        assert_array_equal(read_labels(geotiff(np.uint8(CLASSES), nodata=255)), CLASSES)


def test_a_legend_says_that_0_is_a_class(tmp_path):
    names = {0: "Water", 2: "Soil"}
    labels = read_labels(write_map(tmp_path / "a.tif", [[0, 0, 2]], class_names=names))
    assert (labels.tolist(), labels.class_names) == (
        [[1, 1, 2]],
        {1: "Water", 2: "Soil"},
    )


def test_a_legend_that_leaves_0_out_makes_it_unlabelled(tmp_path):
    like = Scene(np.ones((1, 4, 2)), mask=[[1, 1, 1, 0]])
    path = write_map(tmp_path / "a.tif", [[0, 1, 1, 1]], like, class_names=["oak"])
    assert read_labels(path).tolist() == [[0, 1, 1, 0]]


def test_tiles_share_one_numbering(geotiff, scene, utm):
    paths = [
        geotiff(
            np.uint8([[value, 255, 255]]),
            f"{value}.tif",
            crs=utm["crs"],
            transform=Affine(30, 0, 364095, 0, -30, 5809965 - 30 * value),
        )
        for value in (0, 1)
    ]
    labels = read_labels(paths, scene, unlabelled=255)
    assert (labels[:2, 0].tolist(), labels.sum()) == ([1, 2], 3)


@pytest.fixture
def picture(tmp_path):
    image = pytest.importorskip("PIL.Image")

    def write(ground, suffix="png", palette=False):
        colors = np.uint8(
            [ground, *np.c_[np.eye(3)[::-1] * 200, [255] * 3][:, : len(ground)]]
        )
        drawn = image.fromarray(colors[CLASSES])
        path = tmp_path / f"labels.{suffix}"
        (drawn.quantize() if palette else drawn).save(path)
        return path

    return write


@pytest.mark.parametrize(
    ("ground", "suffix"),
    [([0, 0, 0], "png"), ([255] * 3, "bmp"), ([0, 0, 0], "tif"), ([9, 9, 9, 0], "png")],
)
def test_a_picture_in_colours(picture, ground, suffix):
    labels = read_labels(picture(ground, suffix))
    assert_array_equal(labels, CLASSES)
    assert (labels.class_names[1], labels.colors[3]) == ("#0000c8", (200, 0, 0))


@pytest.mark.filterwarnings("ignore:.*is taken for unlabelled")
@pytest.mark.parametrize("ground", [[0, 0, 0], [255] * 3])
def test_a_palette_may_keep_its_ground_at_any_index(picture, ground):
    labels = read_labels(picture(ground, palette=True))
    assert_array_equal(labels > 0, CLASSES > 0)
    assert [labels.colors[labels[k == CLASSES][0]] for k in (1, 3)] == [
        (0, 0, 200),
        (200, 0, 0),
    ]


def test_a_picture_on_an_unusual_ground_asks(picture):
    with pytest.raises(ValueError, match="unlabelled='#404040'"):
        read_labels(path := picture([64, 64, 64]))
    assert_array_equal(read_labels(path, unlabelled="#404040"), CLASSES)


def test_a_photograph_is_refused(geotiff):
    with pytest.raises(ValueError, match="not a picture of labels"):
        read_labels(
            geotiff(np.random.default_rng(0).integers(0, 255, (30, 30, 3), "u1"))
        )


@pytest.mark.parametrize("name", ["classes_tif.tif", "classes_img.img"])
def test_released_class_maps_open_whole(data_home, name):
    for folder in (data_home / "released").iterdir():
        labels = read_labels(folder / name)
        assert_array_equal(labels, np.load(folder / "expected.npz")["labels"])
        assert sorted(labels.class_names) == sorted(labels.colors) == [1, 2, 3]
