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
    """Count the materials if only noise parts the pixels from their mixtures.

    Otherwise it is 0. The signal must have no more axes than a given ``count``. With
    none given, each axis must be a material's. That is so if the signal ends in a
    cliff, or if only noise lies outside the cone of as many extreme pixels: an amount
    is never negative, but variation goes either way.
    """
    moments = searched.moments
    rank = hysime_count(moments)
    # Noise shows only on axes that it has to itself, and in spectra that differ by it.
    n_spare = min(len(moments.mean), len(searched.copies)) - rank
    if moments.is_centred or not rank > 0 or n_spare < min(rank + 1, constants.N_AXES):
        return 0
    scales = band_scales(moments, 0.0)
    values = principal_axes(moments.second_moment / np.outer(scales, scales))[0]
    noise, chance = noise_level(values, rank, moments.count)
    drop = (values[rank - 1] - noise) / (max(values[rank], chance) - noise)
    # On few axes, variation can pass for noise, so only a sheer drop is believed.
    is_unsure = n_spare < constants.N_AXES and (rank == 1 or drop < constants.CLIFF**2)
    if is_unsure or values[rank] > constants.NOISE_MARGIN * chance:
        return 0
    if count:
        return count if rank <= count else 0
    if drop <= constants.CLIFF:
        space = SignalSpace.of_exact_mixtures(moments, rank)
        if not _is_simplex(*space.denoised(searched), rank):
            return 0
    # HySime leaves out an axis that is weaker than the noise, however sure it is.
    step = (values[rank] - noise) / (max(values[rank + 1], chance) - noise)
    return rank + int(n_spare >= constants.N_AXES and step**2 > constants.NOISE_MARGIN)


def _is_simplex(points: Array, variances: Array, count: int) -> bool:
    """Tell whether the extreme points' negative amounts are slight, and noise."""
    to_amounts = np.linalg.pinv(extreme_points(points, count))
    depths = points @ to_amounts / row_norms(to_amounts.T).clip(1e-150)
    deficits = np.minimum(depths, 0) ** 2
    # On a true face, half of the points would fall short, by their own noise.
    excess = 2 * np.mean(deficits / variances[:, None], axis=0)
    are_slight = constants.CLIFF * deficits.sum(axis=0) < (depths**2).sum(axis=0)
    typical = max(np.median(excess), np.sqrt(excess.mean()))
    return bool(typical < constants.NOISE_MARGIN and are_slight.mean() > 1 / 2)


def extreme_points(points: Array, count: int) -> Array:
    """Return the ``count`` points whose directions span the most volume."""
    brightness = np.abs(points[:, :1])
    # Dark points are left short, since their directions are mostly noise.
    levelled = points / np.maximum(brightness, np.median(brightness) / 2 or 1.0)
    picks = greedy_picks(levelled, count)
    span = np.linalg.qr(levelled[picks].T)[0]
    return points[nfindr_picks(levelled @ span, picks)]


def cliff_count(values: Array, least: int) -> int:
    """Return how many eigenvalues precede the steepest cliff past ``least``, if any."""
    drops = values[least:-1] / values[least + 1 :]
    is_steep = drops.max(initial=0) > constants.CLIFF
    return least + 1 + int(drops.argmax()) if is_steep else least
