"""The classical detectors of known spectra."""

from functools import partial
from typing import Any

import numpy as np

from skhsi.base import map_rows, row_moments
from skhsi.detection._background import (
    centre,
    cosines,
    matched_filters,
    squared_distances,
    whitening,
)
from skhsi.detection._base import Detector
from skhsi.utils.arrays import Array
from skhsi.utils.components import affine_scores


class MatchedFilter(Detector):
    """Known targets, by ``(t − m)ᵀ C⁻¹ (x − m) / (t − m)ᵀ C⁻¹ (t − m)``.

    m and C are the mean and covariance of the rows seen in ``fit``. The score is 0 at
    the mean and 1 at the target t, so it estimates the share of a pixel that t fills.

    Parameters
    ----------
    targets : SpectralLibrary or array-like of shape (n_targets, n_bands) or (n_bands,)
        In the data's units. A library is resampled to the data's wavelengths.
    false_alarm_rate : float, default=0.001
        The share of the background that ``predict`` marks, for each target.

    Attributes
    ----------
    targets_ : ndarray of shape (n_targets, n_bands)
        NaN in the bands that are left out, which ``used_bands_`` marks as False.
    mean_ : ndarray of shape (n_bands,)
    filters_ : ndarray of shape (n_targets, n_bands)
        The scores are ``(X - mean_) @ filters_.T``.
    threshold_ : ndarray of shape (n_targets,)

    See Also
    --------
    ACE : Is not fooled by bright pixels of another material.
    CEM : The same with no mean removed.

    References
    ----------
    D. Manolakis and G. Shaw, "Detection algorithms for hyperspectral imaging
    applications", IEEE Signal Processing Magazine 19(1), 2002.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(1, 0.01, (5000, 20))
    >>> target = np.linspace(0.2, 2, 20)
    >>> X[7] = 0.7 * X[7] + 0.3 * target
    >>> scores = MatchedFilter(target).fit_transform(X)
    >>> int(scores.argmax()), round(float(scores.max()), 1)
    (7, 0.3)
    """

    def __init__(self, targets: Any, *, false_alarm_rate: float = 1e-3) -> None:
        self.targets = targets
        self.false_alarm_rate = false_alarm_rate

    def _learn(self, rows: Any) -> None:
        targets, moments = self._pair(rows, self.targets), row_moments(rows)
        whitener = whitening(moments, rows.dtype, self.used_bands_)
        filters, distances = matched_filters(targets - moments.mean, whitener)
        self.mean_, self.filters_ = moments.mean, filters / distances[:, None]

    def _scores(self, rows: Any) -> Array:
        return map_rows(
            partial(affine_scores, mean=self.mean_, axes=self.filters_), rows
        )


class CEM(Detector):
    """Constrained energy minimisation: known targets, by ``tᵀ R⁻¹ x / tᵀ R⁻¹ t``.

    R is the mean outer product of the rows seen in ``fit``. Of all the linear filters
    that give the target t a score of 1, this one gives those rows the least energy.

    Parameters
    ----------
    targets : SpectralLibrary or array-like of shape (n_targets, n_bands) or (n_bands,)
        In the data's units. A library is resampled to the data's wavelengths.
    false_alarm_rate : float, default=0.001
        The share of the background that ``predict`` marks, for each target.

    Attributes
    ----------
    targets_ : ndarray of shape (n_targets, n_bands)
        NaN in the bands that are left out, which ``used_bands_`` marks as False.
    filters_ : ndarray of shape (n_targets, n_bands)
        The scores are ``X @ filters_.T``.
    threshold_ : ndarray of shape (n_targets,)

    See Also
    --------
    MatchedFilter : The same about the background's mean.

    References
    ----------
    W. H. Farrand and J. C. Harsanyi, "Mapping the distribution of mine tailings in the
    Coeur d'Alene River Valley, Idaho, through the use of a constrained energy
    minimization technique", Remote Sensing of Environment 59(1), 1997.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(1, 0.01, (5000, 20))
    >>> target = np.linspace(0.2, 2, 20)
    >>> X[7] = 0.7 * X[7] + 0.3 * target
    >>> scores = CEM(target).fit_transform(X)
    >>> int(scores.argmax()), round(float(scores.max()), 1)
    (7, 0.3)
    """

    def __init__(self, targets: Any, *, false_alarm_rate: float = 1e-3) -> None:
        self.targets = targets
        self.false_alarm_rate = false_alarm_rate

    def _learn(self, rows: Any) -> None:
        targets, moments = self._pair(rows, self.targets), row_moments(rows)
        whitener = whitening(moments, rows.dtype, self.used_bands_, centred=False)
        filters, distances = matched_filters(targets, whitener)
        self.filters_ = filters / distances[:, None]

    def _scores(self, rows: Any) -> Array:
        origin = np.zeros(rows.shape[1])
        return map_rows(partial(affine_scores, mean=origin, axes=self.filters_), rows)


class ACE(Detector):
    """The adaptive coherence estimator: known targets, by a squared cosine.

    The angle is that between ``x − m`` and ``t − m`` once the background, of mean m,
    is whitened. The score runs from 0 to 1, and does not grow with a pixel's contrast.
    Being a square, it is also high on the far side of the mean from the target t.

    Parameters
    ----------
    targets : SpectralLibrary or array-like of shape (n_targets, n_bands) or (n_bands,)
        In the data's units. A library is resampled to the data's wavelengths.
    false_alarm_rate : float, default=0.001
        The share of the background that ``predict`` marks, for each target.

    Attributes
    ----------
    targets_ : ndarray of shape (n_targets, n_bands)
        NaN in the bands that are left out, which ``used_bands_`` marks as False.
    mean_ : ndarray of shape (n_bands,)
    whitening_ : ndarray of shape (n_bands, rank)
        ``(X - mean_) @ whitening_`` has unit covariance.
    threshold_ : ndarray of shape (n_targets,)

    See Also
    --------
    AutoDetector : Also finds objects that only resemble the target.
    MatchedFilter : Estimates how much of a pixel the target fills.

    References
    ----------
    S. Kraut and L. L. Scharf, "The CFAR adaptive subspace detector is a scale-invariant
    GLRT", IEEE Transactions on Signal Processing 47(9), 1999.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(1, 0.01, (5000, 20))
    >>> target = np.linspace(0.2, 2, 20)
    >>> X[7] = 0.7 * X[7] + 0.3 * target
    >>> scores = ACE(target).fit_transform(X)
    >>> int(scores.argmax()), round(float(scores.max()), 1)
    (7, 1.0)
    """

    _tail_power = 0.5

    def __init__(self, targets: Any, *, false_alarm_rate: float = 1e-3) -> None:
        self.targets = targets
        self.false_alarm_rate = false_alarm_rate

    def _learn(self, rows: Any) -> None:
        targets, moments = self._pair(rows, self.targets), row_moments(rows)
        self.mean_ = moments.mean
        self.whitening_ = whitening(moments, rows.dtype, self.used_bands_)
        self._filters, _ = matched_filters(targets - self.mean_, self.whitening_)

    def _scores(self, rows: Any) -> Array:
        def squared_cosines(spectra: Array) -> Array:
            centred = centre(spectra, self.mean_)
            along = centred @ self._filters.T.astype(centred.dtype)
            distances = squared_distances(centred, self.whitening_)
            return cosines(along, distances) ** 2

        return map_rows(squared_cosines, rows)
