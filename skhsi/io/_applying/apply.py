"""Running a fitted model from file to file."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from skhsi.io._applying.blocks import BlockJob
from skhsi.io._applying.dask import run_on_dask
from skhsi.io._scenes import read_scene
from skhsi.io._writing.atomic import check_free_space, check_outputs, naming_failures
from skhsi.io._writing.legend import ByClass, Legend
from skhsi.io._writing.map_values import Map
from skhsi.io._writing.maps import map_files, publish
from skhsi.scene import Scene, Window
from skhsi.utils.arrays import Array
from skhsi.utils.extras import import_extra


def apply_to_file(
    model: Any,
    source: str | PathLike[str] | Scene,
    output: str | PathLike[str],
    *,
    method: str | None = None,
    band_names: Sequence[str] | None = None,
    class_names: ByClass = None,
    colors: ByClass = None,
    overwrite: bool = False,
    progress: bool = True,
    client: Any = None,
) -> Path:
    """Apply a fitted model to every valid pixel, block by block, and write the map.

    Memory does not grow with the scene, except for one byte a pixel. Spatial steps
    see the whole scene, and filter it in overlapping tiles if it is large.

    Parameters
    ----------
    model : fitted estimator or pipeline, or callable
        From any library. A callable takes :class:`~skhsi.Pixels`, and returns a
        number or a vector for each.
    source : path-like or Scene
        The image, as :func:`read_scene` opens it.
    output : path-like
        The map, as :func:`write_map` writes it.
    method : str, optional
        Such as ``"predict_proba"``. By default ``"predict"``, or else ``"transform"``.
    band_names : sequence of str, optional
        By default the model's classes or output features.
    class_names, colors : dict or sequence, optional
        By class value, or in the order of ``classes_``. Classes that are text are
        numbered from 1 in that order, and name themselves.
    overwrite : bool, default=False
        Whether to replace an existing map. The input is never replaced.
    progress : bool, default=True
        Whether to show a progress bar on standard error.
    client : dask.distributed.Client, optional
        Runs the blocks on its workers, which read the image at the same path.

    Returns
    -------
    Path
        The file that holds the map's values.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.decomposition import PCA
    >>> from skhsi.io import apply_to_file, read_scene
    >>> folder = getfixture("tmp_path")
    >>> np.save(folder / "cube.npy", np.random.default_rng(0).random((20, 30, 8)))
    >>> scene = read_scene(folder / "cube.npy")
    >>> model = PCA(2).fit(scene.pixels().sample(100))
    >>> path = apply_to_file(model, scene, folder / "pca.tif", progress=False)
    >>> read_scene(path).band_names.tolist()
    ['pca0', 'pca1']
    """
    scene = source if isinstance(source, Scene) else read_scene(source)
    path = Path(output).expanduser()
    check_outputs(map_files(path), overwrite=overwrite, inputs=scene.files)
    job = BlockJob(model, method, scene)
    legend = Legend(class_names, colors, job.class_names, classes=job.class_values)
    band_names = job.band_names() if band_names is None else band_names
    valid = np.zeros(scene.shape[:2], bool)
    shape = (*valid.shape, job.n_outputs)
    # An empty map has the names and colours checked now, not after the work.
    nothing = np.zeros((1, 1, job.n_outputs), job.dtype)
    Map(nothing, valid[:1, :1], None, band_names, legend)

    with naming_failures(path):
        check_free_space(path, prod(shape) * job.dtype.itemsize)
        scratch = tempfile.TemporaryFile(dir=path.parent, buffering=0)  # noqa: SIM115
    blocks = job.run_here() if client is None else run_on_dask(job, client)
    bar = import_extra("tqdm", "io").tqdm(
        desc=path.name,
        total=valid.size,
        unit="px",
        unit_scale=True,
        disable=not progress,
    )
    with scratch, closing(blocks), bar:
        for window, (mask, values) in blocks:
            valid[window] = mask
            with naming_failures(path):
                _store(scratch, window, values, shape[1])
            bar.update(mask.size)
        image = np.memmap(scratch, job.dtype, "r", shape=shape)
        result = Map(np.asarray(image), valid, scene, band_names, legend)
        return publish(path, result, scene.files, overwrite)


def _store(file: BinaryIO, window: Window, values: Array, n_cols: int) -> None:
    """Write a block in its place. Through a memory map, a full disk would crash."""
    rows, cols = window
    runs = [values] if values.shape[1] == n_cols else values
    for row, run in enumerate(runs, start=rows.start):
        file.seek((row * n_cols + cols.start) * values[0, 0].nbytes)
        unwritten = run.data.cast("B")
        while unwritten:
            unwritten = unwritten[file.write(unwritten) :]
