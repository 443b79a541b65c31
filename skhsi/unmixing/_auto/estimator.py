"""Blind unmixing that chooses its own method."""

from collections.abc import Callable

import numpy as np
from sklearn.utils import check_random_state

from skhsi.base import Rows, Unmixer, check_option
from skhsi.unmixing._auto.materials import find_materials
from skhsi.unmixing._auto.searched import Searched
from skhsi.unmixing._repeats import informative_rows
from skhsi.unmixing._sample import Sample
from skhsi.utils.abundances import AbundanceSolver
from skhsi.utils.arrays import Array, Seed, row_norms


class AutoUnmixer(Unmixer):
    """Find a scene's materials and their abundances, with nothing to tune.

    The model is ``x = s Σ aₖ (eₖ + vₖ)`` plus noise, with ``a ≥ 0`` and ``Σ a = 1``.
    The brightness ``s`` is 1 or free, and a material's variation ``vₖ`` is absent or a
    few hundredths of a radian, as the data show. A material is kept if it explains more
    than the others' variation could: either it is widespread, or it fills a uniform
    patch of six pixels or more. Each endmember is the mean of the pixels that are pure
    in it. If pixels then spill out of the endmembers' simplex, the scene lacks pure
    pixels, and a minimum-volume simplex is fitted.

    Given ``Pixels``, it also averages neighbours that differ by noise alone, and tells
    small objects from faulty pixels by whether they touch. It reads only the rows that
    it is given, and ignores their ``guidance``.

    Parameters
    ----------
    n_endmembers : int, optional
        The number of materials. By default it counts them, and on a real scene finds
        far fewer than ``HySime`` does. Given fewer than it finds, it drops those that
        explain the least of the scene.
    endmember_scale : {"natural", "peak"}, default="natural"
        ``"natural"`` keeps each material's brightness in the scene. ``"peak"`` scales
        each to a maximum of 1, as the references of Samson and Jasper Ridge do, which
        gives dark materials smaller abundances.
    random_state : int or RandomState, optional
        Seeds the samples that are drawn from large scenes.

    Attributes
    ----------
    endmembers_ : ndarray of shape (n_endmembers, n_bands)
        From the brightest material to the darkest.
    abundances_ : ndarray of shape (n_pixels, n_endmembers)
    n_endmembers_ : int
    brightness_varies_ : bool
        Whether each pixel has its own brightness. If so, or with ``"peak"``, the
        abundances are those of ``LinearUnmixer(constraint="scaled")``; otherwise they
        are fully constrained.
    materials_vary_ : bool
        Whether more than noise separates the pixels from mixtures of the endmembers, as
        on real scenes. If so it seeks typical spectra, and else the most extreme.
    has_pure_pixels_ : bool
        Whether the endmembers are means of pixels, or were extrapolated beyond them.
    n_pure_pixels_ : ndarray of shape (n_endmembers,)
        How many pixels each endmember is the mean of; 0 if it was extrapolated.
    purity_threshold_ : float
        The least share of one material at which a pixel counted as pure.
    spoiled_bands_ : ndarray of shape (n_spoiled,)
        The columns of ``X`` whose noise is over a tenth of the signal, and far above
        the others'. They have no say in the abundances.
    outliers_ : ndarray of shape (n_outliers,)
        The rows of ``X`` that the search left out as faulty. They still get abundances.
        Past 65,536 rows, a sample and the most unusual of the rest are searched.

    See Also
    --------
    NFINDR : The most extreme pixels, for a given number of materials.
    MVCNMF : A minimum-volume simplex, with a weight to choose.
    HySime : Counts every source of variation.

    References
    ----------
    :doc:`/auto-unmixer` gives its steps, and :doc:`/results/auto-unmixer` its accuracy.

    Examples
    --------
    >>> from skhsi.datasets import make_mixed_scene
    >>> from skhsi.metrics import endmember_sad
    >>> data = make_mixed_scene(4, shape=(50, 50), max_abundance=0.8, random_state=0)
    >>> unmixer = AutoUnmixer(random_state=0).fit(data.scene.pixels())
    >>> unmixer.n_endmembers_, unmixer.has_pure_pixels_
    (4, False)
    >>> bool(endmember_sad(data.endmembers, unmixer.endmembers_) < 0.01)
    True
    """

    def __init__(
        self,
        n_endmembers: int | None = None,
        *,
        endmember_scale: str = "natural",
        random_state: Seed = None,
    ) -> None:
        self.n_endmembers = n_endmembers
        self.endmember_scale = endmember_scale
        self.random_state = random_state

    def find_endmembers(self, rows: Rows) -> Array:
        """Count the materials if need be, and find them."""
        rng = check_random_state(self.random_state)
        # Every row is scanned for small objects, which a random sample would thin out.
        kept = informative_rows(rows)
        sample = Sample(rows[kept], np.arange(len(rows))[kept], len(rows))
        check_option(self.endmember_scale, "endmember_scale", ("natural", "peak"))
        count = None if self.n_endmembers is None else sample.count(self.n_endmembers)
        searched = Searched.among(sample.rows, rng)
        found = find_materials(searched, count, sample.most, rng)
        order = np.argsort(-row_norms(found.endmembers), kind="stable")
        self.outliers_ = sample.positions[searched.outliers]
        self.brightness_varies_ = not found.is_level
        if self.brightness_varies_ or self.endmember_scale == "peak":
            self.constraint_ = "scaled"
        self.spoiled_bands_ = found.spoiled_bands
        self.materials_vary_ = not found.is_exact
        self.purity_threshold_ = found.purity
        self.has_pure_pixels_ = bool(found.n_pure.all())
        self.n_pure_pixels_ = found.n_pure[order]
        endmembers = found.endmembers[order]
        if self.endmember_scale == "peak":
            peaks = np.abs(endmembers).max(axis=1, keepdims=True)
            endmembers /= np.where(peaks > 0, peaks, 1)
        return endmembers

    def abundance_function(self) -> Callable[[Array], Array]:
        """Return the map to abundances, which ignores the spoiled bands."""
        endmembers = self.endmembers_.copy()
        endmembers[:, self.spoiled_bands_] = 0
        return AbundanceSolver(endmembers, self.constraint_)
