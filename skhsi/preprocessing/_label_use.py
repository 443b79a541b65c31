"""Finding out whether the fit of another library's transformer uses its ``y``.

The signature ``fit(X, y=None)`` does not tell. So the fit is given a stand-in for the
labels, which stops it at the first use.
"""

import weakref
from typing import Any, NoReturn

from numpy.lib.mixins import NDArrayOperatorsMixin
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from skhsi.utils.arrays import Array


class _LabelsUsed(BaseException):
    """Ends a fit. It is not an ``Exception``, so ``except Exception`` lets it pass."""


class _UnusableLabels(NDArrayOperatorsMixin):
    """Raises ``_LabelsUsed`` on any attribute access, indexing or arithmetic."""

    def _stop(self, *arguments: Any, **options: Any) -> NoReturn:
        raise _LabelsUsed

    __getattribute__ = __array_ufunc__ = __len__ = __iter__ = __getitem__ = _stop


def fit_without_labels(estimator: Any, spectra: Array) -> Any:
    """Return the fitted estimator, or None if it looks at its ``y`` or keeps it."""
    labels = _UnusableLabels()
    reference = weakref.ref(labels)
    try:
        estimator.fit(spectra, labels)
    except _LabelsUsed:
        return None
    del labels
    return estimator if reference() is None else None


def requires_labels(estimator: Any) -> bool:
    """Return whether the tags of an estimator, or of any in it, ask for ``y``."""
    parts = [estimator, *estimator.get_params().values()]
    return any(
        get_tags(part).target_tags.required
        for part in parts
        if isinstance(part, BaseEstimator)
    )
