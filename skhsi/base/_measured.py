"""Carrying an unmixer's preprocessed input back to the spectra that were measured.

The candidates of a search cannot be compared on their own preprocessed pixels: the
one that discards the most would have the least left to explain, and win.
"""

from collections.abc import Callable

import numpy as np

from skhsi.scene import Pixels, Rows
from skhsi.utils.arrays import Array
from skhsi.utils.moments import Moments, principal_axes

# Features count as smoothed spectra if their mean spectrum differs from the measured
# one by under this share.
SAME_MEAN = 0.1
# The regression uses one principal axis per this many rows at most, lest it fit noise.
ROWS_PER_AXIS = 4
# Variances below this share of the largest are single precision's rounding.
NEGLIGIBLE = 1e-12


def measured_spectra(
    rows: Rows, features: Array, used: Array
) -> tuple[Array, Callable[[Array], Array]]:
    """Return the rows as they were measured, and the map from features to those bands.

    ``features`` are the rows' float64 values in the ``used`` bands. If they are merely
    smoothed spectra, the map is the identity, so that the blur counts against the fit.
    Otherwise it is a linear regression, which inverts a projection or a change of units
    exactly.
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
