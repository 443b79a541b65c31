"""The pixel purity index."""

import numpy as np

from skhsi.base import Rows, Unmixer, check_count
from skhsi.unmixing._extractors.extraction import extract
from skhsi.unmixing._extractors.searches import largest_simplex
from skhsi.unmixing._sample import Sample
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.skewers import extremes, skewers


class PPI(Unmixer):
    """Pixel purity index: how often a pixel is the extreme along a random direction.

    The directions, or skewers, lie in the whitened space of p − 1 principal axes
    (Boardman, Kruse and Green, 1995). The original leaves the last choice to an
    analyst, since the highest counts often belong to one material. This takes the
    counted pixels that span the largest simplex.

    Parameters
    ----------
    n_endmembers : int, optional
        By default :class:`HySime` estimates it.
    n_skewers : int, default=1000
        More find more of the extreme pixels.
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
    counts_ : ndarray of shape (n_pixels,)
        Each row's purity index.

    See Also
    --------
    NFINDR : Seeks the largest simplex among all the pixels.
    skhsi.preprocessing.SSPP : Grades purity, to steer an extractor.

    References
    ----------
    Boardman, Kruse and Green, "Mapping target signatures via partial unmixing of AVIRIS
    data", JPL Airborne Earth Science Workshop, 1995.

    Examples
    --------
    >>> from skhsi.datasets import make_corner_scene
    >>> data = make_corner_scene(shape=(40, 40), snr=40, random_state=0)
    >>> PPI(5, random_state=0).fit(data.scene.pixels()).endmembers_.shape
    (5, 206)
    """

    def __init__(
        self,
        n_endmembers: int | None = None,
        *,
        n_skewers: int = 1000,
        random_state: Seed = None,
    ) -> None:
        self.n_endmembers = n_endmembers
        self.n_skewers = n_skewers
        self.random_state = random_state

    def find_endmembers(self, rows: Rows) -> Array:
        """Pick the endmembers among the rows, or among 1,048,576 of them."""
        return extract(self, rows)

    def _pick(
        self, sample: Sample, searched: Rows, count: int, rng: np.random.RandomState
    ) -> Array:
        n_skewers = check_count(self.n_skewers, "n_skewers")
        n_axes = max(count - 1, 1)
        points = sample.coordinates(n_axes, searched)
        spread = np.sqrt(sample.principal[0][:n_axes] + sample.noise_variance(count))
        hits = extremes(points, skewers(n_skewers, n_axes, rng) / spread)[0].ravel()
        counts = np.bincount(hits, minlength=len(points))
        self.counts_ = np.bincount(sample.positions[hits], minlength=sample.n_given)
        n_purest = max(np.count_nonzero(counts), count)
        purest = np.argsort(-counts, kind="stable")[:n_purest]
        return purest[largest_simplex(points[purest, : count - 1])]
