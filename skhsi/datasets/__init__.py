"""Simulated scenes, and loaders of the public ones."""

from skhsi.datasets._cuprite import fetch_cuprite
from skhsi.datasets._examples.files import simulate_files
from skhsi.datasets._labelled import (
    fetch_indian_pines,
    fetch_pavia_university,
    fetch_salinas,
    fetch_salinas_a,
)
from skhsi.datasets._mixed import (
    fetch_dc1,
    fetch_jasper_ridge,
    fetch_no_pure_pixels,
    fetch_samson,
)
from skhsi.datasets._noise import add_noise
from skhsi.datasets._simulate import (
    make_corner_scene,
    make_field_scene,
    make_mixed_scene,
)
from skhsi.datasets._usgs import fetch_dry_vegetation, fetch_usgs_library

__all__ = [
    "add_noise",
    "fetch_cuprite",
    "fetch_dc1",
    "fetch_dry_vegetation",
    "fetch_indian_pines",
    "fetch_jasper_ridge",
    "fetch_no_pure_pixels",
    "fetch_pavia_university",
    "fetch_salinas",
    "fetch_salinas_a",
    "fetch_samson",
    "fetch_usgs_library",
    "make_corner_scene",
    "make_field_scene",
    "make_mixed_scene",
    "simulate_files",
]
