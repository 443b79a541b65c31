import tracemalloc
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import uniform_filter
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhsi import Scene
from skhsi.classification import BTC, EPFClassifier, SOMPClassifier
from skhsi.datasets import make_field_scene
from skhsi.io import apply_to_file, read_labels, read_scene
from skhsi.io._applying import blocks as _blocks
from skhsi.preprocessing import DTRF, SPCA, SPP, PCAFusion
from skhsi.scene import _cache, _stored, _tiling
from skhsi.unmixing import LinearUnmixer

apply = partial(apply_to_file, progress=False)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_blocks, "BATCH_BYTES", 256 * 300)
    monkeypatch.setattr(_stored, "TILE_BYTES", 2**13)


@pytest.fixture
def values():
    cube = np.random.default_rng(0).integers(1, 999, (70, 50, 6), "int16")
    cube[10:30] = cube[40, 7] = -1
    return cube


@pytest.fixture(params=["envi", "tiled GeoTIFF"])
def path(request, envi, geotiff, values):
    if request.param == "envi":
        return envi(values, "data ignore value = -1", interleave="bil")
    return geotiff(values, nodata=-1, tiled=True, blockxsize=16, blockysize=16)


@pytest.fixture
def pixels(path):
    return read_scene(path).load().pixels()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "map.tif"


def test_a_foreign_pipeline_equals_its_result_in_memory(path, pixels, out):
    model = make_pipeline(StandardScaler(), PCA(3)).fit(pixels)
    result = read_scene(apply(model, path, out))
    assert_allclose(result.cube, pixels.to_image(model.transform(pixels)), atol=1e-5)
    assert result.band_names.tolist() == ["pca0", "pca1", "pca2"]


def test_text_classes_and_probabilities(path, pixels, out):
    y = np.where(pixels[:, 0] > 500, "wet", "dry")
    model = make_pipeline(StandardScaler(), LogisticRegression())
    search = GridSearchCV(model, {"logisticregression__C": [1]}, cv=2).fit(pixels, y)
    labels = read_labels(apply(search, path, out, colors={"wet": "#0000ff"}))
    assert labels.class_names == {1: "dry", 2: "wet"}
    assert labels.colors[2] == (0, 0, 255)
    assert_array_equal(labels, pixels.to_image(1 + (search.predict(pixels) == "wet")))
    chances = read_scene(
        apply(search, path, out, method="predict_proba", overwrite=True)
    )
    assert chances.band_names.tolist() == ["dry", "wet"]
    assert_allclose(chances.pixels(), search.predict_proba(pixels), atol=1e-5)


def test_cluster_0_and_float_classes_are_kept(path, pixels, out):
    clusters = KMeans(3, n_init=1, random_state=0).fit(pixels)
    result = read_scene(apply(clusters, path, out))
    assert_array_equal(result.pixels()[:, 0], clusters.labels_)
    model = LogisticRegression().fit(pixels / 999, 4.0 + clusters.labels_)
    labels = read_labels(apply(model, path, out, class_names={4: "a"}, overwrite=True))
    assert_array_equal(labels, pixels.to_image(model.predict(pixels), fill=0))


def test_regressors_and_functions(path, pixels, out):
    model = LinearRegression().fit(pixels, pixels[:, 0] / 2)
    assert_allclose(
        read_scene(apply(model, path, out)).pixels(), pixels[:, :1] / 2, 1e-2
    )
    apply(lambda X: X.max(axis=1), path, out, overwrite=True)
    assert_array_equal(read_scene(out).pixels()[:, 0], np.max(pixels[:, :6], axis=1))


def test_emit_lands_on_its_map_grid(emit, out):
    apply(lambda X: X[:, 0], emit, out)
    expected = np.rot90(read_scene(emit).cube[..., :1])
    assert_array_equal(read_scene(out).cube[1:-1, 1:-1], expected)


CALLS = []


def blur(cube, mask, reach):
    CALLS.append((reach, cube.shape))
    return uniform_filter(
        np.where(mask[..., None], cube, 0), 2 * reach + 1, axes=(0, 1)
    )


def two_filters(pixels):
    """Stands for a spatial model whose filters get tiles of different sizes."""
    wide = pixels.scene.map_image(partial(blur, reach=2), reach=2)
    narrow = pixels.scene.map_pixels(partial(np.take, indices=[0], axis=1), 1)
    narrow = narrow.map_image(partial(blur, reach=1), reach=1)
    return np.hstack([pixels.on(wide), pixels.on(narrow)])


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(_tiling, "MAX_IMAGE_BYTES", 8 * 2**14)
    monkeypatch.setattr(_tiling, "FILTER_TILE_BYTES", 2**14)
    monkeypatch.setattr(_tiling, "MIN_SIDE", 8)


