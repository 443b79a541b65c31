"""Speed and memory of classifying at satellite size.

Run ``python benchmarks/speed_large_scenes.py [command line]`` with SKHSI_DATA
set. The scenes are Indian Pines, mirrored out to size with fresh noise, in ENVI files
that take up to 1 GB in the temporary folder. Each command is a new process.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from _timing import best_times
from scipy.ndimage import label
from sklearn.model_selection import cross_val_score

from skhsi.classification import AutoClassifier
from skhsi.datasets import fetch_indian_pines
from skhsi.io import read_scene

NOISE = 10


def write_scene(folder, n_rows, n_cols, n_bands):
    """Write an int16 scene, and return its path and its true classes."""
    pines, random = fetch_indian_pines(download=False), np.random.default_rng(0)
    rows, cols = (
        np.pad(range(145), (0, n - 145), "symmetric") for n in (n_rows, n_cols)
    )
    cube = pines.scene.cube[:, cols, :: 200 // n_bands].astype("f4").transpose(0, 2, 1)
    path = folder / f"scene{n_rows}.img"
    with path.open("wb") as file:
        for row in rows:
            noise = NOISE * random.standard_normal(cube.shape[1:], "f4")
            file.write((cube[row] + noise).astype("<i2").tobytes())
    path.with_suffix(".hdr").write_text(
        f"ENVI\nsamples = {n_cols}\nlines = {n_rows}\nbands = {n_bands}\n"
        "data type = 2\ninterleave = bil\nbyte order = 0\n"
    )
    return path, np.asarray(pines.labels)[rows][:, cols]


def write_polygons(folder, truth, n_labels):
    """Write the labels of whole fields, drawn at random until there are enough."""
    fields = np.zeros(truth.shape, int)
    for code in range(1, truth.max() + 1):
        numbers, _ = label(truth == code, np.ones((3, 3)))
        fields += np.where(numbers, numbers + fields.max(), 0)
    order = 1 + np.random.default_rng(0).permutation(fields.max())
    count = np.searchsorted(np.bincount(fields.ravel())[order].cumsum(), n_labels) + 1
    path = folder / f"labels{n_labels}.npy"
    np.save(path, np.where(np.isin(fields, order[:count]), truth, 0))
    return path


def measure(*arguments):
    """Return a Python process's seconds and its peak resident memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def classify(scene, labels):
    output = ["-o", scene.parent / "out", "--overwrite"]
    return measure("-m", "skhsi", "classify", scene, "--labels", labels, *output)


def time_command(folder):
    scene, truth = write_scene(folder, 1160, 1160, 200)
    labels = write_polygons(folder, truth, 50_000)
    few, memory = min(classify(scene, labels) for _ in range(2))
    print(
        f"skhsi classify with its report, 50,000 labels: {few:.1f} s, {memory:.2f} GB"
    )
    many, memory = classify(scene, write_polygons(folder, truth, 500_000))
    print(f"The same with 500,000 labels: {many / few:.2f}× the time, {memory:.2f} GB")


def time_line(folder):
    def labelled(path, truth):
        X, y = read_scene(path).labelled(truth)
        chosen = np.random.default_rng(0).choice(len(y), 600, replace=False)
        return X[chosen], y[chosen]

    short, long = (write_scene(folder, n_rows, 600, 100) for n_rows in (800, 8000))
    times = best_times(
        lambda: AutoClassifier().fit(*labelled(*short)),
        lambda: AutoClassifier().fit(*labelled(*long)),
        repeats=2,
    )
    X, y = labelled(*long)
    AutoClassifier().fit(X, y)
    folds = np.arange(len(y)) % 5
    splits = [
        (np.flatnonzero(folds != n), np.flatnonzero(folds == n)) for n in range(5)
    ]
    start = time.perf_counter()
    cross_val_score(AutoClassifier(), X, y, cv=splits)
    print(
        f"A fit on 8,000 rows: {times[1]:.1f} s, against {times[0]:.2f} s on 800; "
        f"{times[1] / times[0]:.1f} times as long (target 12 at most). Five folds "
        f"afterwards: {time.perf_counter() - start:.1f} s"
    )


PARTS = {"command": time_command, "line": time_line}


def main(names=()):
    for name in names or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
