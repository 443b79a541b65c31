"""Pixels with the values that were measured at them."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._labels.claims import has_value
from skhsi.io._labels.features import Fields, claims_of, layer_of
from skhsi.io._problems import warn
from skhsi.io._readers import find_reader
from skhsi.scene import Pixels, Scene
from skhsi.utils.arrays import Array
from skhsi.utils.labels import is_nodata_mark


def read_samples(
    path: str | PathLike[str] | Any,
    like: Scene,
    field: str | Sequence[str] | None = None,
    *,
    layer: str | None = None,
) -> tuple[Pixels, Array, Array]:
    """Return the pixels under some features, with each feature's value and id.

    A point gives the pixel in which it lies, and so does a plot too small to hold a
    pixel's centre. A larger polygon gives a row for each centre that it holds. Two
    features in one pixel give two rows. A warning counts the features that are off
    the image, have no value or a mark of none such as −9999, or lie only on masked
    pixels.

    Parameters
    ----------
    path : path-like, a list of them, or GeoDataFrame
        A vector file, such as a shapefile, a GeoPackage, GeoJSON, or a CSV file
        with columns ``lon`` and ``lat``; or ENVI's regions of interest as text.
    like : Scene
        The image. The features are reprojected to it.
    field : str or list of str, optional
        The field that holds the values, numbers or text. By default the only one.
    layer : str, optional
        Which layer to read, if the file has several.

    Returns
    -------
    X : Pixels of shape (n_samples, n_bands)
        In the order of the features.
    y : ndarray of shape (n_samples,), or (n_samples, n_fields) for a list
        The field's values, as they are stored.
    groups : ndarray of shape (n_samples,)
        The feature's id, or the GeoDataFrame's index. Pass it to a splitter such as
        ``GroupKFold``, so that no plot is on both sides. For a list of files it
        is text, such as ``"1:17"`` for feature 17 of the second file.

    See Also
    --------
    read_labels : Classes as a map, from rasters too.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> from skhsi.io import read_samples
    >>> scene = Scene(np.ones((2, 3, 4)), crs=4326, transform=(1, 0, 10, 0, -1, 50))
    >>> path = getfixture("tmp_path") / "plots.csv"
    >>> _ = path.write_text("lon,lat,cover\\n10.5,49.5,80\\n12.5,48.5,0\\n")
    >>> X, y, groups = read_samples(path, scene, "cover")
    >>> X.coords.tolist(), y.tolist(), groups.tolist()
    ([[0, 0], [1, 2]], [80, 0], [1, 2])
    """
    if isinstance(path, list | tuple):
        return _from_files(path, like, field, layer)
    if hasattr(path, "geometry"):
        claims = claims_of(layer_of(path), like, field, keep_small=True)
    else:
        path = Path(path).expanduser()
        read = find_reader(path, "labels").read
        claims = read(path, like, field=field, layer=layer, keep_small=True)
    features, pixels = claims.features, claims.pixels
    is_valued = has_value(claims.values)
    if n_blank := np.count_nonzero(~is_valued):
        warn(f"{claims.origin}: {n_blank} of {len(is_valued)} features have no value.")
    marks = is_nodata_mark(claims.values)
    if (is_marked := marks.reshape(len(marks), -1).any(axis=1)).any():
        is_valued = is_valued & ~is_marked
        warn(
            f"{claims.origin}: {is_marked.sum()} features are left out, since a value "
            f"such as {claims.values[marks][0]!s} marks one that was not measured."
        )
    rows = np.flatnonzero(is_valued[features] & like.mask.flat[pixels])
    if not len(rows):
        raise ValueError(f"{claims.origin} gives no valid pixel a value.")
    rows = rows[np.argsort(features[rows], kind="stable")]
    values = claims.values[features[rows]]
    if values.dtype.kind == "O" and len({isinstance(v, str) for v in values.flat}) == 1:
        values = np.array(values.tolist())
    if values.dtype.kind == "U":
        _warn_of_spoilt_numbers(claims.origin, values)
    return Pixels(like, pixels[rows]), values, claims.ids[features[rows]]


def _from_files(
    paths: Sequence[Any], like: Scene, field: Fields, layer: str | None
) -> tuple[Pixels, Array, Array]:
    """Join the samples of several files, whose ids may well repeat."""
    if not paths:
        raise ValueError("The list of files is empty.")
    parts = [read_samples(path, like, field, layer=layer) for path in paths]
    rows, values, ids = zip(*parts, strict=True)
    if len({part.dtype.kind == "U" for part in values}) > 1:
        raise ValueError("The field holds text in some files and numbers in others.")
    groups = [f"{file}:{id_}" for file, part in enumerate(ids) for id_ in part]
    pixels = np.concatenate([part.flat_index for part in rows])
    return Pixels(like, pixels), np.concatenate(values), np.array(groups)


def _warn_of_spoilt_numbers(origin: object, values: Array) -> None:
    """One cell such as "n/a" makes text of a whole field."""
    texts = np.unique(values).tolist()
    words = [text for text in texts if not re.fullmatch(r"[-+\d.,eE]+", text.strip())]
    if 0 < len(words) <= len(texts) / 2:
        warn(f"{origin}: the values are text, since {words[0]!r} is not a number.")
