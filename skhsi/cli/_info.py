"""``skhsi info``."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from skhsi import Scene
from skhsi.cli._files import open_library, open_scene
from skhsi.io import is_library
from skhsi.library import SpectralLibrary
from skhsi.scene import Swath
from skhsi.utils import Array

Fact = tuple[str, str]

N_SAMPLED = 10_000
N_LISTED = 8


def run(arguments: Namespace) -> None:
    """Print what skhsi makes of a file, or of several as one."""
    files = arguments.files
    if all(path.exists() and is_library(path) for path in files):
        library = open_library(files if len(files) > 1 else files[0], arguments)
        facts = list(_library_facts(library))
    else:
        facts = list(_scene_facts(open_scene(arguments)))
    for name, value in facts:
        print(f"{name:<13}{value}")


def _scene_facts(scene: Scene) -> Iterator[Fact]:
    n_rows, n_cols, n_bands = scene.shape
    pixels = scene.pixels()
    yield "Files", _listed(path.name for path in scene.files)
    yield "Size", f"{n_rows} rows x {n_cols} columns x {n_bands} bands"
    yield "Valid pixels", f"{len(pixels):,} ({len(pixels) / (n_rows * n_cols):.1%})"
    yield "Bands kept", f"{_runs(scene.band_indices)} (counted from 0)"
    yield from _band_facts(scene)
    if scene.band_names is not None and scene.wavelengths is None:
        yield "Band names", _listed(scene.band_names)
    sampled = " (in a sample)" if len(pixels) > N_SAMPLED else ""
    yield "Values", _spread(np.asarray(pixels.sample(N_SAMPLED))) + sampled
    grid = scene.georeference
    if grid is None:
        yield "CRS", "not georeferenced"
        return
    if isinstance(grid, Swath):
        yield "CRS", "none: a swath, whose maps keep its longitudes and latitudes"
        yield "Longitudes", _spread(grid.longitudes)
        yield "Latitudes", _spread(grid.latitudes)
        return
    yield "CRS", "unknown" if grid.crs is None else grid.crs.to_string()
    yield "Transform", ", ".join(f"{number:z.12g}" for number in grid.transform)
    if grid.lookup is not None:
        yield "Map grid", "{} rows x {} columns".format(*grid.lookup.shape)


def _library_facts(library: SpectralLibrary) -> Iterator[Fact]:
    yield "Library", "{} spectra x {} bands".format(*library.spectra.shape)
    yield from _band_facts(library)
    yield "Values", _spread(library.spectra)
    yield "Names", _listed(library.names)
    if library.classes is not None:
        counts = Counter(library.classes).items()
        yield "Classes", _listed(f"{name} ({count})" for name, count in counts)


def _band_facts(holder: Scene | SpectralLibrary) -> Iterator[Fact]:
    for name, nm in ("Wavelengths", holder.wavelengths), ("FWHM", holder.fwhm):
        yield name, "unknown" if nm is None else f"{nm.min():g} to {nm.max():g} nm"


def _spread(values: Array) -> str:
    low, median, high = np.nanpercentile(values, (0, 50, 100))
    return f"{low:g} to {high:g}, median {median:g}"


def _listed(items: Iterable[str]) -> str:
    names = list(items)
    rest = f" and {len(names) - N_LISTED} more" if len(names) > N_LISTED else ""
    return ", ".join(names[:N_LISTED]) + rest


def _runs(indices: Array) -> str:
    runs = np.split(indices, np.flatnonzero(np.diff(indices) != 1) + 1)
    return ",".join(
        f"{run[0]}-{run[-1]}" if run[1:].size else f"{run[0]}" for run in runs
    )
