"""Each command in a new process, on a small and a large file, and in each format.

Run ``python benchmarks/speed_commands.py [commands formats]``. The files take up to
1.3 GB in the temporary folder, and are read from the page cache.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import rasterio
import scipy.io
import zarr

from skhsi.datasets import make_mixed_scene
from skhsi.io import write_library
from skhsi.library import SpectralLibrary

N_BANDS, N_MATERIALS, N_PLOTS = 224, 6, 200
SMALL, LARGE, TILE = 100, 1200, 300
SCALE, NOISE = 10_000, 30
GRID = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 4e5, 0, -30, 58e5)}
REPEATS = 3


def simulate(side):
    """Return an int16 cube of noisy copies of one tile, and that tile's truth."""
    size = min(side, TILE)
    truth = make_mixed_scene(
        N_MATERIALS, shape=(size, size), n_bands=N_BANDS, snr=None, random_state=0
    )
    cube = np.tile((SCALE * truth.scene.cube).astype("i2"), (side // size,) * 2 + (1,))
    rng = np.random.default_rng(0)
    for row in cube:
        row += (NOISE * rng.standard_normal(row.shape, "f4")).astype("i2")
    return cube, truth


def write_raster(path, cube, driver="GTiff", **options):
    shape = dict(zip(("height", "width", "count"), cube.shape, strict=True))
    with rasterio.open(
        path, "w", driver, dtype=cube.dtype, **shape, **GRID, **options
    ) as file:
        file.write(cube.transpose(2, 0, 1))


def write_hdf5(path, cube):
    with h5py.File(path, "w") as file:
        file.create_dataset("cube", data=cube, chunks=(64, 64, 32), compression=1)


ENVI = partial(write_raster, driver="ENVI")
RASTERIO = "rasterio", "rasterio.open(path).read()"
# Each format's file, its writer, and the module and call of a bare read.
FORMATS = {
    "ENVI, BSQ": ("a.img", partial(ENVI, interleave="bsq"), *RASTERIO),
    "ENVI, BIL": ("a.img", partial(ENVI, interleave="bil"), *RASTERIO),
    "ENVI, BIP": ("a.img", partial(ENVI, interleave="bip"), *RASTERIO),
    "GeoTIFF, by band": ("a.tif", partial(write_raster, interleave="band"), *RASTERIO),
    "GeoTIFF, by pixel": ("a.tif", write_raster, *RASTERIO),
    "GeoTIFF, by band, LZW": (
        "a.tif",
        partial(write_raster, interleave="band", compress="lzw"),
        *RASTERIO,
    ),
    "GeoTIFF, tiles, deflate": (
        "a.tif",
        partial(write_raster, tiled=True, compress="deflate", zlevel=1),
        *RASTERIO,
    ),
    "HDF5, gzip": ("a.h5", write_hdf5, "h5py", "h5py.File(path)['cube'][:]"),
    "Zarr": ("a.zarr", zarr.save, "zarr", "zarr.load(path)"),
    "MATLAB": (
        "a.mat",
        lambda path, cube: scipy.io.savemat(path, {"cube": cube}),
        "scipy.io",
        "scipy.io.loadmat(path)",
    ),
    "NumPy": ("a.npy", np.save, "numpy", "numpy.load(path)"),
}
COMMANDS = [
    "info a.img",
    "unmix a.img",
    "unmix a.img --endmembers library.csv",
    "unmix a.img --endmembers library.csv --classes",
    "classify a.img --labels labels.npy",
    "detect a.img",
    "detect a.img --targets target.csv",
    "regress a.img --samples plots.geojson --field share",
]


def write_truth(folder, side, truth):
    """Write a library, labels in the first tile, and plots all over the image."""
    spectra, shares = SCALE * truth.endmembers, truth.abundances
    names = [f"material {number}" for number in range(N_MATERIALS)]
    library = SpectralLibrary(spectra, names, classes=names)
    write_library(folder / "library.csv", library)
    write_library(folder / "target.csv", library[:1])
    labels = np.where(shares.max(axis=2) > 0.6, shares.argmax(axis=2) + 1, 0)
    np.save(folder / "labels.npy", np.pad(labels, (0, side - len(labels))))
    places = np.random.default_rng(0).integers(side, size=(N_PLOTS, 2))
    plots = [
        {
            "type": "Feature",
            "properties": {"share": float(shares[row % TILE, col % TILE, 0])},
            "geometry": {
                "type": "Point",
                "coordinates": GRID["transform"] * (col + 0.5, row + 0.5),
            },
        }
        for row, col in places.tolist()
    ]
    crs = {"type": "name", "properties": {"name": GRID["crs"]}}
    text = json.dumps({"type": "FeatureCollection", "crs": crs, "features": plots})
    (folder / "plots.geojson").write_text(text)


def python(folder, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=folder, check=True, stdout=subprocess.PIPE
    ).stdout


def command_seconds(folder, line):
    """Return the least time of a command, after a run that compiles its kernels."""
    output = [] if line.startswith("info") else ["-o", "out", "--overwrite"]
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        python(folder, "-m", "skhsi", *line.split(), *output)
        times.append(time.perf_counter() - start)
    return min(times)


def read_seconds(folder, name, module, call):
    """Return the least time of the read alone, with no start-up or import."""
    program = f"import time, {module}; path = {name!r}; start = time.perf_counter(); "
    program += f"{call}; print(time.perf_counter() - start)"
    return min(float(python(folder, "-c", program)) for _ in range(REPEATS))


def time_commands(folder):
    columns = []
    for side in SMALL, LARGE:
        (place := folder / str(side)).mkdir()
        cube, truth = simulate(side)
        ENVI(place / "a.img", cube, interleave="bsq")
        write_truth(place, side, truth)
        columns.append([command_seconds(place, line) for line in COMMANDS])
    print("| `skhsi` | Small, s | Large, s |\n| --- | --- | --- |")
    for line, small, large in zip(COMMANDS, *columns, strict=True):
        short = " ".join(word for word in line.split() if "." not in word)
        print(f"| `{short}` | {small:.1f} | {large:.1f} |")


def time_formats(folder):
    cube = simulate(LARGE)[0]
    print("| Format | Bare read, s | `skhsi unmix`, s | Beyond two reads, s |")
    print("| --- | --- | --- | --- |")
    for title, (name, write, module, call) in FORMATS.items():
        (place := folder / "format").mkdir()
        write(place / name, cube)
        bare = read_seconds(place, name, module, call)
        ours = command_seconds(place, f"unmix {name}")
        print(
            f"| {title} | {bare:.1f} | {ours:.1f} | {ours - 2 * bare:.1f} |", flush=True
        )
        shutil.rmtree(place)


PARTS = {"commands": time_commands, "formats": time_formats}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[part](Path(temporary))
