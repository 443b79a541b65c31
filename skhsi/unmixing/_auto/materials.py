"""The steps from a scene's pixels to its endmembers."""

from dataclasses import dataclass

import numpy as np

from skhsi.unmixing._auto import constants
from skhsi.unmixing._auto.cells import Cells
from skhsi.unmixing._auto.exact import cliff_count, exact_count, extreme_points
from skhsi.unmixing._auto.extrapolation import extrapolate
from skhsi.unmixing._auto.pure_pixels import typical_pure_pixels
from skhsi.unmixing._auto.searched import Searched
from skhsi.unmixing._auto.selection import Selection
from skhsi.unmixing._auto.space import SignalSpace
from skhsi.utils.arrays import Array, row_norms


@dataclass(frozen=True)
class Materials:
    """Endmembers, and how they were found.

    ``n_pure`` is 0 for extrapolated ones. ``is_exact`` says that the materials do not
    vary, and ``is_level`` that the brightness does not.
    """

    endmembers: Array
    n_pure: Array
    purity: float
    is_exact: bool
    is_level: bool
    spoiled_bands: Array


def find_materials(
    searched: Searched, count: int | None, most: int, rng: np.random.RandomState
) -> Materials:
    """Find ``count`` materials, or as many as there are up to ``most``."""
    n_exact = min(exact_count(searched, count), most)
    is_exact = n_exact > 0
    if is_exact:
        space = SignalSpace.of_exact_mixtures(searched.moments, n_exact)
        points, variances = space.denoised(searched)
        corners = extreme_points(points, n_exact)
    else:
        space = SignalSpace.of_varying_materials(searched.moments, count or 1)
        points, variances = space.denoised(searched)
        selection = Selection(Cells.of(points, searched, count or 1))
        most = min(most, points.shape[1])
        count = count or cliff_count(space.variances[: most + 1], selection.count(most))
        corners = selection.corners(count)

    weights, purity = typical_pure_pixels(points, variances, corners, is_exact)
    purest, n_pure = weights @ points, np.count_nonzero(weights, axis=1)
    endmembers = space.spectra(purest) + space.remainders(weights, searched.spectra)
    # A scene that resolves uniform objects has pure pixels.
    may_lack = is_exact or not selection.cells.has_patches
    wider = extrapolate(points, variances, purest, is_exact, rng) if may_lack else None
    if wider is not None:
        beyond = space.spectra(wider)
        physical = np.maximum(beyond, min(0, searched.spectra.min()))
        # A vertex that goes far below zero was extrapolated from noise or variation.
        cuts = row_norms(physical - beyond) ** 2
        is_sound = cuts <= constants.VARIATION * row_norms(beyond) ** 2
        is_sound &= is_exact or is_sound.all()
        endmembers[is_sound], n_pure[is_sound] = physical[is_sound], 0
    # Where materials vary, a band's scale stands out only if its noise is gross.
    is_spoiled = space.scales**2 > constants.CLIFF * np.median(space.scales**2)
    spoiled = np.flatnonzero(is_spoiled & (not is_exact))
    return Materials(endmembers, n_pure, purity, is_exact, bool(space.height), spoiled)