def test_tiles_agree_and_each_is_filtered_once(path, pixels, out, request, monkeypatch):
    expected = pixels.to_image(two_filters(pixels))
    request.getfixturevalue("small_tiles")
    monkeypatch.setattr(_cache, "MAX_BYTES", 20_000)
    monkeypatch.setattr(_cache, "DISK_FACTOR", 0)  # So the order of the tiles matters.
    CALLS.clear()
    assert_allclose(read_scene(apply(two_filters, path, out)).cube, expected, atol=1e-3)
    # Tiles of 8 pixels, of which one row is masked, and of 32. The trial repeats a few.
    assert 8 * 7 <= sum(reach == 2 for reach, _ in CALLS) <= 8 * 7 + 3
    assert sum(reach == 1 for reach, _ in CALLS) == 3 * 2


@pytest.mark.parametrize("model", [two_filters, partial(np.multiply, 2)])
def test_memory_stays_far_below_the_file(envi, out, monkeypatch, model):
    monkeypatch.setattr(_tiling, "MAX_IMAGE_BYTES", 2**22)
    monkeypatch.setattr(_tiling, "FILTER_TILE_BYTES", 2**20)
    monkeypatch.setattr(_tiling, "MIN_SIDE", 64)
    monkeypatch.setattr(_blocks, "BATCH_BYTES", 2**20)
    monkeypatch.setattr(_cache, "MAX_BYTES", 2**24)
    monkeypatch.setattr("skhsi.io._writing.map_values.STRIP_BYTES", 2**20)
    cube = np.random.default_rng(0).random((256, 256, 150), "f4")
    scene = read_scene(envi(cube))
    apply(model, scene.crop(slice(9)), out)
    tracemalloc.start()
    apply(model, scene, out, overwrite=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < cube.nbytes / 2


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(SPCA(), DTRF(((3, 0.5), (12, 0.7))), PCAFusion(), BTC()),
        make_pipeline(SPP(output="shifted"), BTC()),
        EPFClassifier(),
        SOMPClassifier(),
    ],
    ids=["DTRF", "SPP", "EPF", "SOMP"],
)
def test_spatial_models_agree_with_their_labels_in_memory(
    envi, out, model, request, monkeypatch
):
    data = make_field_scene(shape=(130, 40), n_bands=12, snr=12, random_state=0)
    scene = read_scene(envi(data.scene.cube))
    X, y = scene.load().labelled(data.labels)
    expected = model.fit(X[::40], y[::40]).predict(X.scene.pixels())
    request.getfixturevalue("small_tiles")
    monkeypatch.setattr(_blocks, "BATCH_BYTES", 2**18)
    assert len(list(_blocks.BlockJob(model, None, scene).windows())) > 3
    assert np.mean(read_labels(apply(model, scene, out)).ravel() == expected) >= 0.999


def test_linear_unmixing_equals_its_result_in_memory(path, pixels, out):
    model = LinearUnmixer(np.asarray(pixels[:4])).fit(pixels)
    assert_allclose(
        read_scene(apply(model, path, out)).pixels(), model.abundances_, atol=1e-6
    )


def test_progress_is_shown(path, out, capsys):
    apply_to_file(np.asarray, path, out)
    assert "map.tif: 100%" in capsys.readouterr().err
    apply(np.asarray, path, out, overwrite=True)
    assert not capsys.readouterr().err


def test_mistakes_are_found_before_the_work(path, pixels, out):
    sizes = []

    def model(X):
        sizes.append(len(X))
        return X[:, 0]

    with pytest.raises(FileExistsError, match="is an input"):
        apply(model, path, path, overwrite=True)
    with pytest.raises(ValueError, match="2 band names for 1"):
        apply(model, path, out, band_names=["a", "b"])
    assert sum(sizes) < 20
    with pytest.raises(NotFittedError):
        apply(StandardScaler(), path, out)
    with pytest.raises(ValueError, match="no method 'predict'"):
        apply(PCA().fit(pixels), path, out, method="predict")
    with pytest.raises(ValueError, match="not one number or vector"):
        apply(lambda X: X[:1], path, out)
    with pytest.raises(ValueError, match="no valid pixel"):
        apply(model, Scene(np.ones((2, 2, 2)), mask=np.zeros((2, 2))), out)
    assert not out.exists()


def test_an_interrupt_leaves_the_folder_as_it_was(path, out):
    def model(pixels):
        if pixels.coords[:, 0].max() > 60:
            raise KeyboardInterrupt
        return pixels

    apply(np.asarray, path, out)
    before = {file: file.read_bytes() for file in out.parent.iterdir()}
    with pytest.raises(KeyboardInterrupt):
        apply(model, path, out, overwrite=True)
    assert {file: file.read_bytes() for file in out.parent.iterdir()} == before


def test_a_disk_that_fills_during_the_work(path, out):
    resource = pytest.importorskip("resource")
    before = set(out.parent.iterdir())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"Cannot write .*map\.tif"):
            apply(np.asarray, path, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert set(out.parent.iterdir()) == before
