"""What an unmixer leaves unexplained in each pixel."""

from typing import Any

import numpy as np

from skhsi._numerics.arrays import Array, row_norms, unit_rows
from skhsi.scene._rows import map_rows
from skhsi.scene._validation import check_spectra
from skhsi.unmixing._base import Unmixer


def pixel_residuals(unmixer: Unmixer, X: Any) -> Array:
    """Return each row's RMS error, over the bands that the endmembers have.

    Where the model gives each pixel a free brightness, the mixture gets the one that
    fits best.
    """
    rows = check_spectra(unmixer, X, reset=False)
    used = np.isfinite(unmixer.endmembers_).all(axis=0)
    endmembers = unmixer.endmembers_[:, used].astype(rows.dtype)
    solve = unmixer._abundance_function()

    def residuals(block: Array) -> Array:
        mixtures = solve(block).astype(rows.dtype, copy=False) @ endmembers
        spectra = block if used.all() else block.compress(used, axis=1)
        if unmixer._constraint == "scaled":
            mixtures = unit_rows(mixtures)
            mixtures *= np.einsum("ij,ij->i", mixtures, spectra).clip(0)[:, None]
        mixtures -= spectra
        return row_norms(mixtures) / int(used.sum()) ** 0.5

    return map_rows(residuals, rows)
