"""The automatic target generation process."""

from functools import partial

import numpy as np

from skhsi.base import Rows, Unmixer, map_rows
from skhsi.unmixing._extractors.extraction import extract
from skhsi.unmixing._extractors.searches import newest_axis
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.projection import project


class ATGP(Unmixer):
    """Automatic target generation: each pick is the least like the earlier ones.

    It takes the brightest pixel, then in turn the pixel farthest from the span of
    those taken, over all bands (Ren and Chang, 2003). It finds rare targets, and
    tends to miss dark materials.

    Parameters
    ----------
    n_endmembers : int, optional
        By default :class:`HySime` estimates it.
    random_state : int or RandomState, optional
        Used only to sample a very large scene.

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
    NFINDR : Finds dark materials too.
    VCA : Removes most of the noise from its picks.

    References
    ----------
    Ren and Chang, "Automatic spectral target recognition in hyperspectral imagery",
    IEEE Transactions on Aerospace and Electronic Systems 39, 2003.

    Examples
    --------
    >>> from skhsi.datasets import make_corner_scene
    >>> data = make_corner_scene(shape=(40, 40), snr=40, random_state=0)
    >>> ATGP(5).fit(data.scene.pixels()).endmembers_.shape
    (5, 206)
    """

    def __init__(
        self, n_endmembers: int | None = None, *, random_state: Seed = None
    ) -> None:
        self.n_endmembers = n_endmembers
        self.random_state = random_state

    def find_endmembers(self, rows: Rows) -> Array:
        """Pick the endmembers among the rows, or among 1,048,576 of them."""
        return extract(self, rows)

    def _pick(
        self, sample: Sample, searched: Rows, count: int, rng: np.random.RandomState
    ) -> Array:
        distances = map_rows(_squared_lengths, searched)
        picks = [int(distances.argmax())]
        while len(picks) < count:
            axis = newest_axis(np.asarray(searched[picks]))[None]
            distances -= map_rows(partial(project, axes=axis), searched)[:, 0] ** 2
            distances[picks] = -np.inf
            picks.append(int(distances.argmax()))
        return np.array(picks)


def _squared_lengths(block: Array) -> Array:
    return np.einsum("ij,ij->i", block, block, dtype=np.float64)
