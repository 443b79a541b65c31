"""Writing results as images that a GIS reads."""

from collections.abc import Sequence
from math import prod
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from skhsi.io._images.envi_files import DATA_SUFFIXES, data_files_of
from skhsi.io._images.gdal import sidecar_of
from skhsi.io._images.gdal_tags import geolocation_of
from skhsi.io._images.rasters import own_header
from skhsi.io._labels.label_map import LabelMap
from skhsi.io._writing.atomic import atomic_outputs, check_free_space
from skhsi.io._writing.envi import write_envi
from skhsi.io._writing.geotiff import TIFF_SUFFIXES, write_geotiff
from skhsi.io._writing.legend import ByClass, Legend
from skhsi.io._writing.map_values import Image, Map
from skhsi.io._writing.sidecar import write_sidecar
from skhsi.scene import Scene
from skhsi.utils.arrays import Array
from skhsi.utils.labels import is_labelled, whole_numbers


def write_map(
    path: str | PathLike[str],
    image: ArrayLike,
    like: Scene | None = None,
    *,
    band_names: Sequence[str] | None = None,
    class_names: ByClass = None,
    colors: ByClass = None,
    overwrite: bool = False,
) -> Path:
    """Write abundances, residuals, probabilities or classes as GeoTIFF or ENVI.

    The map appears whole or not at all. Its no-data value is NaN for floats. For
    classes it is 0 or, if a valid pixel is 0, the largest value of the type.

    Parameters
    ----------
    path : path-like
        ``.tif`` gives GeoTIFF. ``.img``, ``.dat``, ``.bsq``, ``.bil``, ``.bip`` and
        ``.hdr`` give ENVI.
    image : array-like of shape (rows, cols) or (rows, cols, bands)
        As :meth:`~skhsi.Pixels.to_image` returns it. A single band of integers is a
        class map. So is text, whose classes are numbered from 1 in sorted order.
    like : Scene, optional
        The scene that the map was made from. It gives the georeferencing and the
        mask, and its files are never replaced.
    band_names : sequence of str, optional
        One for each band.
    class_names, colors : dict or sequence, optional
        By class value, or one for each class in order, leaving out 0. A colour is
        ``"#rrggbb"`` or ``(red, green, blue)``.
    overwrite : bool, default=False
        Whether to replace an existing map.

    Returns
    -------
    Path
        The file that holds the values.

    Examples
    --------
    >>> from skhsi.io import read_labels, write_map
    >>> path = getfixture("tmp_path") / "cover.tif"
    >>> labels = read_labels(write_map(path, [["soil", "crop"], ["", "crop"]]))
    >>> labels.tolist(), labels.class_names
    ([[2, 1], [0, 1]], {1: 'crop', 2: 'soil'})
    """
    values = np.asarray(image)
    if values.ndim not in (2, 3) or not values.size:
        raise ValueError(
            f"A map is (rows, cols) or (rows, cols, bands); got shape {values.shape}. "
            "pixels.to_image(values) puts rows back in their places."
        )
    if like is not None and values.shape[:2] != like.shape[:2]:
        raise ValueError(
            f"The map has shape {values.shape}, but the scene is {like.shape[:2]}."
        )
    values = np.atleast_3d(values)
    valid = np.ones(values.shape[:2], bool) if like is None else like.mask
    if np.ma.is_masked(image):
        is_masked = np.atleast_3d(np.ma.getmaskarray(np.asanyarray(image)))
        valid = valid & ~is_masked.any(axis=2)
    legend = Legend(class_names, colors)
    if values.dtype.kind in "USO":
        valid = valid & is_labelled(values).all(axis=2)
        values, legend.own_names = _number_classes(values, valid)
    elif isinstance(image, LabelMap):
        valid = valid & (values[..., 0] != 0)
        legend.own_names, legend.own_colors = image.class_names, image.colors
    elif values.dtype.kind not in "biuf":
        raise ValueError(f"A map holds real numbers or text; got {values.dtype}.")
    elif values.dtype.kind == "f" and class_names is not None:
        valid = valid & np.isfinite(values).all(axis=2)
        values = whole_numbers(np.where(valid[..., None], values, 0))
    result = Map(values, valid, like, band_names, legend)
    return publish(path, result, () if like is None else like.files, overwrite)


def map_files(path: str | PathLike[str]) -> list[Path]:
    """Return every file that belongs to a map, with the one for its values first.

    Sidecars count, since those of an earlier map would misdescribe a new one.
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix == ".hdr":
        is_doubled = Path(path.stem).suffix.lower() in DATA_SUFFIXES[1:]
        data = path.with_suffix("" if is_doubled else ".img")
        headers = [path, data.with_name(f"{data.name}.hdr")]
    elif suffix in DATA_SUFFIXES and suffix != ".sli":
        data = path
        headers = [path.with_suffix(".hdr"), path.with_name(f"{path.name}.hdr")]
    elif suffix in TIFF_SUFFIXES:
        data, headers = path, list(filter(None, [own_header(path)]))
    else:
        raise ValueError(f"Cannot write {path}: use .tif for GeoTIFF or .img for ENVI.")
    for header in filter(Path.is_file, headers):
        _refuse_foreign_header(header, data)
    extras = [data.with_name(data.name + ending) for ending in (".ovr", ".msk")]
    return list(
        dict.fromkeys([data, *headers, sidecar_of(data), geolocation_of(data), *extras])
    )


def _refuse_foreign_header(header: Path, data: Path) -> None:
    for other in data_files_of(header):
        if not (data.exists() and other.samefile(data)):
            raise FileExistsError(
                f"Cannot write {data}: {header} is the header of {other.name}. Choose "
                "another name."
            )


def publish(
    path: str | PathLike[str], image: Image, inputs: Sequence[Path], overwrite: bool
) -> Path:
    """Write a map atomically, and return the file that holds its values."""
    files = map_files(path)
    is_tiff = files[0].suffix.lower() in TIFF_SUFFIXES
    with atomic_outputs(files, overwrite=overwrite, inputs=inputs) as drafts:
        check_free_space(files[0], prod(image.shape) * image.dtype.itemsize)
        if is_tiff:
            write_geotiff(drafts[0], image)
        else:
            write_envi(drafts[0], drafts[1], image)
        write_sidecar(drafts[0], image, has_class_names=not is_tiff)
    return files[0]


def _number_classes(text: Array, valid: Array) -> tuple[Array, dict[int, str]]:
    classes, codes = np.unique(text[valid].astype(str), return_inverse=True)
    numbers = np.zeros(text.shape, np.int32)
    numbers[valid] = codes.reshape(-1, text.shape[2]) + 1
    return numbers, dict(enumerate(classes.tolist(), start=1))
