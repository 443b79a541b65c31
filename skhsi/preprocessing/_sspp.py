"""Spatial-spectral preprocessing."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from skhsi.base import (
    Preprocessor,
    check_count,
    check_number,
    check_pixels,
    check_spectra,
    map_rows,
    row_moments,
)
from skhsi.preprocessing._cluster_purity import PurityModel, joint_limits
from skhsi.preprocessing._neighbourhoods import gaussian_radius, heterogeneity
from skhsi.scene import Pixels, Scene
from skhsi.utils.arrays import Array, Seed
from skhsi.utils.projection import project
from skhsi.utils.threads import serial_blas

# However small the fractions, the clusters keep about this many candidates in all.
MIN_CANDIDATES = 50


class SSPP(Preprocessor):
    """Spatial-spectral preprocessing: mark the homogeneous and pure pixels.

    A pixel's heterogeneity is the RMS difference from its Gaussian-filtered self,
    averaged over scales. The rows are clustered by k-means. A candidate is among both
    the most homogeneous and the purest of its cluster (Martín and Plaza, 2012; §1.2 of
    Peng et al., 2017). Every row keeps its values, and the candidates travel as
    ``Pixels.guidance``, where an unmixer looks for its start.

    The papers rank by PPI counts, which are zero for nearly all pixels. Here purity is
    graded: it is how near a pixel comes to an end of any skewer.

    Parameters
    ----------
    rho1 : float, default=0.7
        ρ1, the fraction of each cluster kept as most homogeneous, in (0, 1].
    rho2 : float, default=0.3
        ρ2, the fraction kept as purest. Where the two leave a cluster with almost no
        candidates, both grow in step.
    n_clusters : int, default=10
        Best at least the number of materials.
    sigmas : sequence of float, default=(1.0, 1.5, 2.0)
        The Gaussian filters' standard deviations, in pixels.
    random_state : int or RandomState, default=0
        Seeds the clusters and the skewers.

    Attributes
    ----------
    limits_ : ndarray of shape (n_clusters, 2)
        Each cluster's greatest heterogeneity and least purity for a candidate.

    See Also
    --------
    SPP : Shifts every pixel, rather than marking candidates.
    skhsi.unmixing.VCA : An extractor that follows the guidance.

    References
    ----------
    Martín and Plaza, "Spatial-spectral preprocessing prior to endmember identification
    and unmixing of remotely sensed hyperspectral data", IEEE Journal of Selected Topics
    in Applied Earth Observations and Remote Sensing 5, 2012.

    Peng, Zhang, Sun, Gao and Yu, "Hyperspectral unmixing based on spatial and spectral
    preprocessing prior and constrained non-negative matrix factorization", Journal of
    Image and Graphics 22, 2017.

    Examples
    --------
    >>> from skhsi.datasets import make_corner_scene
    >>> pixels = make_corner_scene(shape=(40, 40), random_state=0).scene.pixels()
    >>> candidates = SSPP(rho1=1.0, rho2=0.5).fit_transform(pixels).guidance
    >>> float(candidates.mean().round(1))
    0.5
    """

    def __init__(
        self,
        rho1: float = 0.7,
        rho2: float = 0.3,
        n_clusters: int = 10,
        *,
        sigmas: Sequence[float] = (1.0, 1.5, 2.0),
        random_state: Seed = 0,
    ) -> None:
        self.rho1 = rho1
        self.rho2 = rho2
        self.n_clusters = n_clusters
        self.sigmas = sigmas
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster and rank the rows of ``X``, which must be ``Pixels``."""
        fractions = (
            check_number(self.rho1, "rho1", 0, 1, "right"),
            check_number(self.rho2, "rho2", 0, 1, "right"),
        )
        n_clusters = check_count(self.n_clusters, "n_clusters")
        if np.ndim(self.sigmas) != 1 or not len(self.sigmas):
            raise ValueError(
                f"sigmas must be a sequence of numbers; got {self.sigmas!r}."
            )
        self._sigmas = tuple(
            check_number(s, "sigmas", 0, 100, "right") for s in self.sigmas
        )
        pixels = check_pixels(self, X, reset=True)
        arguments = pixels.flat_index, n_clusters, self.random_state
        self._purity: PurityModel
        # With a fixed seed, all ρ1 and ρ2 share the clusters.
        if isinstance(self.random_state, int | np.integer):
            self._purity, table = pixels.scene.cached(_cluster, *arguments)
        else:
            self._purity, table = _cluster(pixels.scene, *arguments)
        clusters, costs = self._measure(pixels, table)
        found = np.unique(clusters)
        at_least = -(-MIN_CANDIDATES // len(found))
        limits = np.full((len(self._purity.centres), 2), np.inf)
        for cluster in found:
            limits[cluster] = joint_limits(
                costs[clusters == cluster], fractions, at_least
            )
        self.limits_ = limits * [1, -1]
        return self

    def inverse_transform(self, X: Any) -> Any:
        """Return the spectra as they are, since they never left the measured bands."""
        return check_spectra(self, X, reset=False)

    def transform(self, X: Any) -> Pixels:
        """Return the same ``Pixels``, with the candidates as their guidance."""
        pixels = check_pixels(self, X, reset=False)
        clusters, costs = self._measure(pixels, map_rows(self._purity, pixels))
        return pixels.guided((costs <= (self.limits_ * [1, -1])[clusters]).all(axis=1))

    def _measure(self, pixels: Pixels, table: Array) -> tuple[Array, Array]:
        """Return each row's cluster, and its heterogeneity and minus its purity."""
        image = pixels.scene.map_image(
            partial(heterogeneity, sigmas=self._sigmas),
            1,
            reach=gaussian_radius(max(self._sigmas)),
            dtype=np.float64,
        )
        clusters, purity = table.T
        return clusters.astype(int), np.column_stack([pixels.on(image), -purity])


def _cluster(
    scene: Scene, index: Array, n_clusters: int, seed: Seed
) -> tuple[PurityModel, Array]:
    """Return the model of some rows, and a table of their clusters and purities."""
    pixels, rng = Pixels(scene, index), check_random_state(seed)
    with serial_blas():
        axes, spread = PurityModel.signal_axes(row_moments(pixels), n_clusters)
        points = map_rows(partial(project, axes=axes), pixels)
        model = PurityModel.fit(points, axes, spread, n_clusters, rng)
        return model, map_rows(model, pixels)
