"""Endmembers that the user supplies."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from skhsi._numerics.arrays import Array


def check_endmembers(endmembers: Any, n_bands: int, name: str = "endmembers") -> Array:
    """Return a float64 copy of spectra given as rows, on the data's bands."""
    spectra = check_array(endmembers, dtype=np.float64, copy=True, input_name=name)
    if spectra.shape[1] != n_bands:
        hint = (
            f" Spectra are rows: transpose {name}." if len(spectra) == n_bands else ""
        )
        raise ValueError(
            f"{name} has shape {spectra.shape}, but the data have {n_bands} bands "
            f"(n_features={n_bands}).{hint}"
        )
    return np.ascontiguousarray(spectra)
