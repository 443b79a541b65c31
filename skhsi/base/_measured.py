"""Back from an unmixer's input to the spectra that were measured.

Candidates that are each scored on their own preprocessed pixels cannot be compared:
the one that destroys the most has the least left to explain.
"""

from collections.abc import Callable

import numpy as np

from skhsi.scene import Pixels, Rows
from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments, principal_axes

# Values whose mean is within this share of the measured one are still the spectra.
SAME_MEAN = 0.1
# The regression keeps an axis for this many rows, so that it cannot learn their noise.
ROWS_PER_AXIS = 4
# Variances below this share of the largest are single precision's rounding.
NEGLIGIBLE = 1e-12


def measured_spectra(
    rows: Rows, features: Array, used: Array
) -> tuple[Array, Callable[[Array], Array]]:
    """Return the rows as they were measured, and the map from features to those bands.

    ``features`` are the rows' float64 values in the ``used`` bands. Smoothed spectra
    stand for themselves, so that a blur is not undone. Any other features are carried
    back by linear regression, which inverts a projection or a change of units exactly.
    """
    if not isinstance(rows, Pixels) or rows.scene.root.source is rows.scene.source:
        return features, np.asarray
    measured = np.asarray(rows.on(rows.scene.root), np.float64)
    if measured.shape[1] == len(used):
        spectra = measured[:, used]
        shift = (features - spectra).mean(axis=0)
        if np.mean(shift**2) <= SAME_MEAN**2 * np.mean(spectra**2):
            return spectra, np.asarray
    moments, mean = Moments.of(features), measured.mean(axis=0)
    variances, axes = principal_axes(moments.covariance)
    rank = int(np.sum(variances > NEGLIGIBLE * variances[0]))
    rank = min(rank, len(features) // ROWS_PER_AXIS + 1)
    covariance = (features - moments.mean).T @ (measured - mean) / len(features)
    slopes = (axes[:rank].T / variances[:rank]) @ (axes[:rank] @ covariance)
    return measured, lambda values: mean + (values - moments.mean) @ slopes
