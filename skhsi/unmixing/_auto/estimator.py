"""Blind unmixing that chooses its own method."""

import numpy as np
from sklearn.utils import check_random_state

from skhsi.base import Rows, Unmixer, check_option, map_rows
from skhsi.unmixing._auto.adjacency import average_alike
from skhsi.unmixing._auto.extrapolation import extrapolate
from skhsi.unmixing._auto.pure_search import find_pure_pixels
from skhsi.unmixing._auto.searched import Searched
from skhsi.unmixing._sample import Sample
from skhsi.unmixing._signal_space import SignalSpace, material_count
from skhsi.utils.arrays import Array, Seed, row_norms


class AutoUnmixer(Unmixer):
    """Find a scene's materials and their abundances, with nothing to tune.

    The model is ``x = s Σ aₖ eₖ``, with ``a ≥ 0`` and ``Σ a = 1``. The brightness ``s``
    is 1 or free, as the data show. After outliers are set aside, each endmember is the
    mean of the pixels that are pure in it, weighted by the inverse of their squared
    misfit. If pixels then lie outside the endmembers' simplex by more than noise
    explains, the scene lacks pure pixels, and a minimum-volume simplex is fitted.

    Given ``Pixels``, it also averages neighbours that differ by noise alone, and tells
    small objects from faulty pixels by whether they touch. It reads only the rows that
    it is given, and ignores their ``guidance``.

    Parameters
    ----------
    n_endmembers : int, optional
        The number of materials. By default it counts the prominent ones, which on a
        real scene are far fewer than ``HySime`` finds.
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
        on real scenes. If so it seeks widespread materials, and else the most extreme.
    has_pure_pixels_ : bool
        Whether the endmembers are means of pixels, or were extrapolated beyond them.
    n_pure_pixels_ : ndarray of shape (n_endmembers,)
        How many pixels each endmember is the mean of; 0 if they were extrapolated.
    purity_threshold_ : float
        The share of one material from which a pixel counted as pure.
    outliers_ : ndarray of shape (n_outliers,)
        The rows of ``X`` that the search left out as faulty. They still get abundances.
        Past 65,536 rows, only a sample is searched.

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
        sample = Sample.draw(rows, rng)
        check_option(self.endmember_scale, "endmember_scale", ("natural", "peak"))
        count = None if self.n_endmembers is None else sample.count(self.n_endmembers)
        searched = Searched.among(sample.rows, rng)
        count = count or min(material_count(searched.moments), sample.most)
        space = SignalSpace.of(searched.moments, count)
        points = map_rows(space.points, searched.spectra)
        points, variances = average_alike(points, searched.neighbours, space.noise)

        weights, threshold = find_pure_pixels(points, count, space.is_exact)
        purest = weights @ points
        wider = extrapolate(points, variances, purest, space.is_exact, rng)
        beyond = None if wider is None else space.physical(wider, searched.spectra)
        if beyond is None:
            endmembers = space.spectra(purest)
            endmembers += space.remainders(weights, searched.spectra)
        else:
            endmembers = beyond

        order = np.argsort(-row_norms(endmembers), kind="stable")
        self.outliers_ = sample.positions[searched.outliers]
        self.brightness_varies_ = not space.height
        if self.brightness_varies_ or self.endmember_scale == "peak":
            self.constraint_ = "scaled"
        self.materials_vary_ = not space.is_exact
        self.purity_threshold_ = threshold
        self.has_pure_pixels_ = beyond is None
        n_averaged = np.count_nonzero(weights[order], axis=1)
        self.n_pure_pixels_ = n_averaged * self.has_pure_pixels_
        if self.endmember_scale == "peak":
            peaks = np.abs(endmembers).max(axis=1, keepdims=True)
            endmembers /= np.where(peaks > 0, peaks, 1)
        return endmembers[order]
