"""Time and memory from file to file.

By default it times ``apply_to_file``. ``--large`` runs ``skhsi unmix`` on simulated
0.4 GB and 4 GB files as well, which takes minutes, 5 GB of disk, and Linux.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from _timing import best_times

from skhsi.datasets import make_mixed_scene
from skhsi.io import apply_to_file, read_scene
from skhsi.unmixing import LinearUnmixer

N_BANDS, N_ENDMEMBERS, TILE_SIDE = 224, 8, 250
SCALE = 10_000
STORED_AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}


def simulate(path, n_bytes, interleave, dtype):
    """Write an ENVI file of copies of one simulated tile, each with its own noise."""
    data = make_mixed_scene(
        N_ENDMEMBERS, shape=(TILE_SIDE,) * 2, n_bands=N_BANDS, snr=None, random_state=0
    )
    axes = STORED_AXES[interleave]
    tile = (SCALE * data.scene.cube).transpose(axes).astype(dtype, order="C")
    random = np.random.default_rng(0)
    noise = (0.03 * tile.mean() * random.standard_normal(2 * tile.size)).astype(dtype)
    side = int(np.sqrt(n_bytes / N_BANDS / tile.itemsize))
    with path.open("wb") as file:
        for top in range(0, side, TILE_SIDE):
            starts = random.integers(tile.size, size=-(-side // TILE_SIDE))
            noisy = [
                tile + noise[s : s + tile.size].reshape(tile.shape) for s in starts
            ]
            window = (slice(side - top), slice(side), slice(None))
            strip = np.concatenate(noisy, axes.index(1))[*(window[a] for a in axes)]
            for band, part in enumerate(strip if interleave == "bsq" else [strip]):
                if interleave == "bsq":
                    file.seek((band * side + top) * side * tile.itemsize)
                file.write(part.tobytes())
    path.with_suffix(".hdr").write_text(
        f"ENVI\nsamples = {side}\nlines = {side}\nbands = {N_BANDS}\n"
        f"data type = {2 if dtype == 'int16' else 4}\ninterleave = {interleave}\n"
        f"data ignore value = -9999\nreflectance scale factor = {SCALE}\n"
    )
    return data.endmembers, np.take((side, side, N_BANDS), axes)


def time_apply(folder, interleave, dtype):
    """Time a fully constrained unmixing against reading and multiplying alone."""
    path = folder / "scene.img"
    endmembers, shape = simulate(path, 4e8, interleave, dtype)
    model = LinearUnmixer(endmembers).fit(read_scene(path).pixels().sample(100))
    weights = endmembers.astype("f4")

    def ours():
        apply_to_file(model, path, folder / "map.tif", overwrite=True, progress=False)

    def floor():
        values = np.fromfile(path, dtype).astype("f4", copy=False)
        if interleave == "bip":
            return values.reshape(-1, N_BANDS) @ weights.T
        return weights @ values.reshape(shape if interleave == "bil" else (N_BANDS, -1))

    our_time, floor_time = best_times(ours, floor, repeats=3)
    ratio = our_time / floor_time
    print(
        f"apply_to_file, 0.4 GB {dtype} {interleave}: {our_time:.2f} s, read and "
        f"multiply {floor_time:.2f} s, {ratio:.1f}x as long (target at most 3x, "
        f"{'met' if ratio <= 3 else 'MISSED'})",
        flush=True,
    )


def run_measured(*arguments):
    """Run the command line, and return its seconds and its most anonymous memory."""
    command = [sys.executable, "-c", "from skhsi.cli import main; exit(main())"]
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([*command, *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
            time.sleep(0.01)
    if process.returncode:
        raise RuntimeError("skhsi unmix failed.")
    return time.perf_counter() - start, 1024 * peak


def time_command_line(folder, interleave):
    """Check that the heap stays bounded, and that time grows no faster than size."""
    path, seconds = folder / "scene.img", []
    for n_bytes in (4e8, 4e9):
        simulate(path, n_bytes, interleave, "int16")
        elapsed, heap = run_measured(
            "unmix", path, "-o", folder / "maps", "--overwrite"
        )
        seconds.append(elapsed)
        verdict = "met" if heap < 1e9 else "MISSED"
        print(
            f"skhsi unmix, {n_bytes / 1e9:g} GB int16 {interleave}: {elapsed:.1f} s, "
            f"heap {heap / 1e6:.0f} MB (target 1000, {verdict})",
            flush=True,
        )
    growth = seconds[1] / seconds[0]
    verdict = "met" if growth <= 12 else "MISSED"
    print(
        f"  10x the file takes {growth:.1f}x the time (target at most 12x, {verdict})"
    )


def main(large=False):
    with tempfile.TemporaryDirectory() as name:
        for interleave in STORED_AXES:
            for dtype in ("int16", "float32"):
                time_apply(Path(name), interleave, dtype)
        for interleave in STORED_AXES if large else ():
            time_command_line(Path(name), interleave)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    main(parser.parse_args().large)
