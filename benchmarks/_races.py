"""skhsi against a peer, on one thread and on all, as a row of a Markdown table."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import joblib
from _timing import best_times
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from skhsi import Pixels, Scene

N_CORES = joblib.cpu_count()
# Contenders take turns for about this long, and at least once after the warm-up.
SECONDS_A_RACE = 2
MAX_REPEATS = 5


def fresh(cube) -> Pixels:
    """Return the pixels of a new scene, of which skhsi's cache holds nothing."""
    return Scene(cube).pixels()


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Give skhsi, BLAS, OpenMP and joblib this many threads."""
    with threadpool_limits(count), joblib.parallel_config("threading", n_jobs=count):
        yield


def n_threads() -> int:
    """Return the count that ``threads`` set, for a peer that must be told it."""
    return joblib.effective_n_jobs(None)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def rounded(number: float) -> str:
    """Write a number to two figures, since timings hold no more."""
    return f"{float(f'{number:.2g}'):g}"


def print_race_header(quality: str = "Quality") -> None:
    print_header("Job", "Peer", "skhsi, s", "Faster by", "On one thread", quality)


def race(
    job: str,
    ours: Callable[[], Any],
    peer_name: str,
    peer: Callable[[], Any],
    quality: Callable[[Any, Any], str],
    blas: Callable[[], object] | None = None,
) -> None:
    """Print skhsi's time on all cores, its speed-ups, and ``quality`` of the results.

    ``blas`` makes only the matrix products and eigensolves that the job needs. Its
    share of skhsi's time on one thread shows how little is left to gain.
    """
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        with threads(N_CORES):
            our_result, (peer_result, seconds) = ours(), timed(peer)
            repeats = min(int(SECONDS_A_RACE / (seconds + 0.3)) or 1, MAX_REPEATS)
            on_all = best_times(ours, peer, repeats=repeats, warm_up=False)
        with threads(1):
            contenders = filter(None, (ours, peer, blas))
            on_one = best_times(*contenders, repeats=repeats, warm_up=False)
    bound = f" (BLAS {on_one[2] / on_one[0]:.0%})" if blas else ""
    print_row(
        job,
        peer_name,
        rounded(on_all[0]),
        f"{rounded(on_all[1] / on_all[0])}×",
        f"{rounded(on_one[1] / on_one[0])}×{bound}",
        quality(our_result, peer_result),
    )


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    """Return a call's result, and the seconds that it took."""
    start = time.perf_counter()
    return function(), time.perf_counter() - start
