"""Recognising scenes whose materials do not vary, and their extreme pixels."""

import numpy as np

from skhsi.unmixing._auto import constants
from skhsi.unmixing._auto.searched import Searched
from skhsi.unmixing._auto.space import SignalSpace
from skhsi.unmixing._extractors.searches import greedy_picks, nfindr_picks
from skhsi.unmixing._signal_space import band_scales, noise_level
from skhsi.utils.arrays import Array, row_norms
from skhsi.utils.counting import hysime_count
from skhsi.utils.moments import principal_axes


def exact_count(searched: Searched, count: int | None) -> int:
    """Return the number of materials if the pixels are mixtures plus noise, or else 0.

    Given ``count``, it is enough that the signal has no more axes than that. Otherwise
    each axis must be shown to be a material's, and not variation. That is so if the
    eigenvalues drop steeply to the noise, or if only noise lies outside the cone of as
    many extreme pixels: an abundance is never negative, but variation has either sign.
    """
    moments = searched.moments
    rank = hysime_count(moments)
    # Noise can be measured only on axes without signal, and from distinct spectra.
    n_spare = min(len(moments.mean), len(searched.copies)) - rank
    if moments.is_centred or not rank > 0 or n_spare < min(rank + 1, constants.N_AXES):
        return 0
    scales = band_scales(moments, 0.0)
    values = principal_axes(moments.second_moment / np.outer(scales, scales))[0]
    noise, largest_noise = noise_level(values, rank, moments.count)
    drop = (values[rank - 1] - noise) / (max(values[rank], largest_noise) - noise)
    # On few axes, variation can pass for noise, so only a sheer drop is believed.
    is_unsure = n_spare < constants.N_AXES and (rank == 1 or drop < constants.CLIFF**2)
    if is_unsure or values[rank] > constants.NOISE_MARGIN * largest_noise:
        return 0
    if count:
        return count if rank <= count else 0
    if drop <= constants.CLIFF:
        space = SignalSpace.of_exact_mixtures(moments, rank)
        if not _is_simplex(*space.denoised(searched), rank):
            return 0
    # HySime omits an axis with less power than the noise, even if it is significant.
    step = (values[rank] - noise) / (max(values[rank + 1], largest_noise) - noise)
    return rank + int(n_spare >= constants.N_AXES and step**2 > constants.NOISE_MARGIN)


def _is_simplex(points: Array, variances: Array, count: int) -> bool:
    """Return whether noise explains the points outside the extreme points' cone."""
    to_amounts = np.linalg.pinv(extreme_points(points, count))
    depths = points @ to_amounts / row_norms(to_amounts.T).clip(1e-150)
    deficits = np.minimum(depths, 0) ** 2
    # Of the points on a true face, noise puts half outside. This ratio is then 1.
    excess = 2 * np.mean(deficits / variances[:, None], axis=0)
    are_slight = constants.CLIFF * deficits.sum(axis=0) < (depths**2).sum(axis=0)
    typical = max(np.median(excess), np.sqrt(excess.mean()))
    return bool(typical < constants.NOISE_MARGIN and are_slight.mean() > 1 / 2)


def extreme_points(points: Array, count: int) -> Array:
    """Return the ``count`` points whose directions span the most volume."""
    brightness = np.abs(points[:, :1])
    # Dark points are left short, since their directions are mostly noise.
    normalised = points / np.maximum(brightness, np.median(brightness) / 2 or 1.0)
    picks = greedy_picks(normalised, count)
    span = np.linalg.qr(normalised[picks].T)[0]
    return points[nfindr_picks(normalised @ span, picks)]


def cliff_count(values: Array, least: int) -> int:
    """Return how many eigenvalues precede the steepest cliff past ``least``, if any."""
    drops = values[least:-1] / values[least + 1 :]
    is_steep = drops.max(initial=0) > constants.CLIFF
    return least + 1 + int(drops.argmax()) if is_steep else least
