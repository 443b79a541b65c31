"""Angles from many spectra to the nearest reference of each class."""

import numpy as np

from skhsi.utils.arrays import Array, kernel_input, unit_rows
from skhsi.utils.compiled import kernel
from skhsi.utils.projection import project

# Below this half-angle a product has lost too many digits, so a difference is taken.
CLOSE = 1e-4


class ClassAngles:
    """Maps a block of spectra to their least angle with each class, in radians."""

    def __init__(self, references: Array, codes: Array) -> None:
        order = np.argsort(codes, kind="stable")
        self.units = unit_rows(references[order].astype(np.float64))
        self.starts = np.searchsorted(codes[order], np.arange(codes.max() + 1))

    def __call__(self, spectra: Array) -> Array:
        """Return the angles, which are NaN for a spectrum that is not finite."""
        spectra = kernel_input(spectra)
        with np.errstate(invalid="ignore"):
            values = project(spectra, self.units)
        _to_half_chords(spectra, self.units, values)
        if len(self.starts) < len(self.units):
            values = np.minimum.reduceat(values, self.starts, axis=1)
        np.arcsin(values, out=values)
        return np.add(values, values, out=values)


@kernel
def _to_half_chords(rows: Array, units: Array, products: Array) -> None:
    """Replace products with unit references by the sines of half the angles."""
    n_rows, n_bands = rows.shape
    for row in range(n_rows):
        power = 0.0
        for band in range(n_bands):
            power += np.float64(rows[row, band]) * np.float64(rows[row, band])
        scale = 0.0 if power == 0 else 1 / np.sqrt(power) if power < np.inf else np.nan
        n_close = 0
        for other in range(len(units)):
            squared = 0.5 - 0.5 * products[row, other] * scale
            n_close += squared < CLOSE**2
            squared = 0.0 if squared < 0 else 1.0 if squared > 1 else squared
            products[row, other] = np.sqrt(squared)
        for other in range(len(units) if n_close else 0):
            if products[row, other] <= CLOSE:
                squared = 0.0
                for band in range(n_bands):
                    squared += (rows[row, band] * scale - units[other, band]) ** 2
                products[row, other] = np.sqrt(squared) / 2
