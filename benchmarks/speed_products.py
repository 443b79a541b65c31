"""Memory to open a sensor's product and read a window, and time to read it whole.

The products are mocks of 1,200 x 1,200 x 224, written one at a time; the largest takes
1.3 GB of disk. Memory is the growth of the resident set, so it needs Linux.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import h5py
import numpy as np
import rasterio
from _timing import best_times

from skhsi.io import read_scene

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.io import mock_products as mock

SHAPE = (1200, 1200, 224)
DEFLATE = {"compression": "gzip", "compression_opts": 1}
TILED = {"tiled": True, "compress": "deflate", "zlevel": 1, "interleave": "pixel"}
PRODUCTS = {
    "EnMAP": (mock.enmap, {}),
    "EnMAP, zip": (mock.enmap_zip, {}),
    "EnMAP, compressed tiles": (mock.enmap, TILED),
    "DESIS": (mock.desis, {}),
    "PRISMA L2D": (mock.prisma, {}),
    "PRISMA L2C": (mock.prisma_swath, {}),
    "NEON": (mock.neon, {}),
    "NEON, compressed": (mock.neon, {"chunks": (100, 25, 28), **DEFLATE}),
    "Tanager": (mock.tanager, {"chunks": (14, 75, 75)}),
    "PACE": (mock.pace, {"chunks": (32, 256, 40)}),
    "AVIRIS": (mock.aviris, {}),
}
CUBES = re.compile(r"(Cube|Reflectance_Data|reflectance|Rrs)$")


def simulate():
    """Return noisy counts inside a slanted border of fill, and a cloud."""
    n_rows, n_cols, n_bands = SHAPE
    noise = np.random.default_rng(0).integers(2000, 2200, (100, n_cols, n_bands), "i2")
    counts = np.tile(noise, (n_rows // 100, 1, 1))
    rows, cols = np.indices(SHAPE[:2])
    counts[(cols < 150 - rows / 8) | (cols > n_cols - rows / 8)] = 0
    return counts, np.hypot(rows - 300, cols - 400) < 100


def read_bare(path):
    """Read the stored values with the underlying library, and convert them."""
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            names = []
            file.visit(names.append)
            nodes = [file[name] for name in names if CUBES.search(name)]
            return [node[()].astype("f4") for node in nodes if hasattr(node, "shape")]
    if path.suffix == ".zip":
        path = f"/vsizip/{path}/{mock.ENMAP}/{mock.ENMAP}-SPECTRAL_IMAGE.TIF"
    elif path.is_dir():
        (path,) = path.glob("*IMAGE.TIF")
    with rasterio.open(path) as dataset:
        return dataset.read().astype("f4")


def read_whole(path):
    path.touch()  # Or else an archive would be unpacked only the first time.
    return read_scene(path).cube


def resident(key):
    return 1024 * int(
        re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1]
    )


def print_window_memory(path):
    before = resident("VmRSS")
    window = read_scene(path).crop(slice(470, 570), slice(470, 570))
    assert np.isfinite(window.cube).all()
    print(resident("VmHWM") - before)


def measure(name, path):
    command = [sys.executable, __file__, "--window", path]
    held = int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    ours, bare = best_times(
        lambda: read_whole(path), lambda: read_bare(path), repeats=3
    )
    print(
        f"{name}: a window holds {held / 1e6:.0f} MB (target 200, "
        f"{'met' if held < 2e8 else 'MISSED'}); all of it takes {ours:.2f} s, bare "
        f"{bare:.2f} s, {ours / bare:.2f}x (target at most 1.5x, "
        f"{'met' if ours <= 1.5 * bare else 'MISSED'})",
        flush=True,
    )


def main(names):
    counts, cloud = simulate()
    for name in names:
        write, options = PRODUCTS[name]
        with tempfile.TemporaryDirectory() as folder:
            measure(name, write(Path(folder), counts, cloud, **options))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The quality flags")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=PRODUCTS, help="products to time")
    parser.add_argument("--window", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.window:
        print_window_memory(arguments.window)
    else:
        main(arguments.names)
