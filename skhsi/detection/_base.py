"""What all detectors share."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.metrics import roc_auc_score
from sklearn.utils import Tags, check_array, check_consistent_length

from skhsi.base import (
    Rows,
    check_number,
    check_pixels,
    check_spectra,
    known_names,
    pair_spectra,
)
from skhsi.detection._threshold import threshold
from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array
from skhsi.utils.sampling import subsample
from skhsi.utils.threads import serial_blas

# The threshold is set on enough pixels for this many false alarms, which fixes their
# rate to about a tenth of itself.
N_FALSE_ALARMS = 100
MIN_THRESHOLD_PIXELS = 2**16


class Detector(TransformerMixin, BaseEstimator):
    """Base of the detectors. A subclass defines ``_learn`` and ``_scores``."""

    false_alarm_rate: float
    #: The power of the scores that has a light tail on real ground; see ``threshold``.
    #: This one is a linear filter's.
    _tail_power = 0.7
    _reads_neighbours = False

    def _learn(self, rows: Any) -> None:
        raise NotImplementedError

    def _scores(self, rows: Any) -> Array:
        raise NotImplementedError

    def _check(self, X: Any, reset: bool) -> Rows:
        check = check_pixels if self._reads_neighbours else check_spectra
        return check(self, X, reset=reset)

    def _pair(self, rows: Rows, targets: Any) -> Array:
        """Put the targets on the rows' bands, as ``targets_``, and name the scores."""
        if targets is None:
            raise ValueError(
                f"{type(self).__name__} needs targets. RX and AutoDetector look for "
                "anomalies without any."
            )
        if not isinstance(targets, SpectralLibrary) and np.ndim(targets) == 1:
            targets = [targets]
        self.targets_ = pair_spectra(self, rows, targets, name="targets", mixes=False)
        self._names = known_names(targets)
        if self._names is None:
            self._names = np.array([f"target{i}" for i in range(len(self.targets_))])
        return self.targets_

    @serial_blas()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the background, and the threshold for ``false_alarm_rate``.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
            Usually the whole scene that is to be searched, targets and all.
        y : ignored

        Returns
        -------
        self
        """
        rate = check_number(self.false_alarm_rate, "false_alarm_rate", 0, 1, "neither")
        rows = self._check(X, reset=True)
        self._names = np.array(["anomaly"])
        self._learn(rows)
        n_scored = max(MIN_THRESHOLD_PIXELS, int(min(N_FALSE_ALARMS / rate, len(rows))))
        scores = self._scores(rows[subsample(len(rows), n_scored)])
        self.threshold_ = np.array(
            [threshold(column, self._tail_power, rate) for column in scores.T]
        )
        return self

    @serial_blas()
    def _checked_scores(self, X: Any) -> Array:
        rows = self._check(X, reset=False)
        return self._scores(rows).astype(rows.dtype, copy=False)

    def transform(self, X: Any) -> Array:
        """Return the scores. Higher is more like a target, or more anomalous.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)

        Returns
        -------
        ndarray of shape (n_pixels, n_targets), or (n_pixels, 1) for anomalies
        """
        return self._checked_scores(X)

    def predict(self, X: Any) -> Array:
        """Return whether each score exceeds ``threshold_``.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)

        Returns
        -------
        ndarray of bool, of shape (n_pixels,), or (n_pixels, n_targets) for several
        """
        found = self._checked_scores(X) > self.threshold_
        return found[:, 0] if found.shape[1] == 1 else found

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit, and then predict on the same rows. ``y`` is ignored."""
        return self.fit(X).predict(X)

    def score(self, X: Any, y: Any) -> float:
        """Return the area under the ROC curve, which a search maximises.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
        y : array-like of shape (n_pixels,) or (n_pixels, n_targets)
            The truth, whose lowest value, such as False, marks the background. One
            column is compared with each pixel's highest score. A column for each
            target gives the mean of their areas.

        Returns
        -------
        float
        """
        scores = self._checked_scores(X)
        truth = check_array(y, ensure_2d=False, input_name="y")
        check_consistent_length(scores, truth)
        is_target = (truth > truth.min()).reshape(len(truth), -1)
        if is_target.shape[1] == 1:
            scores = scores.max(axis=1, keepdims=True)
        if is_target.shape != scores.shape or (is_target == is_target[0]).all(0).any():
            raise ValueError(
                "y must have one column, or one for each target, and each must mark "
                "both targets and background. In a search, use StratifiedKFold."
            )
        return float(np.mean(list(map(roc_auc_score, is_target.T, scores.T))))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return a library's names, or ``target0`` and so on, or ``anomaly``."""
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # Validates.
        return np.asarray(self._names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
