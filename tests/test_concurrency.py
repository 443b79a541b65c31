"""The kernels under threads, forked and spawned processes, and a read-only install."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

import skhsi
from skhsi.datasets import make_mixed_scene
from tests.estimators import ESTIMATORS, build

PROGRAM = """
import multiprocessing, sys, threading
import numpy as np
from skhsi.classification import SPCADTRFClassifier
from skhsi.datasets import make_field_scene
from skhsi.preprocessing import SSPP
from skhsi.unmixing import MVCNMF

def both_jobs(data):
    X, y = data.scene.labelled(data.labels)
    labels = SPCADTRFClassifier().fit(X[::20], y[::20]).predict(X)
    return labels, MVCNMF(3, random_state=0).fit_transform(SSPP().fit_transform(X))

def scene():
    return make_field_scene(shape=(90, 90), n_bands=30, random_state=0)

def keep_busy():
    while not done.is_set():
        both_jobs(scene())

if __name__ == "__main__":
    labels, abundances = both_jobs(scene())
    done = threading.Event()
    threading.Thread(target=keep_busy).start()
    try:
        with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
            results = pool.map_async(both_jobs, [scene(), scene()]).get(200)
    finally:
        done.set()
    assert all((a == labels).all() and np.allclose(b, abundances) for a, b in results)
"""


def run_python(*arguments, cwd, **environment):
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_threads_that_share_a_scene_agree_with_a_serial_run():
    def job(cls, data):
        X, y = data.scene.labelled(data.abundances.argmax(axis=2) + 1)
        model = build(cls, data.endmembers, n_endmembers=3).fit(X[::40], y[::40])
        method = getattr(model, "predict", None) or getattr(model, "transform", None)
        return method(X) if method else model.n_endmembers_

    alone, shared = (
        make_mixed_scene(3, shape=(70, 70), n_bands=20, random_state=0) for _ in "ab"
    )
    twice = [cls for cls in ESTIMATORS for _ in "ab"]
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        results = list(pool.map(job, twice, [shared] * len(twice)))
    for cls, first, second in zip(ESTIMATORS, results[::2], results[1::2], strict=True):
        assert_allclose(
            [first, second], [job(cls, alone)] * 2, atol=1e-8, err_msg=cls.__name__
        )


@pytest.mark.parametrize("method", ["spawn"] + ["fork"] * (sys.platform == "linux"))
def test_processes_started_while_kernels_run(method, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    run_python(
        "program.py",
        method,
        cwd=tmp_path,
        OMP_NUM_THREADS="2",
        OPENBLAS_NUM_THREADS="2",
    )


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's cache folder")
@pytest.mark.parametrize("home_is_writable", [True, False])
def test_an_install_folder_that_cannot_hold_the_cache(home_is_writable, tmp_path):
    package = tmp_path / "skhsi"
    shutil.copytree(
        Path(skhsi.__file__).parent,
        package,
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    # Permissions do not stop root, but a file in the place of a folder does.
    for folder in [path.parent for path in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    home = tmp_path / "home"
    home.mkdir() if home_is_writable else home.touch()
    program = (
        "import skhsi.unmixing as u; print(u.__file__, "
        "u.LinearUnmixer([[1, 0], [0, 1]]).fit_transform([[2, 0]]))"
    )
    places = {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "NUMBA_CACHE_DIR": "",
    }
    printed = run_python("-c", program, cwd=tmp_path, **places)
    assert printed.startswith(str(package))
    assert printed.endswith("[[1. 0.]]\n")
    assert any(tmp_path.rglob("*.nbi")) == home_is_writable


POOL_PROGRAM = """
import numpy as np
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
from skhsi.unmixing import VCA

def counts():
    return {x["num_threads"] for x in threadpool_info() if x["user_api"] == "blas"}

rows, before = np.random.default_rng(0).random((3000, 20)), counts()
with ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda _: VCA(3).fit(rows), range(24)))
    assert counts() == before
    with threadpool_limits(1):  # While the pool's threads live.
        assert counts() <= {1}
    assert counts() == before
"""


def test_fits_in_a_thread_pool_leave_the_limits_with_the_user(tmp_path):
    run_python("-c", POOL_PROGRAM, cwd=tmp_path, OMP_NUM_THREADS="2")
