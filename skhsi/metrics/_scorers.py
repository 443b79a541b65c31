"""Scorers with which a search judges unmixers, alone or at the end of a pipeline."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from skhsi.metrics._unmixing import abundance_rmse, endmember_sad, reconstruction_rmse
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array, unit_rows
from skhsi.utils.pipelines import last_step

Scorer = Callable[..., float]


def make_endmember_scorer(reference: ArrayLike) -> Scorer:
    """Make a scorer of minus the mean angle to reference endmembers.

    Parameters
    ----------
    reference : array-like of shape (n_reference, n_bands)
        In the bands that the unmixer sees.

    Examples
    --------
    >>> from skhsi.unmixing import NFINDR
    >>> X = [[1.0, 0.0], [0.5, 0.5], [0.0, 1.0]]
    >>> make_endmember_scorer([[1, 0], [0, 1]])(NFINDR(2).fit(X), X) == 0
    True
    """
    return partial(_score_endmembers, reference=reference)


def make_abundance_scorer(reference: ArrayLike | None = None) -> Scorer:
    """Make a scorer of minus the RMSE to reference abundances, on held-out pixels.

    Columns are paired for the least error. A material that only one side has is
    compared with zeros.

    Parameters
    ----------
    reference : array-like, optional
        Maps of shape ``(rows, cols, n_reference)``, or one row for each pixel of the
        whole image; the scored ``Pixels`` are looked up in it. By default the
        reference is the ``y`` given to the search, one row for each row of ``X``.

    Examples
    --------
    >>> from skhsi.unmixing import NFINDR
    >>> X = [[1.0, 0.0], [0.5, 0.5], [0.0, 1.0]]
    >>> make_abundance_scorer()(NFINDR(2).fit(X), X, X) > -1e-9
    True
    """
    table = None if reference is None else np.asarray(reference)
    return partial(_score_abundances, reference=table)


def reconstruction_scorer(estimator: Any, X: Any, y: Any = None) -> float:
    """Score minus the reconstruction RMSE. Pass this function as ``scoring``.

    It always favours a larger simplex, so report it but do not tune by it. If the
    model gives each pixel its own brightness, so does the reconstruction. A pixel
    that the model gives no answer counts as wholly unexplained.
    """
    abundances = np.asarray(estimator.transform(X))
    mixed = np.asarray(estimator.inverse_transform(np.nan_to_num(abundances)))
    used = ~np.isnan(mixed).all(axis=0)  # A library may lack some bands.
    mixed, spectra = np.nan_to_num(mixed[:, used]), np.asarray(X)[:, used]
    if getattr(last_step(estimator), "_constraint", None) == "scaled":
        mixed = unit_rows(mixed)
        mixed *= np.einsum("ij,ij->i", mixed, spectra)[:, None]
    return -reconstruction_rmse(spectra, mixed)


def _score_endmembers(
    estimator: Any, X: Any, y: Any = None, *, reference: ArrayLike
) -> float:
    found, reference = last_step(estimator).endmembers_, np.atleast_2d(reference)
    if reference.shape[1] == found.shape[1]:  # Otherwise endmember_sad explains.
        used = ~np.isnan(found).all(axis=0)  # A library may lack some bands.
        found, reference = found[:, used], reference[:, used]
    return -endmember_sad(reference, found)


def _score_abundances(
    estimator: Any, X: Any, y: Any = None, *, reference: Array | None
) -> float:
    if reference is None and y is None:
        raise ValueError("Give reference abundances to make_abundance_scorer, or as y.")
    expected = np.asarray(y) if reference is None else _look_up(reference, X)
    # A pixel with no answer counts as zeros, so that rejecting pixels gains nothing.
    found = np.nan_to_num(np.asarray(estimator.transform(X)))
    width = max(expected.shape[1], found.shape[1])
    expected, found = (
        np.pad(a, [(0, 0), (0, width - a.shape[1])]) for a in (expected, found)
    )
    order = linear_sum_assignment(np.nan_to_num(expected).T @ found, maximize=True)[1]
    return -abundance_rmse(expected, found[:, order])


def _look_up(reference: Array, X: Any) -> Array:
    if not isinstance(X, Pixels):
        raise ValueError(
            "Reference maps need X to be Pixels. With a plain array, call "
            "make_abundance_scorer() with no argument and pass the abundances as y."
        )
    n_rows, n_cols, _ = X.scene.shape
    if reference.shape[:-1] not in ((n_rows, n_cols), (n_rows * n_cols,)):
        raise ValueError(
            f"The reference has shape {reference.shape}, but the image is "
            f"{(n_rows, n_cols)}."
        )
    return reference.reshape(n_rows * n_cols, -1)[X.flat_index]
