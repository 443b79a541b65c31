"""Time every public estimator at three sizes, in both float types, with its memory.

Name estimators to time only those. The peers are in the speed_*.py scripts; here each
estimator stands beside a plain baseline, which can run at every size.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from functools import cache, partial

from _jobs import ESTIMATORS, Data, baseline_for, data_for, run

SMALL, TENTH, LARGE = (95, 95, 156), (316, 316, 200), (1000, 1000, 200)


def least_time(job: Callable[[], object], budget: float = 3.0) -> float:
    """Return the best of up to five runs, as many as start within a few seconds."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < budget:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


@cache
def baseline_time(baseline: Callable[[Data], object], data: Data) -> float:
    baseline(data)  # Like the estimators, it is timed after a first run.
    return least_time(partial(baseline, data), budget=6.0)


def memory_share(name: str, dtype: str) -> float:
    """Return the peak heap of the large job, input included, output not, over input."""
    data = data_for(name, LARGE, dtype)
    tracemalloc.start()
    output = run(name, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - output.nbytes + data.cube.nbytes) / data.cube.nbytes


def measure(name: str, dtype: str) -> list[str]:
    """Return the figures of one row, for one type."""
    run(name, data_for(name, SMALL, dtype))  # Loads the kernels.
    memory = memory_share(name, dtype)
    times = {
        shape: least_time(partial(run, name, data_for(name, shape, dtype)))
        for shape in (SMALL, TENTH, LARGE)
    }
    figures = []
    for shape, unit in (SMALL, 1000), (LARGE, 1):
        plain = baseline_time(baseline_for(name), data_for(name, shape, dtype))
        figures += [unit * times[shape], times[shape] / plain]
    rounded = [f"{float(f'{figure:.2g}'):g}" for figure in figures]
    return [*rounded, f"{times[LARGE] / times[TENTH]:.1f}", f"{memory:.1f}"]


def main(
    names: list[str] | None = None, dtypes: tuple[str, ...] = ("float32", "float64")
) -> None:
    print(
        "| Estimator | Baseline | Small, ms | × baseline | Large, s | × baseline "
        "| 10× pixels | Memory |\n" + "| --- " * 8 + "|"
    )
    for name in names or ESTIMATORS:
        figures = zip(*(measure(name, dtype) for dtype in dtypes), strict=True)
        baseline = baseline_for(name).__name__.replace("_", " ")
        cells = [f"`{name}`", baseline, *map(" / ".join, figures)]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="ESTIMATOR")
    parser.add_argument("--dtype", choices=["float32", "float64"])
    options = parser.parse_args()
    main(options.names, (options.dtype,) if options.dtype else ("float32", "float64"))
