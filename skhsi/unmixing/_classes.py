"""The classes of known spectra."""

from typing import Any

import numpy as np

from skhsi.library import SpectralLibrary
from skhsi.utils.arrays import Array


def group_by_class(spectra: Array, source: Any, labels: Any) -> tuple[Array, ...]:
    """Return the sorted classes, each spectrum's place among them, and their means.

    Without ``labels``, they are the classes or else the names of ``source``, if it is
    a library. The rows of an array are each a class.
    """
    if labels is None and isinstance(source, SpectralLibrary):
        labels = source.names if source.classes is None else source.classes
    if labels is None:
        labels = np.arange(len(spectra))
    if np.shape(labels) != (len(spectra),):
        raise ValueError(
            f"classes has shape {np.shape(labels)}, for {len(spectra)} spectra."
        )
    classes, codes = np.unique(labels, return_inverse=True)
    means = [spectra[codes == code].mean(axis=0) for code in range(len(classes))]
    return classes, codes, np.array(means)
