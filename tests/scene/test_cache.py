import os
import pickle
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skhsi import Scene
from skhsi.scene import _cache

pytestmark = pytest.mark.usefixtures("fixed_code")

CALLS = []


@pytest.fixture
def scene():
    CALLS.clear()
    return Scene(np.random.default_rng(0).random((100, 100, 20)))


def scaled(scene, factor):
    CALLS.append(factor)
    time.sleep(0.01)
    return {"values": factor * scene.cube}


def test_a_result_is_computed_once_for_each_scene_and_argument(scene):
    other, derived = Scene(scene.cube + 1), scene.map_pixels(np.sqrt)
    for _ in range(2):
        for source, factor in [(scene, 1), (scene, 2), (other, 1), (derived, 1)]:
            assert_array_equal(
                source.cached(scaled, factor)["values"], factor * source.cube
            )
    scene.map_pixels(np.sqrt).cached(scaled, 1)
    assert CALLS == [1, 2, 1, 1]


def test_threads_share_one_computation(scene):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(partial(scene.cached, scaled), [3] * 8))
    assert CALLS == [3]


def test_a_reader_cannot_spoil_a_result(scene):
    result = scene.cached(scaled, 2)
    assert not result.pop("values").flags.writeable
    assert "values" in scene.cached(scaled, 2)


def test_the_least_recently_used_go_beyond_the_limit(scene, monkeypatch):
    monkeypatch.setattr(_cache, "MAX_BYTES", int(2.5 * scene.cube.nbytes))
    for factor in (1, 2, 1, 3, 1, 2):
        scene.cached(scaled, factor)
    assert CALLS == [1, 2, 3, 2]
    monkeypatch.setattr(_cache, "MAX_BYTES", 100)
    assert_array_equal(scene.cached(scaled, 9)["values"], 9 * scene.cube)
    scene.cached(scaled, 9)
    assert CALLS[4:] == [9, 9]


def test_results_are_freed_with_their_scene_and_never_pickled():
    scene = Scene(np.ones((50, 50, 8)))
    size = len(pickle.dumps(scene))
    derived = scene.map_pixels(np.sqrt)
    derived.cached(scaled, 2)
    assert len(pickle.dumps(scene)) == size
    held = _cache._total_size(_cache._results)
    del scene, derived
    assert _cache._total_size(_cache._results) < held - 50 * 50 * 8 * 8


def test_each_worker_process_computes_once_and_maps_one_copy(scene):
    def task(pixels):
        started = pixels.scene.memo.remember("start", time.perf_counter_ns)
        owner = pixels.scene.source.cube
        while not isinstance(owner, np.memmap) and owner is not None:
            owner = owner.base
        return os.getpid(), started, owner.filename

    pixels = scene.pixels()
    jobs = (joblib.delayed(task)(pixels[start:]) for start in range(12))
    results = joblib.Parallel(n_jobs=2, batch_size=1)(jobs)
    assert os.getpid() not in {pid for pid, _, _ in results}
    assert set(Counter(pid for pid, _, _ in set(results)).values()) == {1}
    assert len({filename for _, _, filename in results}) == 1
