"""Spread blocks of work over the cores, safely under threads and forks.

skhsi uses as many threads as BLAS may, so ``OMP_NUM_THREADS``, threadpoolctl,
joblib's workers and Dask's all limit it in the way that they limit NumPy.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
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
    """The process's account of the threads that are at work."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.pool = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="skhsi")
        self.callers: list[int] = []
        self.n_helpers = 0
        self.n_allowed = 1
        self.blas_limit: Any = None

    def reset_after_fork(self) -> None:
        """Forget the parent's threads, which a fork does not copy."""
        if self.callers:
            self.blas_limit.restore_original_limits()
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
            counts = [library.num_threads for library in _blas().lib_controllers]
            _cores.n_allowed = min(counts) if counts else joblib.cpu_count()
            _cores.blas_limit = _blas().limit(limits=1)
        _cores.callers.append(caller)
    try:
        yield
    finally:
        with _cores.lock:
            _cores.callers.remove(caller)
            if not _cores.callers:
                _cores.blas_limit.restore_original_limits()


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
        helpers = [_cores.pool.submit(work) for _ in range(n_helpers)]
        try:
            work()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()
    return results
