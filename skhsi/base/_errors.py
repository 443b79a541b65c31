"""How far pixels lie from their mixtures."""

import numpy as np

from skhsi.utils.arrays import Array, kernel_input
from skhsi.utils.compiled import kernel


def rms_errors(spectra: Array, mixtures: Array, *, is_brightness_free: bool) -> Array:
    """Return each row's root-mean-square error.

    If the brightness is free, each mixture first gets the one that fits best.
    """
    errors = np.empty(len(spectra), spectra.dtype)
    _rms_errors(
        kernel_input(spectra), kernel_input(mixtures), is_brightness_free, errors
    )
    return errors


@kernel
def _rms_errors(spectra: Array, mixtures: Array, is_free: bool, errors: Array) -> None:
    n_rows, n_bands = spectra.shape
    for row in range(n_rows):
        brightness = 1.0
        if is_free:
            product, power = 0.0, 0.0
            for band in range(n_bands):
                value = np.float64(mixtures[row, band])
                product += value * spectra[row, band]
                power += value * value
            brightness = max(product, 0.0) / power if power > 0 else 0.0
        total = 0.0
        for band in range(n_bands):
            total += (spectra[row, band] - brightness * mixtures[row, band]) ** 2
        errors[row] = np.sqrt(total / n_bands)
