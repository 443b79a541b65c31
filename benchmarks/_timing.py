"""Side-by-side timing that holds up on a noisy machine."""

import time
import tracemalloc
from collections.abc import Callable

# Idle BLAS and OpenMP threads spin this long, and would slow the next contender.
SETTLE_SECONDS = 0.15


def best_times(
    *contenders: Callable[[], object], repeats: int = 5, warm_up: bool = True
) -> list[float]:
    """Return each function's least time, taking turns, after one warm-up each."""
    best = [float("inf")] * len(contenders)
    for turn in range(-warm_up, repeats):
        for position, contender in enumerate(contenders):
            time.sleep(SETTLE_SECONDS)
            start = time.perf_counter()
            contender()
            if turn >= 0:
                best[position] = min(best[position], time.perf_counter() - start)
    return best


def peak_bytes(function: Callable[[], object]) -> int:
    """Return the most heap that a call holds at once, beyond what existed before."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
