"""A real cluster of worker processes on loopback."""

import os
from functools import partial

import joblib
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline

from skhsi.classification import BTC
from skhsi.datasets import make_field_scene
from skhsi.io import apply_to_file, dask_backend, read_scene
from skhsi.io._applying import blocks as _blocks
from skhsi.preprocessing import DTRF, SPCA

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    # Even with no dashboard, the scheduler would claim port 8787, which may be in use.
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": 50,
    }
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, **options
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def field(envi):
    data = make_field_scene(shape=(60, 50), n_bands=20, snr=10, random_state=0)
    return read_scene(envi(data.scene.cube.astype("f4"))), data.labels


class Fatal(TransformerMixin, BaseEstimator):
    """Logs each call on a worker, and kills the worker that makes the fourth."""

    def __init__(self, folder=None):
        self.folder = folder

    def fit(self, X, y=None):
        self.fitted_ = True
        return self

    def transform(self, X):
        if str(os.getpid()) != self.folder.name:
            with (self.folder / "calls").open("a") as log:
                print(os.getpid(), file=log)
            if len(calls(self.folder)) >= 4 and not (self.folder / "died").exists():
                (self.folder / "died").touch()
                os._exit(1)
        return X


def calls(folder):
    return (folder / "calls").read_text().split()


@pytest.fixture
def fatal(tmp_path, client):
    client.wait_for_workers(2)
    folder = tmp_path / str(os.getpid())
    folder.mkdir()
    yield Fatal(folder)
    assert (folder / "died").exists()
    assert len(set(calls(folder))) >= 2


def test_blocks_survive_a_workers_death(client, fatal, field, tmp_path, monkeypatch):
    scene, labels = field
    X, y = scene.labelled(labels)
    model = make_pipeline(SPCA(), DTRF(), fatal, BTC()).fit(X[::20], y[::20])
    monkeypatch.setattr(_blocks, "BATCH_BYTES", 2**15)
    monkeypatch.setattr("skhsi.scene._tiling.MIN_SIDE", 16)
    path = apply_to_file(
        model, scene, tmp_path / "map.tif", client=client, progress=False
    )
    assert_array_equal(read_scene(path).pixels()[:, 0], model.predict(scene.pixels()))


def test_an_error_on_a_worker_comes_back(client, field, tmp_path):
    def model(pixels):
        if len(pixels) > 100:
            raise ArithmeticError("too many")
        return pixels

    with pytest.raises(ArithmeticError, match="too many"):
        apply_to_file(
            model, field[0], tmp_path / "map.tif", client=client, progress=False
        )
    assert not (tmp_path / "map.tif").exists()


def check_search(step, scene, labels, backend):
    X, y = scene.labelled(labels)
    search = GridSearchCV(
        make_pipeline(SPCA(), DTRF(), step, BTC()),
        {"spca__group_size": [2, 5, 10], "btc__n_atoms": [1, 5]},
        cv=StratifiedKFold(3, shuffle=True, random_state=0),
        error_score="raise",
    )
    expected = search.fit(X[::4], y[::4]).cv_results_["mean_test_score"]
    with backend():
        search.fit(X[::4], y[::4])
    assert len(set(expected)) > 1
    assert_allclose(search.cv_results_["mean_test_score"], expected)


def test_a_search_on_joblibs_own_backend(client, field):
    backend = partial(joblib.parallel_config, "dask", n_jobs=-1)
    check_search("passthrough", field[0].load(), field[1], backend)


def test_a_search_survives_a_workers_death(client, fatal, field):
    check_search(fatal, *field, partial(dask_backend, client))
