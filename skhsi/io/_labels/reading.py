"""Reading labels, from rasters, pictures, vectors and regions of interest."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._labels.claims import burn
from skhsi.io._labels.features import claims_of, layer_of
from skhsi.io._labels.label_map import LabelMap
from skhsi.io._labels.rasters import labels_of_raster, labels_of_tiles
from skhsi.io._raster import Request
from skhsi.io._readers import find_reader, open_raster
from skhsi.scene import Scene


def read_labels(
    path: str | PathLike[str] | Iterable[str | PathLike[str]] | Any,
    like: Scene | None = None,
    *,
    field: str | None = None,
    layer: str | None = None,
    variable: str | None = None,
    unlabelled: int | str | Sequence[int | str] | None = None,
) -> LabelMap:
    """Read a label raster or picture, or burn points, polygons or regions.

    Positive whole numbers are kept as classes. Names, colours and numbers that
    include 0 are numbered from 1 in sorted order, and appear in ``class_names``.

    Parameters
    ----------
    path : path-like, a list of them, or GeoDataFrame
        A single-band image in a format of :func:`read_scene`; a palette or RGB
        picture; a vector file, such as a shapefile, a GeoPackage or GeoJSON; or
        ENVI's regions of interest as text. A list holds georeferenced label tiles on
        the grid of ``like``, or vector files.
    like : Scene, optional
        The scene that is labelled. A raster on another grid is refused. Vectors
        need it, and are reprojected to it. A polygon labels the pixels whose centres
        it holds; a pixel that two classes claim stays unlabelled.
    field : str, optional
        The vectors' field that holds the class. By default the only one, or the one
        with a name such as ``class`` or ``label``.
    layer : str, optional
        Which layer of a vector file to read, if it has several.
    variable : str, optional
        Which array of a ``.mat`` file to read, if several fit.
    unlabelled : int, str or a list of them, optional
        The values, names or ``"#rrggbb"`` colours that are no class, besides
        no-data. Then 0 is a class unless it is among them, and ``[]`` makes every
        value one. By default 0, or a background of 255 or −1 where the raster shows
        it. An error asks if that is unclear, or if the pixels of 0 look like one more
        class in ``like``.

    Returns
    -------
    LabelMap of shape (rows, cols)
        Integers for :meth:`~skhsi.Scene.labelled`, 0 where unlabelled or no-data,
        with the attributes ``class_names`` and ``colors``.

    See Also
    --------
    read_samples : Measured values, and the feature that each pixel belongs to.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi.io import read_labels
    >>> path = getfixture("tmp_path") / "labels.npy"
    >>> np.save(path, [[0, 255], [255, 1]])
    >>> labels = read_labels(path, unlabelled=255)
    >>> labels.tolist(), labels.class_names
    ([[1, 0], [0, 2]], {1: '0', 2: '1'})
    """
    blanks = (
        None if unlabelled is None else np.array(unlabelled, object, ndmin=1).tolist()
    )
    if hasattr(path, "geometry"):
        return burn([claims_of(layer_of(path), like, field)], blanks or ())
    is_single = isinstance(path, str | PathLike)
    listed: Any = [path] if is_single else path
    paths = [Path(each).expanduser() for each in listed]
    readers = [find_reader(each, "labels", "image") for each in paths]
    kinds = {reader.kind for reader in readers}
    if len(kinds) != 1:
        raise ValueError("A list of label files holds either rasters or vectors.")
    if kinds == {"labels"}:
        claims = [
            reader.read(each, like, field=field, layer=layer)
            for each, reader in zip(paths, readers, strict=True)
        ]
        return burn(claims, blanks or ())
    rasters = [open_raster(each, Request(variable, ndim=2)) for each in paths]
    if is_single:
        return labels_of_raster(rasters[0], like, blanks)
    return labels_of_tiles(rasters, like, blanks)
