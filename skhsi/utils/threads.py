"""Spread blocks of work over the cores, safely under threads and forks.

skhsi uses as many threads as BLAS may, so ``OMP_NUM_THREADS``, threadpoolctl,
joblib's workers and Dask's all limit it in the way that they limit NumPy.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before the libraries are listed)
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class _Cores:
    """Counts the threads at work in this process, so that they share the cores.

    ``callers`` are the threads inside ``serial_blas``, and ``n_helpers`` the pool's
    threads that ``run_blocks`` has borrowed. It borrows none beyond ``n_allowed`` in
    all.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="skhsi")
        self.callers: list[int] = []
        self.n_helpers = 0
        self.n_allowed = 1
        self.blas_limits: list[Any] = []

    def reset_after_fork(self) -> None:
        """Forget the parent's threads, which a fork does not copy."""
        for limit in self.blas_limits:
            with limit:  # Leaving it gives BLAS its threads back.
                pass
        _Cores.__init__(self)

    @contextmanager
    def borrow(self, wanted: int) -> Iterator[int]:
        """Reserve up to ``wanted`` idle cores, and yield how many there were."""
        with self.lock:
            n_idle = self.n_allowed - len(set(self.callers)) - self.n_helpers
            granted = max(0, min(wanted, n_idle))
            self.n_helpers += granted
        try:
            yield granted
        finally:
            with self.lock:
                self.n_helpers -= granted


_cores = _Cores()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_cores.reset_after_fork)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, leaving its cores to ``run_blocks``.

    Idle BLAS threads spin for a while after each call, so code that alternates
    small matrix products with kernels should run wholly inside this context.
    """
    caller = threading.get_ident()
    with _cores.lock:
        if not _cores.callers:
            counts = _blas_threads()
            _cores.n_allowed = min(counts) if counts else _threads_without_blas()
        _cores.callers.append(caller)
    try:
        with _one_blas_thread():
            yield
    finally:
        with _cores.lock:
            _cores.callers.remove(caller)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Limit BLAS unless it is limited, and lift the limit from the same thread.

    MKL's limit belongs to a thread. OpenBLAS's belongs to the process, and from
    threadpoolctl 3.8 only the thread that set it can change it, until that thread
    leaves its ``with`` block.
    """
    held = ExitStack()
    with _cores.lock:
        before = _blas_threads()
        if max(before, default=1) > 1:
            limit = held.enter_context(_blas().limit(limits=1))
            _cores.blas_limits.append(limit)
            held.callback(_cores.blas_limits.remove, limit)
            if _blas_threads() == before:  # Another thread has control.
                held.close()
    try:
        yield
    finally:
        with _cores.lock:
            held.close()


def _blas_threads() -> list[int]:
    counts = (library.num_threads for library in _blas().lib_controllers)
    return [count for count in counts if count]


def _threads_without_blas() -> int:
    """Follow the environment where threadpoolctl knows no BLAS, as with Apple's."""
    wanted = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return int(wanted) if wanted.isdecimal() and int(wanted) else joblib.cpu_count()


def run_blocks(
    function: Callable[[slice], Result], n_items: int, block_size: int
) -> list[Result]:
    """Call ``function`` on consecutive slices of ``range(n_items)``, in threads.

    The slices and the order of the results do not depend on the thread count.
    Nested and concurrent calls share the cores.
    """
    starts = range(0, n_items, block_size)
    results: list[Any] = [None] * len(starts)
    pending = enumerate(starts)

    def work() -> None:
        try:
            for position, start in pending:
                block = slice(start, min(start + block_size, n_items))
                results[position] = function(block)
        finally:
            for _ in pending:  # After an error or an interrupt, stop the others.
                pass

    with serial_blas(), _cores.borrow(len(starts) - 1) as n_helpers:
        helpers = [
            _cores.pool.submit(_one_blas_thread()(work)) for _ in range(n_helpers)
        ]
        try:
            work()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()
    return results
