"""Angles between spectra."""

import numpy as np

from skhsi.utils.arrays import Array, row_norms, unit_rows


def angle_between(first: Array, second: Array) -> Array:
    """Return the angle along the last axis, broadcasting the others.

    The half-angle form is exact for identical spectra, where arccos loses half
    its digits. A zero spectrum is at 0 from another and at π/2 from the rest.
    """
    first, second = unit_rows(first), unit_rows(second)
    return 2 * np.arctan2(row_norms(first - second), row_norms(first + second))
