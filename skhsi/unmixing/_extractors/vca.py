"""Vertex component analysis."""

from functools import partial

import numpy as np

from skhsi.base import Rows, Unmixer, check_count, map_rows
from skhsi.unmixing._extractors.extraction import extract
from skhsi.unmixing._extractors.searches import homogeneous, vca_picks
from skhsi.unmixing._sample import Sample
from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array, Seed, row_norms, unit_rows
from skhsi.utils.projection import project
from skhsi.utils.sampling import subsample

N_JUDGES = 1024
# A pixel's angles count for less below this share of the mean power, as they are noisy.
DARK = 0.1


class VCA(Unmixer):
    """Vertex component analysis: the extremes along random orthogonal directions.

    Above an estimated SNR of ``15 + 10 log₁₀ p`` dB the pixels are projected on p
    uncentred axes and scaled to one brightness; below it, on p − 1 centred axes. The
    endmembers are the picks projected on those axes, which removes most of their
    noise (Nascimento and Bioucas-Dias, 2005). One run is erratic, so this keeps the
    run whose endmembers explain a sample of the pixels best, in distance and in angle.

    Parameters
    ----------
    n_endmembers : int, optional
        By default :class:`HySime` estimates it.
    n_init : int, default=30
        The number of runs. More make the result steadier.
    random_state : int or RandomState, optional

    Attributes
    ----------
    endmembers_ : ndarray of shape (n_endmembers, n_bands)
    abundances_ : ndarray of shape (n_pixels, n_endmembers)
        Non-negative, and summing to one.
    indices_ : ndarray of shape (n_endmembers,)
        The rows that were picked.
    guided_ : bool
        Whether ``SPP`` or ``SSPP`` steered the search.

    See Also
    --------
    NFINDR : Picks pixels with no random direction.
    MVCNMF : Needs no pure pixel.
    AutoUnmixer : Counts the materials too, and is more accurate on real scenes.

    References
    ----------
    Nascimento and Bioucas-Dias, "Vertex component analysis: a fast algorithm to unmix
    hyperspectral data", IEEE Transactions on Geoscience and Remote Sensing 43, 2005.

    Examples
    --------
    >>> from skhsi.datasets import make_corner_scene
    >>> data = make_corner_scene(shape=(40, 40), snr=40, random_state=0)
    >>> VCA(5, random_state=0).fit(data.scene.pixels()).endmembers_.shape
    (5, 206)
    """

    def __init__(
        self,
        n_endmembers: int | None = None,
        *,
        n_init: int = 30,
        random_state: Seed = None,
    ) -> None:
        self.n_endmembers = n_endmembers
        self.n_init = n_init
        self.random_state = random_state

    def find_endmembers(self, rows: Rows) -> Array:
        """Pick the endmembers among the rows, or among 1,048,576 of them."""
        return extract(self, rows)

    def _pick(
        self, sample: Sample, searched: Rows, count: int, rng: np.random.RandomState
    ) -> Array:
        n_init = check_count(self.n_init, "n_init")
        judges = np.asarray(sample.rows[subsample(len(sample.rows), N_JUDGES, rng)])
        runs = vca_picks(
            homogeneous(sample.coordinates(count - 1, searched)), n_init, rng
        )
        if _is_projective(sample, count):
            axes = sample.uncentred_axes[:count]
            points = map_rows(partial(project, axes=axes), searched)
            scaled = _to_one_brightness(points, axes @ sample.moments.mean)
            runs = np.vstack([vca_picks(scaled, n_init, rng), runs])
        runs = np.unique(np.sort(runs), axis=0)
        axes = sample.uncentred_axes[: count + 1]
        corners = project(np.asarray(searched[runs.ravel()]), axes)
        judged, simplices = project(judges, axes), corners.reshape(*runs.shape, -1)
        misfits = _mean_distances(judged, simplices)
        if not sample.moments.is_centred:
            misfits *= _shape_misfits(judged, simplices)
        return runs[misfits.argmin()]

    def _denoise(self, sample: Sample, spectra: Array) -> Array:
        count = len(spectra)
        if _is_projective(sample, count):
            axes = sample.uncentred_axes[:count]
            return spectra @ axes.T @ axes
        return sample.spectra(sample.coordinates(count - 1, spectra))


def _is_projective(sample: Sample, count: int) -> bool:
    """Return whether the SNR is high enough to divide pixels by their brightness."""
    variances, mean = sample.principal[0], sample.moments.mean
    if mean @ mean < 0.1 * variances.sum():  # Centred features have no brightness.
        return False
    total = variances.sum() + mean @ mean
    noise = variances[count:].sum()
    signal = total - noise - total * count / len(mean)
    return bool(signal > noise * 10**1.5 * count)


def _to_one_brightness(points: Array, mean: Array) -> Array:
    """Scale points onto the mean's plane, but not the darkest, which are all noise."""
    brightness = points @ mean / (mean @ mean)
    return points / np.maximum(brightness, 0.02)[:, None]


def _distances(points: Array, vertices: Array, constraint: str) -> Array:
    """Return each point's distance from its best mixture of the vertices."""
    weights = AbundanceSolver(vertices, constraint)(points)
    return row_norms(points - weights @ vertices)


def _mean_distances(points: Array, simplices: Array) -> Array:
    """Return the points' mean distance from each simplex."""
    return np.array([_distances(points, each, "full").mean() for each in simplices])


def _shape_misfits(points: Array, simplices: Array) -> Array:
    """Return the mean squared angle from each cone, times the mean angle to a vertex.

    Distance alone would trade a small material for the shadows of a large one. The
    first factor counts each shape that is left out, and the second prefers vertices
    that are typical.
    """
    squares = row_norms(points) ** 2
    weights = 1 / (squares + (DARK * squares.mean() or 1)) / len(points)
    outside = [_distances(points, each, "nonnegative") ** 2 for each in simplices]
    cosines = (unit_rows(simplices) @ unit_rows(points).T).max(axis=1)
    nearest = np.sqrt(np.maximum(1 - cosines**2, 0)).mean(axis=1)
    return np.asarray(outside @ weights * nearest)
