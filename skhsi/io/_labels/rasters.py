"""Labels from rasters: one, tiles of one, or a picture in colours."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skhsi.io._labels.background import Census, background_colors, background_values
from skhsi.io._labels.label_map import LabelMap
from skhsi.io._labels.zeros import check_zeros
from skhsi.io._raster import Color, Raster
from skhsi.io._recognition import Probe
from skhsi.io._writing.legend import checked_color
from skhsi.scene import Scene, describe_grid, overlap
from skhsi.utils.arrays import Array
from skhsi.utils.fill import is_measured
from skhsi.utils.labels import whole_numbers

MAX_COLORS = 256
JPEG = b"\xff\xd8\xff"


@dataclass
class _Codes:
    """A raster's values as they are stored, or its colours as 0xRRGGBB."""

    values: Array
    is_known: Array
    #: How many pixels hold each value that the file declares to be no-data.
    nodata: dict[float, int]
    is_colored: bool


def labels_of_raster(
    raster: Raster, like: Scene | None, unlabelled: Collection[Any] | None
) -> LabelMap:
    """Read a raster that has the scene's pixels, or its map grid."""
    is_on_map = like is not None and _lies_on_map_grid(raster, like)
    labels, is_guessed = _label_map([raster], _codes(raster), unlabelled)
    check_zeros(raster.files[0], np.asarray(labels), is_guessed, like)
    return _on_stored_pixels(labels, like) if like is not None and is_on_map else labels


def labels_of_tiles(
    rasters: Sequence[Raster], like: Scene | None, unlabelled: Collection[Any] | None
) -> LabelMap:
    """Place rasters on the scene's grid. Where they overlap, the first label counts."""
    if like is None or like.georeference is None:
        raise ValueError("Label tiles need like=, a georeferenced scene.")
    grid, starts = like.georeference, []
    for raster in rasters:
        place = raster.georeference
        start = grid.locate(place, raster.storage.shape) if place else None
        if start is None:
            raise _other_grid(raster, like)
        starts.append(start)
    # The tiles share one numbering, so they are judged together.
    tiles = [_codes(raster) for raster in rasters]
    nodata = Counter[float]()
    for tile in tiles:
        nodata.update(tile.nodata)
    together = _Codes(
        np.concatenate([tile.values.ravel() for tile in tiles]),
        np.concatenate([tile.is_known.ravel() for tile in tiles]),
        nodata,
        any(tile.is_colored for tile in tiles),
    )
    numbered, is_guessed = _label_map(rasters, together, unlabelled)

    def placed(values: Array) -> Array:
        image = np.zeros(grid.grid_shape(like.shape), values.dtype)
        whole = slice(0, image.shape[0]), slice(0, image.shape[1])
        pieces = np.split(values, np.cumsum([tile.values.size for tile in tiles[:-1]]))
        for tile, piece, start in zip(tiles, pieces, starts, strict=True):
            here, there = overlap(whole, start, tile.values.shape)
            part = piece.reshape(tile.values.shape)[there]
            np.copyto(image[here], part, where=image[here] == 0)
        return image

    labels = placed(np.asarray(numbered))
    check_zeros(rasters[0].files[0], labels, placed(is_guessed) & (labels == 0), like)
    return _on_stored_pixels(
        LabelMap(labels, numbered.class_names, numbered.colors), like
    )


def _codes(raster: Raster) -> _Codes:
    storage, path = raster.storage, raster.files[0]
    n_rows, n_cols, n_bands = storage.shape
    if n_bands != 1 and (n_bands not in (3, 4) or storage.dtype != np.uint8):
        raise ValueError(
            f"{path} has {n_bands} bands; a label raster has one, or is an RGB picture."
        )
    if Probe(path).starts(JPEG):
        raise ValueError(
            f"{path} is a JPEG, whose compression makes up values along the edges of "
            "classes. Save the labels from their source as PNG or TIFF."
        )
    window = slice(0, n_rows), slice(0, n_cols)
    raw = storage.load(*window)
    is_known = np.asarray(is_measured(raw[..., :3], raster.fills).any(axis=2))
    is_known &= storage.load_mask(*window)
    if n_bands == 4:
        is_known &= raw[..., 3] > 0
    is_colored = bool((raw[..., :3] != raw[..., :1]).any(axis=2)[is_known].any())
    values = (
        raw[..., :3] @ np.array([1 << 16, 1 << 8, 1]) if is_colored else raw[..., 0]
    )
    fills = [fill for fill in raster.fills if not np.isnan(fill)]
    nodata = {fill: int((~is_measured(values, fill)).sum()) for fill in fills}
    # A rim of NaN says nothing about 0, but NaN nearly everywhere is the background.
    if is_colored or (not nodata and is_known.mean() < 0.5):
        nodata = {np.nan: int((~is_known).sum())}
    try:
        values = np.where(is_known, values, values.dtype.type(0))
        values = values if values.dtype.kind in "iu" else whole_numbers(values)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return _Codes(values, is_known, nodata, is_colored)


