"""N-FINDR."""

import numpy as np

from skhsi.base import Rows, Unmixer
from skhsi.unmixing._extractors.extraction import extract
from skhsi.unmixing._extractors.searches import largest_simplex
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array, Seed


class NFINDR(Unmixer):
    """N-FINDR: the pixels that span the largest simplex.

    On p − 1 principal axes, it swaps one vertex at a time for the pixel that adds
    most volume, until none does (Winter, 1999). It starts from a greedy choice rather
    than a random one.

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
    VCA : Removes most of the noise from its picks.
    AutoUnmixer : Counts the materials too, and is more accurate on real scenes.

    References
    ----------
    Winter, "N-FINDR: an algorithm for fast autonomous spectral end-member determination
    in hyperspectral data", Proceedings of SPIE 3753, 1999.

    Examples
    --------
    >>> from skhsi.datasets import make_corner_scene
    >>> data = make_corner_scene(shape=(40, 40), snr=40, random_state=0)
    >>> NFINDR(5).fit(data.scene.pixels()).endmembers_.shape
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
        return largest_simplex(sample.coordinates(count - 1, searched))
