"""The time that a new process takes to unmix Samson, first and later."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

from _timing import best_times

PROGRAM = """
from skhsi.datasets import fetch_samson
from skhsi.unmixing import {0}
{0}(3, random_state=0).fit(fetch_samson().scene.pixels())
"""


def python(program: str, **environment: str) -> None:
    command = [sys.executable, "-c", program]
    subprocess.run(command, env={**os.environ, **environment}, check=True)


def main() -> None:
    for name in ("AutoUnmixer", "MVCNMF"):
        with tempfile.TemporaryDirectory() as folder:
            unmix = partial(python, PROGRAM.format(name), NUMBA_CACHE_DIR=folder)
            start = time.perf_counter()
            unmix()
            first = time.perf_counter() - start
            later, bare = best_times(unmix, partial(python, "import sklearn"))
        print(
            f"A new process, {name} on Samson: {first:.1f} s at first (target 20), "
            f"then {later - bare:.2f} s beyond importing scikit-learn (target 1)"
        )


if __name__ == "__main__":
    main()
