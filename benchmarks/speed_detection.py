"""The detectors beside Spectral Python, and their memory from file to file.

Run ``python benchmarks/speed_detection.py [float32 float64 local auto memory]``. Both
sides start from one array in memory, learn its background from all its pixels, and
score them all. Spectral Python needs 8 GB for it.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import spectral
from _races import fresh, print_header, print_row, rounded
from _timing import best_times, peak_bytes

from skhsi.datasets import make_field_scene
from skhsi.detection import ACE, RX, AutoDetector, MatchedFilter
from skhsi.io import apply_to_file, read_scene

TILE = 200
spectral.settings.show_progress = False


def simulate(side, n_bands, dtype):
    """Return copies of one tile of fields, each with its own noise."""
    tile = make_field_scene(shape=(TILE, TILE), n_bands=n_bands, random_state=0)
    copies = -(-side // TILE)
    cube = np.tile((1e4 * tile.scene.cube).astype(dtype), (copies, copies, 1))
    random = np.random.default_rng(0)
    for row in cube:
        row += (30 * random.standard_normal(row.shape, "f4")).astype(dtype)
    cube = np.array(cube[:side, :side])
    cube.flags.writeable = False  # So that a Scene need not copy it.
    return cube


def scores(model, cube):
    return model.fit_transform(fresh(cube))


def race(job, ours, peer):
    """Print both times on all cores, and how far the results differ."""
    expected = peer().ravel()
    error = np.abs(ours().ravel() - expected).max() / expected.max()
    mine, theirs = best_times(ours, peer, repeats=2, warm_up=False)
    print_row(
        job, *map(rounded, (theirs, mine)), f"{rounded(theirs / mine)}×", f"{error:.0e}"
    )


def in_memory(dtype):
    cube = simulate(1000, 200, dtype)
    target = 1.5 * cube[0, 0]
    for model, peer in (
        (RX(), partial(spectral.rx, cube)),
        (MatchedFilter(target), partial(spectral.matched_filter, cube, target)),
        (ACE(target), partial(spectral.ace, cube, target)),
    ):
        race(f"`{type(model).__name__}`, {dtype}", partial(scores, model, cube), peer)


def local():
    for side, n_bands, window in (
        (100, 20, (3, 11)),
        (70, 50, (5, 15)),
        (30, 200, (5, 21)),
    ):
        cube = simulate(side, n_bands, "f4")
        job = f"`RX({window})`, {side} × {side} × {n_bands}"
        peer = partial(spectral.rx, cube, window=window)
        race(job, partial(scores, RX(window), cube), peer)


def auto():
    cube = simulate(1000, 200, "f4")
    models = RX(), AutoDetector(), AutoDetector(1.5 * cube[0, 0])
    rx, *others = best_times(*(partial(scores, m, cube) for m in models), repeats=2)
    for kind, seconds in zip(("anomalies", "a target"), others, strict=True):
        print(f"AutoDetector, {kind}: {seconds:.2f} s, {seconds / rx:.1f} times RX's")


def stream(model, path):
    scene, output = read_scene(path), path.with_name("scores.tif")
    model.fit(scene.pixels())
    apply_to_file(
        model, scene, output, method="transform", overwrite=True, progress=False
    )


def memory():
    """The most heap, in MB, that fitting on an int16 file and mapping it take."""
    print_header("File", "RX", "MatchedFilter", "ACE", "AutoDetector")
    for side, n_bands in (1000, 200), (1000, 50), (4000, 50):
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "a.npy"), simulate(side, n_bands, "i2"))
            target = np.linspace(1000, 5000, n_bands)
            models = RX(), MatchedFilter(target), ACE(target), AutoDetector()
            peaks = (peak_bytes(partial(stream, m, path)) // 10**6 for m in models)
            print_row(f"{side} × {side} × {n_bands}", *peaks)


if __name__ == "__main__":
    parts = {dtype: partial(in_memory, dtype) for dtype in ("float32", "float64")}
    parts |= {"local": local, "auto": auto, "memory": memory}
    print_header("Job", "Spectral Python, s", "skhsi, s", "Faster by", "Difference")
    for part in sys.argv[1:] or parts:
        parts[part]()
