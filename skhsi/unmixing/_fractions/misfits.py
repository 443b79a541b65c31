"""What a library fails to explain in real pixels."""

import numpy as np

from skhsi.unmixing._sparse.active_set import solve_sparse
from skhsi.utils.arrays import Array, row_norms

# A band whose misfit is over this many times the median band's gets less say.
SPOILED_RATIO = 3
MAX_REFITS = 3


class LibraryFit:
    """Fits each pixel with a non-negative mixture of all the library's spectra."""

    def __init__(self, library: Array, band_weights: Array | float = 1.0) -> None:
        # At one length, the solver tries the likest spectra first, not the brightest.
        lengths = row_norms(library * band_weights)
        self.library, self.scales = library, 1 / np.where(lengths > 0, lengths, 1)
        units = library * self.scales[:, None]
        self.weighted = units * band_weights**2
        self.gram = self.weighted @ units.T

    def __call__(self, spectra: Array) -> tuple[Array, Array]:
        """Return the misfits, and the amounts of the library's spectra."""
        amounts = solve_sparse(self.gram, spectra @ self.weighted.T) * self.scales
        return spectra - amounts @ self.library, amounts


def measure_misfits(
    library: Array, sample: Array, least_noise: float
) -> tuple[Array, float, Array]:
    """Return the pixels' misfits, their median light, and a weight for each band.

    A plain fit would spread a spoiled band's errors over the others, so it is repeated
    with such bands weighted down, until no weight halves.
    """
    band_weights = np.ones(library.shape[1])
    for _ in range(1 + MAX_REFITS):
        misfits, amounts = LibraryFit(library, band_weights)(sample)
        sizes = np.sqrt(np.mean(misfits**2, axis=0))
        limit = SPOILED_RATIO * max(np.median(sizes), least_noise)
        before, band_weights = band_weights, limit / np.maximum(sizes, limit)
        if (2 * band_weights > before).all():
            break
    return misfits, float(np.median(amounts.sum(axis=1))), band_weights
