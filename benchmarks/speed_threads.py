"""Two threads against one, on the jobs whose time is in the kernels."""

from functools import partial

from _jobs import data_for, run
from _timing import compare
from threadpoolctl import threadpool_limits

NAMES = [
    "LinearUnmixer",
    "SparseUnmixer",
    "MESMA",
    "SPP",
    "DTRF",
    "ContinuumRemoval",
    "BTC",
    "OMPClassifier",
    "SOMPClassifier",
]


def on_threads(n_threads: int, name: str) -> None:
    with threadpool_limits(n_threads):
        run(name, data_for(name, (500, 500, 200), "float32"))


def main() -> None:
    for name in NAMES:
        two, one = partial(on_threads, 2, name), partial(on_threads, 1, name)
        compare(f"{name}, 500 x 500, two threads", two, "one thread", one, 1.7, 3)


if __name__ == "__main__":
    main()
