"""Clusters of spectra, a graded purity, and SSPP's choice within each cluster."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import vq
from sklearn.cluster import kmeans_plusplus

from skhsi.utils.arrays import Array
from skhsi.utils.counting import hysime_count
from skhsi.utils.moments import Moments, principal_axes
from skhsi.utils.projection import project
from skhsi.utils.sampling import subsample
from skhsi.utils.skewers import extremes, skewers

N_SKEWERS = 128
MAX_CLUSTERED_PIXELS = 4096
N_LLOYD_STEPS = 20
# Costs within this relative distance differ only by rounding.
TIE = 1e-9


@dataclass
class PurityModel:
    """Gives any spectrum a cluster and a purity.

    Along each random skewer, the fitted pixels are scaled to lie from -1 to 1. A
    spectrum's purity is its largest magnitude on any skewer, so it is 1 for the pixels
    that PPI would count.
    """

    axes: Array
    centres: Array
    directions: Array
    midpoints: Array

    @staticmethod
    def signal_axes(moments: Moments, n_clusters: int) -> tuple[Array, Array]:
        """Return the principal axes that hold signal, and the spread along each."""
        n_axes = np.clip(hysime_count(moments) - 1, 2, max(n_clusters, 2))
        variances, axes = (part[:n_axes] for part in principal_axes(moments.covariance))
        # Whitening fully would let the noise on the last axes pass for purity.
        return axes.copy(), np.sqrt(variances + (0.01 * variances[0] or 1.0))

    @classmethod
    def fit(
        cls,
        points: Array,
        axes: Array,
        spread: Array,
        n_clusters: int,
        rng: np.random.RandomState,
    ) -> "PurityModel":
        """Cluster coordinates on ``axes``, and find their extent along skewers."""
        centres = _k_means(
            points[subsample(len(points), MAX_CLUSTERED_PIXELS)], n_clusters, rng
        )
        directions = skewers(N_SKEWERS, len(axes), rng) / spread
        low, high = extremes(points, directions)[1]
        half_ranges = np.where(high > low, (high - low) / 2, 1)
        midpoints = (low + high) / 2 / half_ranges
        return cls(axes, centres, directions.T / half_ranges, midpoints)

    def __call__(self, spectra: Array) -> Array:
        """Return two columns: each spectrum's cluster and its purity."""
        points = project(spectra, self.axes)
        heights = points @ self.directions
        heights -= self.midpoints
        purity = np.abs(heights, out=heights).max(axis=1)
        return np.column_stack(
            [vq(points, self.centres, check_finite=False)[0], purity]
        )


def _k_means(points: Array, n_clusters: int, rng: np.random.RandomState) -> Array:
    """Run Lloyd's steps here, since KMeans's OpenMP threads can hang after a fork."""
    centres = kmeans_plusplus(points, min(n_clusters, len(points)), random_state=rng)[0]
    for _ in range(N_LLOYD_STEPS):
        members = vq(points, centres)[0] == np.arange(len(centres))[:, None]
        members = members[members.any(axis=1)]
        centres = members @ points / members.sum(axis=1, keepdims=True)
    return np.asarray(centres)


def joint_limits(costs: Array, fractions: tuple[float, float], at_least: int) -> Array:
    """Return the limits that keep a fraction of each column of ``(n, 2)`` costs.

    Both fractions grow in step, if need be, until ``at_least`` rows meet both limits.
    """
    ordered = np.sort(costs, axis=0)
    ranks = 1 + np.column_stack(
        [np.searchsorted(ordered[:, i], costs[:, i]) for i in (0, 1)]
    )
    quotas = np.multiply(fractions, len(costs))
    # A row meets both limits once the quotas are multiplied by its larger ratio.
    growth = np.sort((ranks / quotas).max(axis=1))[min(at_least, len(costs)) - 1]
    n_kept = np.ceil(quotas * max(growth, 1) - 1e-9).astype(int).clip(1, len(costs))
    # A limit lies halfway to the next cost, so that rounding moves no row across it.
    padded = np.vstack([ordered, [np.inf, np.inf]])
    last = padded[n_kept - 1, [0, 1]]
    following = padded[(costs <= last + TIE * np.abs(last)).sum(axis=0), [0, 1]]
    return np.asarray((last + following) / 2)
