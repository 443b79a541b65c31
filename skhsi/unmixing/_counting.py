"""Estimators of the number of endmembers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar

from skhsi.base import check_number, check_spectra, row_moments
from skhsi.unmixing._repeats import informative_rows
from skhsi.utils.counting import hfc_count, hysime_count, noise_variances
from skhsi.utils.moments import Moments
from skhsi.utils.threads import serial_blas


class HySime(BaseEstimator):
    """Count endmembers by the signal subspace of least error.

    Each band is regressed on the others, and the residuals are taken for noise. An
    eigenvector of the signal's second moment counts if the data's power along it
    exceeds twice the noise's (Bioucas-Dias and Nascimento, 2008). With under about
    eight pixels a band, that factor is raised to what chance alone could reach.

    On real scenes this counts every source of variation, and so gives far more than
    the number of materials. :class:`AutoUnmixer` counts those. Give it the bands
    themselves: uncorrelated components, such as MNF's, look like noise to it.

    Attributes
    ----------
    n_endmembers_ : int
        At least 1.
    noise_variance_ : ndarray of shape (n_bands,)
        Each band's residual variance.

    See Also
    --------
    VirtualDimensionality : Counts by a test of eigenvalues.
    AutoUnmixer : Counts only materials.

    References
    ----------
    Bioucas-Dias and Nascimento, "Hyperspectral subspace identification", IEEE
    Transactions on Geoscience and Remote Sensing 46, 2008.

    Examples
    --------
    >>> from skhsi.datasets import make_corner_scene
    >>> data = make_corner_scene(shape=(60, 60), snr=40, random_state=0)
    >>> HySime().fit(data.scene.pixels()).n_endmembers_
    5
    """

    depends_on_units = False

    @serial_blas()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Count the endmembers in ``X``, of shape ``(n_pixels, n_bands)``."""
        moments = _measured_moments(self, X)
        self.n_endmembers_ = max(hysime_count(moments), 1)
        self.noise_variance_ = noise_variances(moments.second_moment)
        return self


class VirtualDimensionality(BaseEstimator):
    """Count endmembers by the Harsanyi-Farrand-Chang test.

    With r and k the sorted eigenvalues of the second moment and of the covariance, it
    counts those with ``r − k > z √(2 (r² + k²) / n_pixels)``, where z is the normal
    quantile of the false-alarm rate (Chang and Du, 2004).

    Parameters
    ----------
    false_alarm_rate : float, default=1e-4
        Between 0 and 1. A higher rate counts more.
    whiten : bool, default=False
        Divide each band by its noise deviation first.

    Attributes
    ----------
    n_endmembers_ : int
        At least 1.

    See Also
    --------
    HySime : Needs no false-alarm rate.

    References
    ----------
    Chang and Du, "Estimation of number of spectrally distinct signal sources in
    hyperspectral imagery", IEEE Transactions on Geoscience and Remote Sensing 42, 2004.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> mixed = rng.dirichlet([9, 3, 1], 5000) @ np.eye(3, 20)
    >>> VirtualDimensionality().fit(rng.normal(mixed, 0.01)).n_endmembers_
    3
    """

    depends_on_units = False

    def __init__(self, false_alarm_rate: float = 1e-4, whiten: bool = False) -> None:
        self.false_alarm_rate = false_alarm_rate
        self.whiten = whiten

    @serial_blas()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Count the endmembers in ``X``, of shape ``(n_pixels, n_bands)``."""
        rate = check_number(self.false_alarm_rate, "false_alarm_rate", 0, 1, "neither")
        whiten = check_scalar(self.whiten, "whiten", (bool, np.bool_))
        self.n_endmembers_ = max(hfc_count(_measured_moments(self, X), rate, whiten), 1)
        return self


def _measured_moments(estimator: BaseEstimator, X: Any) -> Moments:
    rows = check_spectra(estimator, X, reset=True)
    return row_moments(rows[informative_rows(rows)])
