"""What threads gain, for the kernels that have no peer to be raced against."""

from functools import partial

from _jobs import data_for, run
from _races import N_CORES, print_header, print_row, rounded, threads
from _timing import best_times

NAMES = ["SPP", "SSPP", "BTC", "SOMPClassifier"]


def on_threads(count: int, name: str) -> None:
    with threads(count):
        run(name, data_for(name, (500, 500, 200), "float32"))


if __name__ == "__main__":
    print_header("500 × 500 × 200", "One thread, s", f"Faster on {N_CORES} by")
    for name in NAMES:
        jobs = (partial(on_threads, count, name) for count in (1, N_CORES))
        on_one, on_all = best_times(*jobs, repeats=2)
        print_row(f"`{name}`", rounded(on_one), f"{rounded(on_one / on_all)}×")
