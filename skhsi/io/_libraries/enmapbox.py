"""The EnMAP-Box's libraries: vector layers with a JSON spectrum in each feature."""

import json
import re
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from skhsi.io._libraries import common
from skhsi.io._libraries.joining import join
from skhsi.io._problems import warn
from skhsi.io._recognition import Probe, Reader
from skhsi.io._vectors import is_geopackage, is_json, layer_names, read_layer
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array

USUAL_FIELD = "profiles"


def _recognises(file: Probe) -> bool:
    if is_json(file):
        return bool(re.search(rb'"[xy]\\?"\s*:\s*\[', file.head))
    return is_geopackage(file) and bool(_layers_with_spectra(file.path))


def _layers_with_spectra(path: Path) -> list[str]:
    return [
        layer
        for layer in layer_names(path)
        if _profile_fields(read_layer(path, layer, max_features=100).fields)
    ]


def _profile_fields(fields: dict[str, Array]) -> list[str]:
    return [
        name
        for name, values in fields.items()
        if name == USUAL_FIELD or any(map(_is_profile, values[:100]))
    ]


def _is_profile(value: Any) -> bool:
    text = value.decode("latin-1") if isinstance(value, bytes) else value
    return isinstance(text, str) and bool(re.search(r'"y"\s*:\s*\[', text))


def _read(path: Path, options: common.Options) -> SpectralLibrary:
    layers = _layers_with_spectra(path)
    if not layers:
        raise ValueError(f"{path} has no field of spectra.")
    return join(path, [part for name in layers for part in _parts(path, name, options)])


def _parts(path: Path, layer: str, options: common.Options) -> list[SpectralLibrary]:
    """Return a library for each run of features that are on the same bands."""
    fields = read_layer(path, layer).fields
    choices = _profile_fields(fields)
    chosen = USUAL_FIELD if USUAL_FIELD in choices else choices[0]
    if options.field:
        chosen = choices[common.find_heading(path, options.field, choices)]
    elif others := [name for name in choices if name != chosen and any(fields[name])]:
        warn(f"{path}: read {chosen!r}, and not {others}; field= chooses.")
    names = _texts(path, fields, "name", is_required=False)
    classes = _texts(path, fields, options.classes or "class", bool(options.classes))
    profiles = [_profile(path, value) for value in fields[chosen]]
    present = [row for row, (spectrum, _) in enumerate(profiles) if spectrum.size]
    if len(present) < len(profiles):
        warn(f"{path}: {len(profiles) - len(present)} features have no spectrum.")
    parts = []
    for (_, axis, unit), run in groupby(present, lambda row: profiles[row][1]):
        rows = list(run)
        bands = common.bands_in_nm(
            path, options, np.array(axis) if axis else None, unit
        )
        spectra = [profiles[row][0] for row in rows]
        labels = [names[row] or classes[row] or f"spectrum {row + 1}" for row in rows]
        parts.append(common.make_library(path, spectra, labels, classes[rows], *bands))
    return parts


def _texts(path: Path, fields: dict[str, Array], name: str, is_required: bool) -> Array:
    keys = list(fields)
    if not is_required and name not in map(str.casefold, keys):
        return np.full(len(fields[keys[0]]), "", object)
    values = fields[keys[common.find_heading(path, name, keys)]]
    return np.array(["" if v is None else str(v).strip() for v in values], object)


def _profile(path: Path, value: Any) -> tuple[Array, tuple[int, list[float], str]]:
    """Return a spectrum, and its bands as their number, axis and unit."""
    try:
        profile = json.loads(value or "{}")
        y, x = (np.array(profile.get(key) or [], float).ravel() for key in "yx")
        if x.size not in (0, y.size):
            raise ValueError(f"it has {x.size} wavelengths for {y.size} values")
        y[np.array(profile.get("bbl") or np.ones(y.size), float) == 0] = np.nan
    except (AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} holds a spectrum that is not JSON with 'y' ({error}). If the "
            "library is old, save it again from a current EnMAP-Box."
        ) from None
    return y, (y.size, x.tolist(), str(profile.get("xUnit") or ""))


ENMAPBOX = Reader("EnMAP-Box GeoPackage or GeoJSON", "library", _recognises, _read)
