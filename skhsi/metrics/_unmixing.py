"""Measures of endmembers, abundances and reconstructions."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from skhsi.utils.angles import angle_between
from skhsi.utils.arrays import Array, row_norms


def spectral_angle(first: ArrayLike, second: ArrayLike) -> Any:
    """Return the angle between spectra, ``arccos(a·b / (‖a‖ ‖b‖))``, in radians.

    Parameters
    ----------
    first, second : array-like of shape (..., n_bands)
        The leading axes broadcast, so ``first[:, None]`` gives all pairs.

    Returns
    -------
    float or ndarray
        A zero spectrum is at π/2 from any other.

    Examples
    --------
    >>> float(spectral_angle([1, 0], [2, 2]).round(4))
    0.7854
    """
    first, second = np.asarray(first, np.float64), np.asarray(second, np.float64)
    if first.ndim == 0 or first.shape[-1:] != second.shape[-1:]:
        raise ValueError(
            f"Spectra of shapes {first.shape} and {second.shape} differ in their "
            "bands, which are the last axis. Does one need a transpose?"
        )
    pairs = zip(first.shape[::-1], second.shape[::-1], strict=False)
    if any(a != b and 1 not in (a, b) for a, b in pairs):
        raise ValueError(
            f"Spectra of shapes {first.shape} and {second.shape} cannot be paired one "
            "to one. For all pairs, pass first[:, None]."
        )
    return angle_between(first, second)


def match_endmembers(reference: ArrayLike, estimated: ArrayLike) -> Array:
    """Pair endmembers one to one, with the least total angle.

    Parameters
    ----------
    reference : array-like of shape (n_reference, n_bands)
    estimated : array-like of shape (n_estimated, n_bands)
        At least as many as the reference.

    Returns
    -------
    order : ndarray of shape (n_reference,)
        ``estimated[order]`` lines up with ``reference``.

    Examples
    --------
    >>> match_endmembers([[1, 0], [0, 1]], [[0, 2], [3, 1]]).tolist()
    [1, 0]
    """
    angles = _all_angles(reference, estimated)
    if angles.shape[1] < len(angles):
        raise ValueError(
            f"{angles.shape[1]} estimated endmembers cannot be paired with "
            f"{len(angles)} reference ones."
        )
    return np.asarray(linear_sum_assignment(angles)[1])


def endmember_sad(
    reference: ArrayLike, estimated: ArrayLike, *, average: bool = True
) -> Any:
    """Return the spectral angle distance of the reference endmembers, in radians.

    Endmembers are paired one to one, with the least total angle. If too few were
    estimated, each reference that is left over takes its nearest.

    Parameters
    ----------
    reference : array-like of shape (n_reference, n_bands)
    estimated : array-like of shape (n_estimated, n_bands)
    average : bool, default=True
        Return the mean, rather than one angle for each reference.

    Examples
    --------
    >>> endmember_sad([[1, 0], [0, 1]], [[0, 2], [3, 0]])
    0.0
    """
    angles = _all_angles(reference, estimated)
    distances = angles.min(axis=1)
    paired, partners = linear_sum_assignment(angles)
    distances[paired] = angles[paired, partners]
    return float(distances.mean()) if average else distances


def abundance_rmse(reference: ArrayLike, estimated: ArrayLike) -> float:
    """Return the root-mean-square error over all entries of two abundance tables.

    Parameters
    ----------
    reference, estimated : array-like of shape (..., n_endmembers)
        With columns in the same order: see :func:`match_endmembers`. Pixels that are
        NaN in either, as masked pixels of a map are, are left out.

    Examples
    --------
    >>> abundance_rmse([[1, 0]], [[0.75, 0.25]])
    0.25
    """
    return float(np.sqrt(np.mean(_differences(reference, estimated) ** 2)))


def reconstruction_rmse(spectra: ArrayLike, reconstructed: ArrayLike) -> float:
    """Return the mean of the pixels' root-mean-square errors (Peng et al., eq. 13).

    Parameters
    ----------
    spectra, reconstructed : array-like of shape (..., n_bands)
        Pixels that are NaN in either are left out.

    Examples
    --------
    >>> reconstruction_rmse([[1, 1], [2, 2]], [[1, 1], [3, 1]])
    0.5
    """
    errors = _differences(spectra, reconstructed)
    return float(np.mean(row_norms(errors) / np.sqrt(errors.shape[1])))


def _all_angles(reference: ArrayLike, estimated: ArrayLike) -> Array:
    # A SpectralLibrary stands for its spectra.
    first, second = (
        np.atleast_2d(getattr(x, "spectra", x)) for x in (reference, estimated)
    )
    if not (np.isfinite(first).all() and np.isfinite(second).all()):
        raise ValueError("The endmembers contain NaN or infinity.")
    return np.asarray(spectral_angle(first[:, None], second))


def _differences(expected: ArrayLike, found: ArrayLike) -> Array:
    expected, found = np.asarray(expected), np.asarray(found)
    if expected.shape != found.shape:
        raise ValueError(f"The shapes {expected.shape} and {found.shape} differ.")
    errors = np.subtract(expected, found, dtype=np.float64)
    errors = errors.reshape(-1, errors.shape[-1])
    missing = np.isnan(errors)
    errors = errors[:, ~missing.all(axis=0)]  # Such as bands that a library lacks.
    errors = errors[~np.isnan(errors).any(axis=1)]
    if not errors.size:
        raise ValueError("No pixel is valid in both arrays.")
    return errors
