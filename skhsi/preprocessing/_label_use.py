"""Finding out whether a foreign transformer's fit uses its ``y``."""

import weakref
from typing import Any, NoReturn

from numpy.lib.mixins import NDArrayOperatorsMixin
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from skhsi.utils.arrays import Array


class _LabelsUsed(BaseException):
    """Ends a fit. It is no ``Exception``, so that the fit cannot catch it."""


class _Tripwire(NDArrayOperatorsMixin):
    """Stands for labels, since ``fit(X, y=None)`` does not tell if they are used."""

    def _trip(self, *arguments: Any, **options: Any) -> NoReturn:
        raise _LabelsUsed

    __getattribute__ = __array_ufunc__ = __len__ = __iter__ = __getitem__ = _trip


def fit_without_labels(estimator: Any, spectra: Array) -> Any:
    """Return the fitted estimator, or None if it looks at its ``y`` or keeps it."""
    labels = _Tripwire()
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
