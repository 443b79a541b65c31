"""The detectors beside Spectral Python, from a file, and as a command.

Run ``python benchmarks/speed_detection.py [float32 float64 local file]``. Both sides
start from one array in memory, learn its background, and score every pixel. Spectral
Python needs 8 GB for it. The file takes 650 MB in the temporary folder.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
import spectral
from _timing import best_times, compare, peak_bytes

from skhsi import Scene
from skhsi.datasets import make_field_scene
from skhsi.detection import ACE, RX, AutoDetector, MatchedFilter
from skhsi.io import apply_to_file, read_scene, write_library
from skhsi.library import SpectralLibrary

PEER, TILE = "Spectral Python", 200
spectral.settings.show_progress = False


def simulate(side, n_bands, dtype):
    """Return copies of one tile of fields, each with its own noise."""
    tile = make_field_scene(shape=(TILE, TILE), n_bands=n_bands, random_state=0)
    copies = -(-side // TILE)
    cube = np.tile((1e4 * tile.scene.cube).astype(dtype), (copies, copies, 1))
    random = np.random.default_rng(0)
    for row in cube:
        row += (30 * random.standard_normal(row.shape, "f4")).astype(dtype)
    return np.ascontiguousarray(cube[:side, :side])


def scores(model, cube):
    """Score an ordinary, writable array, which a Scene copies and screens for fill."""
    return model.fit_transform(Scene(cube).pixels())


def row_scores(model, cube):
    return model.fit_transform(cube.reshape(-1, cube.shape[2]))


def in_memory(dtype):
    cube = simulate(1000, 200, dtype)
    target = 1.5 * cube[0, 0]
    for model, peer in (
        (RX(), partial(spectral.rx, cube)),
        (MatchedFilter(target), partial(spectral.matched_filter, cube, target)),
        (ACE(target), partial(spectral.ace, cube, target)),
    ):
        jobs = [partial(job, model, cube) for job in (row_scores, scores)]
        rows, scene, theirs = best_times(*jobs, peer, repeats=2)
        print(
            f"{type(model).__name__}, {dtype}: {PEER} {theirs:.2f} s; skhsi "
            f"{rows:.2f} s on rows ({theirs / rows:.1f}x), {scene:.2f} s through a "
            f"Scene ({theirs / scene:.1f}x); target 3x",
            flush=True,
        )
    models = RX(), AutoDetector(), AutoDetector(target)
    rx, *auto = best_times(*(partial(scores, m, cube) for m in models), repeats=1)
    for kind, seconds in zip(("anomalies", "a target"), auto, strict=True):
        print(f"AutoDetector, {kind}: {seconds:.2f} s, {seconds / rx:.1f} times RX's")


def local():
    for side, n_bands, window in (
        (100, 20, (3, 11)),
        (70, 50, (5, 15)),
        (30, 200, (5, 21)),
    ):
        cube = simulate(side, n_bands, "f4")
        job = f"Local RX {window}, {side} x {side} x {n_bands}"
        theirs = partial(spectral.rx, cube, window=window)
        compare(job, partial(scores, RX(window), cube), PEER, theirs, 20, repeats=1)


def file():
    with tempfile.TemporaryDirectory() as name:
        path, library = Path(name, "a.img"), Path(name, "a.csv")
        cube = simulate(1200, 224, "i2")
        grid = {"crs": "EPSG:32633", "transform": rasterio.Affine(1, 0, 0, 0, -1, 9e3)}
        with rasterio.open(
            path, "w", "ENVI", 1200, 1200, 224, dtype="i2", interleave="bil", **grid
        ) as image:
            image.write(cube.transpose(2, 0, 1))
        target = 1.5 * cube[0, 0]
        write_library(library, SpectralLibrary([target]))
        del cube

        def stream(model):
            scene, out = read_scene(path), Path(name, "scores.tif")
            model.fit(scene.pixels())
            options = {"method": "transform", "overwrite": True, "progress": False}
            apply_to_file(model, scene, out, **options)

        for model in RX(), MatchedFilter(target), ACE(target), AutoDetector():
            peak = peak_bytes(partial(stream, model))
            print(f"{type(model).__name__}, file to file: {peak / 1e6:.0f} MB of heap")

        detect = ["-m", "skhsi", "detect", path, "-o", Path(name, "out"), "--overwrite"]
        read = ["-c", f"import rasterio; rasterio.open({str(path)!r}).read()"]
        run = partial(subprocess.run, check=True, capture_output=True)
        commands = read, detect, [*detect, "--targets", library]
        jobs = [partial(run, [sys.executable, *words]) for words in commands]
        bare, odd, known = best_times(*jobs, repeats=2)
        print(
            f"skhsi detect, 1200 x 1200 x 224: {odd:.2f} s, or {known:.2f} s for a "
            f"target; a bare read takes {bare:.2f} s (target {2 * bare + 3:.2f} s)"
        )


if __name__ == "__main__":
    parts = {dtype: partial(in_memory, dtype) for dtype in ("float32", "float64")}
    parts |= {"local": local, "file": file}
    for part in sys.argv[1:] or parts:
        parts[part]()