def _label_map(
    rasters: Sequence[Raster], codes: _Codes, unlabelled: Collection[Any] | None
) -> tuple[LabelMap, Array]:
    """Return the labels, and where 0 counts as unlabelled by convention alone."""
    origin = rasters[0].files[0]
    names, colors = _legend(rasters)
    values, numbers = np.unique(codes.values[codes.is_known], return_counts=True)
    counts = dict(zip(values.tolist(), numbers.tolist(), strict=True))
    if codes.is_colored:
        if len(counts) > MAX_COLORS:
            raise ValueError(
                f"{origin} has {len(counts):,} colours, so it is not a picture of "
                "labels, or was smoothed or saved as JPEG."
            )
        names = {code: f"#{code:06x}" for code in counts}
        colors = {code: checked_color(name) for code, name in names.items()}
    is_guessed = np.zeros(codes.values.shape, bool)
    if unlabelled is not None:
        blanks: Collection[int] = {
            _code_of(each, colors, codes.is_colored) for each in unlabelled
        }
    else:
        census = Census(origin, counts, codes.nodata, names, colors)
        blanks = (background_colors if codes.is_colored else background_values)(census)
        if 0 in blanks and not census.named:
            is_guessed = codes.is_known & (codes.values == 0)
    classes = set(counts) - set(blanks)
    is_labelled = codes.is_known & ~np.isin(codes.values, list(blanks))
    # A legend may name classes that do not occur.
    classes |= {value for value, name in names.items() if value and name} - set(blanks)
    if not codes.is_colored and 0 not in classes:
        renumbered, labels = {value: value for value in classes}, codes.values
    else:
        ordered = sorted(classes)
        renumbered = {value: number for number, value in enumerate(ordered, start=1)}
        labels = np.searchsorted(ordered, codes.values) + 1
        names = {value: names.get(value) or str(value) for value in ordered}
    label_map = LabelMap(
        np.ascontiguousarray(np.where(is_labelled, labels, 0), np.int64),
        {new: names[old] for old, new in sorted(renumbered.items()) if names.get(old)},
        {new: colors[old] for old, new in sorted(renumbered.items()) if old in colors},
    )
    return label_map, is_guessed


def _legend(rasters: Sequence[Raster]) -> tuple[dict[int, str], dict[int, Color]]:
    names: dict[int, str] = {}
    colors: dict[int, Color] = {}
    for raster in reversed(rasters):
        for value, name in raster.class_names.items():
            if name and names.setdefault(value, name) != name and value:
                raise ValueError(
                    f"Class {value} is {name!r} in {raster.files[0]}, but "
                    f"{names[value]!r} in another tile."
                )
        colors |= raster.colors
    return names, colors


def _code_of(unlabelled: Any, colors: dict[int, Color], is_colored: bool) -> int:
    """Return the stored value that a caller means by a number or a colour."""
    if not isinstance(unlabelled, str):
        # In a picture, a number is a grey level.
        return int(unlabelled) * (0x010101 if is_colored else 1)
    color = checked_color(unlabelled)
    if is_colored:
        return int.from_bytes(bytes(color))
    indices = (index for index, rgb in sorted(colors.items()) if rgb == color)
    return next(indices, color[0] if len(set(color)) == 1 and not colors else -1)


def _lies_on_map_grid(raster: Raster, scene: Scene) -> bool:
    """Return whether a raster has the scene's map grid, or else just its shape.

    Any other raster is refused.
    """
    shape = raster.storage.shape[:2]
    place, grid = raster.georeference, scene.georeference
    if place is None or grid is None:
        if shape == scene.shape[:2]:
            return False
    elif shape == grid.grid_shape(scene.shape) and grid.locate(place, shape) == (0, 0):
        return True
    raise _other_grid(raster, scene)


def _on_stored_pixels(labels: LabelMap, scene: Scene) -> LabelMap:
    """Take labels from the map grid back through a scene's lookup table, if any."""
    lookup = scene.georeference.lookup if scene.georeference else None
    if lookup is None:
        return labels
    stored: Array = np.zeros(scene.shape[:2], np.int64)
    used = (lookup >= 0) & (labels != 0)
    pixels, claims = lookup[used], np.asarray(labels)[used]
    stored.flat[pixels] = claims
    stored.flat[pixels[stored.flat[pixels] != claims]] = 0  # Two cells disagree.
    return LabelMap(stored, labels.class_names, labels.colors)


def _other_grid(raster: Raster, scene: Scene) -> ValueError:
    return ValueError(
        f"{raster.files[0]} is on another grid than the scene. Labels: "
        f"{describe_grid(raster.storage.shape, raster.georeference)}. Scene: "
        f"{describe_grid(scene.shape, scene.georeference)}. Resample the labels to the "
        "scene by nearest neighbour."
    )
