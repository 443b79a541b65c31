"""Turning arguments into inputs, and into a folder of results."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from skhsi import Scene
from skhsi.base import UnitsError
from skhsi.cli._options.shared import MAP_SUFFIXES
from skhsi.cli._progress import begin
from skhsi.io import (
    apply_to_file,
    atomic_outputs,
    is_library,
    map_files,
    read_library,
    read_scene,
)
from skhsi.library import SpectralLibrary
from skhsi.utils import import_extra

REPORT, OVERVIEW = "report.txt", "overview.png"


def open_scene(arguments: Namespace) -> Scene:
    """Open the image, from one file or several, and calibrate it if asked."""
    begin("Reading")
    for path in arguments.files:
        if path.exists() and is_library(path):
            raise ValueError(f"{path} is a spectral library or a table, not an image.")
    if arguments.dark and not arguments.white:
        raise ValueError("--dark needs --white.")
    read = partial(
        read_scene,
        variable=arguments.variable,
        band_axis=arguments.band_axis,
        wavelengths=arguments.wavelengths,
        drop_bands=arguments.drop_bands,
    )
    scene = read(arguments.files, nodata=arguments.nodata, quality=arguments.quality)
    if not arguments.white:
        return scene
    # A dark frame may really be 0.
    references = (arguments.white, arguments.dark)
    return scene.calibrate(*(read(path, nodata=np.nan) for path in references if path))


def with_further(arguments: Namespace, first: Scene) -> dict[str, Scene]:
    """Return the first image and, on its bands, ``--apply-to``'s, by their prefix."""
    scenes = {"": first}
    for path in arguments.apply_to:
        prefix = f"{path.stem}_"
        if prefix.casefold() in map(str.casefold, scenes):
            prefix = f"{path.stem}_{len(scenes)}_"
        scene = open_scene(Namespace(**{**vars(arguments), "files": [path]}))
        positions = scene.bands.positions_of(first.bands)
        if len(lacking := first.band_indices[positions < 0]):
            raise ValueError(
                f"{path} lacks {len(lacking)} of the first image's bands, from "
                f"band {lacking[0]}. If they are dead there, leave them out with "
                "--drop-bands; an image of another sensor must be resampled first."
            )
        is_same = scene.bands.matches(first.bands)
        scenes[prefix] = scene if is_same else scene.select_bands(positions)
    return scenes


def open_library(
    path: Path | list[Path], arguments: Namespace, classes: str | None = None
) -> SpectralLibrary:
    """Read a library, with the options for ambiguous tables."""
    return read_library(
        path,
        classes=classes,
        spectra_in=arguments.spectra_in,
        decimal=arguments.decimal,
        encoding=arguments.encoding,
        unit=arguments.unit,
    )


def open_known_spectra(
    path: Path, arguments: Namespace, classes: str | None = None
) -> SpectralLibrary:
    """Read a library, and apply ``--select`` and ``--scale-spectra``."""
    library = open_library(path, arguments, classes)
    if arguments.select:
        library = library.select(*arguments.select)
    if arguments.scale_spectra is not None:
        library = library.scaled(arguments.scale_spectra)
    return library


@contextmanager
def suggesting_scale(arguments: Namespace) -> Iterator[None]:
    """Add to an error about units the ``--scale-spectra`` that mends it."""
    try:
        yield
    except UnitsError as error:
        factor = error.factor * (arguments.scale_spectra or 1)
        error.add_note(f"Here, pass --scale-spectra {factor:g}.")
        raise


def check_folds(arguments: Namespace) -> None:
    """Refuse a single fold, which would hold nothing out."""
    if arguments.folds == 1:
        raise ValueError("--folds is at least 2, or 0 for no accuracy report.")


class Drafts:
    """A command's results, in a hidden folder until they are all complete."""

    def __init__(self, folder: Path, map_suffix: str) -> None:
        self.folder = folder
        self._map_suffix = map_suffix

    def map_path(self, name: str) -> Path:
        """Return where a map's draft goes, in the chosen format."""
        return self.folder / f"{name}{self._map_suffix}"

    def save_overview(self, figure: Any) -> None:
        """Save the picture. Laid out beforehand, it is drawn once, not twice."""
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(self.folder / OVERVIEW)

    def stream(self, name: str, model: Any, scene: Scene, **options: Any) -> Path:
        """Map the scene with a model, with a progress bar if somebody watches."""
        path = self.map_path(name)
        begin(f"Mapping {path.name}")
        return apply_to_file(
            model, scene, path, progress=sys.stderr.isatty(), **options
        )


@contextmanager
def results(
    arguments: Namespace,
    report: list[str],
    scenes: dict[str, Scene],
    map_names: Sequence[str],
    others: Sequence[str],
    other_inputs: Sequence[Path | None],
) -> Iterator[Drafts]:
    """Check the outputs, yield their drafts, and then publish all of them or none.

    Each scene gets each map, under its prefix. ``report`` is saved and printed at the
    end, with the lines added meanwhile.
    """
    for module, extra in ("matplotlib", "plot"), ("rasterio", "io"), ("tqdm", "io"):
        import_extra(module, extra)
    folder, suffix = arguments.output, MAP_SUFFIXES[arguments.format]
    maps = [prefix + name for prefix in scenes for name in map_names]
    paths = [file for name in maps for file in map_files(folder / f"{name}{suffix}")]
    paths += [folder / name for name in (*others, REPORT, OVERVIEW)]
    inputs = [path for scene in scenes.values() for path in scene.files]
    inputs += filter(None, [*other_inputs, arguments.white, arguments.dark])
    paths += [
        path
        for path in _in_other_formats(folder, maps, suffix, inputs)
        if path not in paths
    ]
    with (
        _made_if_used(folder),
        atomic_outputs(paths, overwrite=arguments.overwrite, inputs=inputs) as drafts,
    ):
        begin("Fitting")
        yield Drafts(drafts[0].parent, suffix)
        text = "\n".join(report) + "\n"
        drafts[0].with_name(REPORT).write_text(text, "utf-8", "backslashreplace")
    written = ", ".join(path.name for path in paths if path.exists())
    print(f"{text}\nWrote to {folder}: {written}")


def _in_other_formats(
    folder: Path, maps: Sequence[str], suffix: str, inputs: Sequence[Path]
) -> Iterator[Path]:
    """Yield the files of an earlier run's maps, which would pass for this run's."""
    for name, other in product(maps, set(MAP_SUFFIXES.values()) - {suffix}):
        path = folder / f"{name}{other}"
        if path.is_file() and not any(map(path.samefile, filter(Path.exists, inputs))):
            yield from map_files(path)


@contextmanager
def _made_if_used(folder: Path) -> Iterator[None]:
    """Make a folder, and remove it again if it stays empty."""
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, but -o takes a folder.")
    with ExitStack() as stack:
        for level in reversed([folder, *folder.parents]):
            if not level.exists():
                level.mkdir(exist_ok=True)
                stack.callback(_remove_if_empty, level)
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
