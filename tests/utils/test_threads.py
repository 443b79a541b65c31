import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from skhsi.utils import threads
from skhsi.utils.threads import run_blocks


def blas_threads():
    return [x["num_threads"] for x in threadpool_info() if x["user_api"] == "blas"]


def slow_identity(block):
    time.sleep(0.002)
    return threading.get_ident()


def test_blocks_come_back_in_order():
    assert run_blocks(lambda b: (b.start, b.stop), 7, 3) == [(0, 3), (3, 6), (6, 7)]


@pytest.mark.parametrize("limit", [1, 2])
def test_follows_the_blas_limit_and_restores_it(limit):
    with threadpool_limits(limit, "blas"):
        before = blas_threads()
        assert len(set(run_blocks(slow_identity, 50, 1))) == min(before)
        assert blas_threads() == before


def test_an_error_stops_the_work_and_reaches_the_caller():
    visited = []

    def fail_early(block):
        visited.append(slow_identity(block))
        if block.start == 2:
            raise ZeroDivisionError

    with threadpool_limits(2, "blas"), pytest.raises(ZeroDivisionError):
        run_blocks(fail_early, 1000, 1)
    assert len(visited) < 1000


def test_nested_and_concurrent_calls_finish():
    def total(_):
        return sum(run_blocks(lambda b: sum(run_blocks(lambda c: 1, 9, 1)), 9, 1))

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = blas_threads()
        assert set(pool.map(total, range(20))) == {81}
        assert blas_threads() == before


@pytest.mark.parametrize(("variable", "n_threads"), [("1", 1), ("2,1", 2)])
def test_with_no_blas_the_environment_decides(monkeypatch, variable, n_threads):
    monkeypatch.setattr(threads, "_blas_threads", list)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert len(set(run_blocks(slow_identity, 50, 1))) == n_threads
