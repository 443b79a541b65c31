"""A Gaussian SVM that predicts through BLAS."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skhsi.base import check_labels, check_spectra, map_rows
from skhsi.scene import block_length
from skhsi.utils.arrays import Array, row_norms


class StandardisedSVC(ClassifierMixin, BaseEstimator):
    """``StandardScaler`` and then ``SVC(C, gamma="auto")``, with a faster predict."""

    def __init__(self, C: float = 100.0) -> None:
        self.C = C

    def fit(self, X: Any, y: Any) -> Self:
        """Standardise the features on the training rows, and train the SVM."""
        rows = np.asarray(check_spectra(self, X, reset=True), np.float64)
        self.classes_, codes = check_labels(self, rows, y)
        self.scaler_ = StandardScaler().set_output(transform="default").fit(rows)
        if len(self.classes_) > 1:
            self.svc_ = SVC(C=self.C, gamma="auto").fit(self._standardise(rows), codes)
        return self

    def predict(self, X: Any) -> Array:
        """Return the class that wins the most one-against-one contests."""
        rows = check_spectra(self, X, reset=False)
        if len(self.classes_) == 1:
            return self.classes_.repeat(len(rows))
        size = block_length(max(self.svc_.support_vectors_.shape))
        return self.classes_[map_rows(self._vote, rows, size)]

    def _standardise(self, rows: Array) -> Array:
        return (rows - self.scaler_.mean_) / self.scaler_.scale_

    def _vote(self, block: Array) -> Array:
        svc, n_classes = self.svc_, len(self.classes_)
        vectors, rows = svc.support_vectors_, self._standardise(block)
        gamma = 1 / rows.shape[1]
        kernel = vectors @ (2 * gamma * rows).T
        kernel -= gamma * row_norms(vectors)[:, None] ** 2
        kernel -= gamma * row_norms(rows) ** 2
        np.exp(kernel, out=kernel)
        ends = np.cumsum(svc.n_support_)
        owned = map(slice, ends - svc.n_support_, ends)
        pulls = np.array([svc.dual_coef_[:, own] @ kernel[own] for own in owned])
        first, second = np.triu_indices(n_classes, 1)
        margins = pulls[first, second - 1] + pulls[second, first]
        margins += svc.intercept_[:, None]
        # With two classes scikit-learn negates the coefficients.
        first_wins = margins < 0 if n_classes == 2 else margins > 0
        winners = np.where(first_wins, first[:, None], second[:, None])
        cells = winners + n_classes * np.arange(len(rows))
        votes = np.bincount(cells.ravel(), minlength=n_classes * len(rows))
        return votes.reshape(len(rows), n_classes).argmax(axis=1)
