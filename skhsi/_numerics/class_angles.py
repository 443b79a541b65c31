"""Angles from many spectra to the nearest reference of each class."""

import numpy as np

from skhsi._numerics.arrays import Array, read_only, unit_rows
from skhsi._numerics.compiled import kernel
from skhsi._numerics.projection import project

# Above this cosine the product has lost the angle's digits, and is not relied on.
NEARLY_PARALLEL = 1 - 1e-8


class ClassAngles:
    """Maps a block of spectra to their least angle with each class, in radians."""

    def __init__(self, references: Array, codes: Array) -> None:
        order = np.argsort(codes, kind="stable")
        self.units = unit_rows(references[order].astype(np.float64))
        self.bounds = np.searchsorted(codes[order], np.arange(codes.max() + 2))

    def __call__(self, spectra: Array) -> Array:
        spectra = read_only(np.ascontiguousarray(spectra))
        angles = np.empty((len(spectra), len(self.bounds) - 1))
        products = project(spectra, self.units)
        _half_chords(spectra, self.units, products, self.bounds, angles)
        np.arcsin(angles, out=angles)
        return np.add(angles, angles, out=angles)


@kernel
def _half_chords(
    rows: Array, units: Array, products: Array, bounds: Array, out: Array
) -> None:
    """Fill ``out`` with the sines of half the angles."""
    n_rows, n_bands = rows.shape
    for row in range(n_rows):
        power = 0.0
        for band in range(n_bands):
            power += np.float64(rows[row, band]) ** 2
        scale = 1 / np.sqrt(power) if power > 0 else 0.0
        for label in range(len(bounds) - 1):
            nearest = bounds[label]
            for other in range(nearest + 1, bounds[label + 1]):
                if products[row, other] > products[row, nearest]:
                    nearest = other
            cosine = products[row, nearest] * scale
            squared = 2 - 2 * max(cosine, -1.0)
            if cosine > NEARLY_PARALLEL:
                squared = 0.0
                for band in range(n_bands):
                    squared += (rows[row, band] * scale - units[nearest, band]) ** 2
            out[row, label] = np.sqrt(squared) / 2
