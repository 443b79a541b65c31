"""skhsi against a peer, on one thread and on all, as a row of a Markdown table."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import joblib
from _timing import SETTLE_SECONDS, best_times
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
    return f"{number:#.2g}" if number < 9.95 else f"{float(f'{number:.2g}'):.0f}"


def print_race_header() -> None:
    threaded = f"On {N_CORES} threads"
    print_header("Job", "Peer", "skhsi, s", "Faster by", threaded, "Quality")


def race(
    job: str,
    ours: Callable[[], Any],
    peer_name: str,
    peer: Callable[[], Any],
    quality: Callable[[Any, Any], str],
    blas: Callable[[], object] | None = None,
) -> None:
    """Print skhsi's time and lead on one thread, its lead on all, and ``quality``.

    ``quality`` describes the two results. ``blas`` makes only the matrix products and
    eigensolves that the job needs: its share of skhsi's time cannot be tuned away.
    """
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        with threads(N_CORES):
            our_result, start = ours(), time.perf_counter()
            peer_result = peer()
            turn = time.perf_counter() - start + 2 * SETTLE_SECONDS
        repeats = min(int(SECONDS_A_RACE / turn) or 1, MAX_REPEATS)
        with threads(1):
            contenders = filter(None, (ours, peer, blas))
            on_one = best_times(*contenders, repeats=repeats, warm_up=False)
        with threads(N_CORES):
            on_all = best_times(ours, peer, repeats=repeats, warm_up=False)
    share = f" ({on_one[2] / on_one[0]:.0%} BLAS)" if blas else ""
    print_row(
        job,
        peer_name,
        rounded(on_one[0]) + share,
        f"{rounded(on_one[1] / on_one[0])}×",
        f"{rounded(on_all[1] / on_all[0])}×",
        quality(our_result, peer_result),
    )
