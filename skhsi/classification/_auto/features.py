"""The label-free features of AutoClassifier: a pixel's spectrum, and its regions'."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from skhsi.classification._auto.multiscale import multiscale_stack
from skhsi.scene import Pixels, Scene, neighbour_pairs, row_moments
from skhsi.utils.arrays import Array, row_norms, signed_roots, unit_rows
from skhsi.utils.components import (
    noise_fraction_axes,
    ranked_axes,
    rounding_variance,
    unexplained_covariance,
    whitened,
)
from skhsi.utils.domain_transform import Scale
from skhsi.utils.expansion import draw_in
from skhsi.utils.moments import Moments

SCALES = ((3.0, 4.0), (20.0, 8.0), (300.0, 2.0), (300.0, 7.0))
# Even weak edges stop the filter long before its sigma_spatial.
REACH = 64
MIN_COMPONENTS = 10
MAX_COMPONENTS = 40
N_GUIDES = 10
MAX_PIXELS = 2**15
# A principal component of variance v is scaled to variance v^POWER. Full whitening
# (0) lets noise decide when labels are few; none (1) lets brightness decide.
POWER = 0.6
# With more negative values than this, the bands are not amounts of light.
MAX_NEGATIVE = 0.1
# A band interpolated from others seems free of noise. So each band's unexplained
# share of its variance is raised by this times the median share.
NOISE_FLOOR = 0.05


@dataclass(frozen=True)
class Filters:
    """The map from a scene's spectra to its stack of filtered components."""

    takes_roots: bool
    mean: Array
    axes: Array
    n_components: int
    step: float
    scales: tuple[Scale, ...]

    def __call__(self, scene: Scene) -> Scene:
        components = scene.map_pixels(
            self._components, len(self.axes), dtype=np.float32
        )
        if not self.scales:
            return components
        stack = partial(
            multiscale_stack, n_components=self.n_components, scales=self.scales
        )
        n_features = (1 + len(self.scales)) * self.n_components
        return components.map_image(stack, n_features, reach=REACH)

    def _components(self, spectra: Array) -> Array:
        values = signed_roots(spectra) if self.takes_roots else spectra
        centred = values - self.mean.astype(values.dtype)
        return (centred @ self.axes.T.astype(values.dtype)).astype(np.float32)


@dataclass(frozen=True)
class Views:
    """The maps from that stack to ``(n_views, n_rows, n_components)``."""

    deviations: Array
    means: Array
    metrics: Array

    def components(self, rows: Array) -> Array:
        """Return every view on the same axes, those of the unsmoothed spectra."""
        return self._split(rows) * self.deviations.astype(rows.dtype)

    def points(self, rows: Array) -> Array:
        """Return each view on its own axes, with a total variance near one."""
        centred = self._split(rows) - self.means[:, None].astype(rows.dtype)
        return draw_in(centred @ self.metrics.astype(rows.dtype))

    def _split(self, rows: Array) -> Array:
        return rows.reshape(len(rows), *self.means.shape).transpose(1, 0, 2)


def learn_features(scene: Scene) -> tuple[Filters, Views]:
    """Choose the components, the size of an edge and the metrics from the scene."""
    sample = scene.pixels().sample(MAX_PIXELS)
    takes_roots = bool(np.mean(np.asarray(sample[::8]) < 0) <= MAX_NEGATIVE)
    sample = sample.map(signed_roots) if takes_roots else sample
    moments = row_moments(sample)
    variances, axes = _signal_components(moments, scene.dtype)
    guides, step = _guides(sample, moments)
    filters = Filters(
        takes_roots,
        moments.mean,
        np.vstack([axes, guides]),
        len(axes),
        step,
        SCALES if step else (),
    )

    stack = row_moments(sample.on(filters(scene)))
    deviations = _deviations(variances)
    metrics = [np.diag(deviations)]
    for start in range(len(axes), len(stack.mean), len(axes)):
        metrics.append(_metric(stack, slice(start, start + len(axes))))
    means = stack.mean.reshape(len(metrics), -1)
    return filters, Views(deviations, means, np.array(metrics))


def _signal_components(moments: Moments, dtype: np.dtype) -> tuple[Array, Array]:
    """Return the variances and whitened principal axes of bands scaled by their noise.

    It keeps those above the Marchenko-Pastur edge, which noise alone reaches.
    """
    spread = np.diag(moments.covariance)
    varies = spread > rounding_variance(moments, dtype)
    noise = np.diag(unexplained_covariance(moments)) * varies
    share = np.median(noise[varies] / spread[varies]) if varies.any() else 0
    scaling = whitened(
        (noise + NOISE_FLOOR * share * spread) * varies, np.eye(len(noise))
    )
    scatter = scaling @ moments.scatter @ scaling
    scaled = Moments(moments.count, scaling @ moments.mean, scatter)
    variances, axes = ranked_axes(scaled, dtype)
    edge = (1 + np.sqrt(len(noise) / moments.count)) ** 2 / (1 + NOISE_FLOOR)
    count = np.clip(np.count_nonzero(variances > edge), MIN_COMPONENTS, MAX_COMPONENTS)
    return variances[:count], whitened(variances, axes)[:count] @ scaling


def _guides(sample: Pixels, moments: Moments) -> tuple[Array, float]:
    """Return MNF axes on which neighbours typically differ by 1, and that step.

    It is in noise deviations. If no two neighbours differ, it is 0, with no axis.
    """
    first, second = (Pixels(sample.scene, end) for end in neighbour_pairs(sample))
    steps = np.asarray(first, float) - np.asarray(second)
    if not steps.any():
        return np.empty((0, len(moments.mean))), 0.0
    noise = steps.T @ steps / (2 * len(steps))
    axes = noise_fraction_axes(moments, noise, sample.dtype)[1][:N_GUIDES]
    lengths = row_norms(steps @ axes.T)
    step = float(np.median(lengths[lengths > 0])) if lengths.any() else 0.0
    return (axes / step if step else axes[:0]), step


def _metric(stack: Moments, columns: slice) -> Array:
    """Return a square matrix that partly whitens some columns of the stack."""
    part = Moments(stack.count, stack.mean[columns], stack.scatter[columns, columns])
    variances, axes = ranked_axes(part, np.float32)
    metric = np.zeros_like(part.scatter)
    metric[: len(axes)] = whitened(variances, axes) * _deviations(variances)[:, None]
    return metric.T


def _deviations(variances: Array) -> Array:
    """Return the deviation that a view gives to each of its principal components."""
    return unit_rows(variances ** (POWER / 2))
