"""The label-free features of AutoClassifier: a pixel's spectrum, and its regions'."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from skhsi.classification._auto.multiscale import multiscale_stack
from skhsi.preprocessing import MNF
from skhsi.scene import Pixels, Scene, neighbour_pairs, row_moments, scene_moments
from skhsi.utils.arrays import Array, row_norms, unit_rows
from skhsi.utils.band_groups import group_axes
from skhsi.utils.components import (
    affine_scores,
    ranked_axes,
    rounding_variance,
    whitened,
)
from skhsi.utils.domain_transform import Scale, filter_reach
from skhsi.utils.moments import Moments

SCALES = ((20.0, 8.0), (200.0, 1.0), (200.0, 2.5), (200.0, 6.0))
MIN_COMPONENTS = 10
MAX_COMPONENTS = 40
N_GUIDES = 10
# A principal component of variance v is scaled to variance v^POWER. Full whitening
# (0) lets noise decide when labels are few; none (1) lets brightness decide.
POWER = 0.6
# A point's distance from the mean is taken to this power, since unusual ground also
# varies more.
LENGTH_POWER = 0.5


@dataclass(frozen=True)
class Filters:
    """The map from a scene's spectra to its stack of filtered components."""

    mean: Array
    axes: Array
    n_components: int
    step: float
    scales: tuple[Scale, ...]

    def __call__(self, scene: Scene) -> Scene:
        scores = partial(affine_scores, mean=self.mean, axes=self.axes)
        components = scene.map_pixels(scores, len(self.axes))
        if not self.scales:
            return components
        stack = partial(
            multiscale_stack, n_components=self.n_components, scales=self.scales
        )
        n_features = (1 + len(self.scales)) * self.n_components
        reach = filter_reach(self.scales)
        return components.map_image(stack, n_features, reach=reach, dtype=np.float32)


@dataclass(frozen=True)
class Views:
    """The map from that stack to views that each have a total variance near one."""

    mean: Array
    axes: list[Array]

    @property
    def columns(self) -> list[slice]:
        """Where each view lies, in the stack and in the result."""
        width = len(self.axes[0])
        return [
            slice(start, start + width) for start in range(0, len(self.mean), width)
        ]

    def __call__(self, rows: Array) -> Array:
        centred = rows - self.mean
        pairs = zip(self.columns, self.axes, strict=True)
        return np.hstack([_draw_in(centred[:, view] @ axes.T) for view, axes in pairs])


def _draw_in(points: Array) -> Array:
    lengths = row_norms(points)[:, None]
    return np.asarray(points * np.where(lengths > 0, lengths, 1) ** (LENGTH_POWER - 1))


def learn_features(scene: Scene) -> tuple[Filters, Views]:
    """Choose the components, the size of an edge and the metric from the scene."""
    pixels, moments = scene.pixels(), scene.cached(scene_moments)
    variances, axes = _group_components(moments, scene.dtype)
    count = _count_signal(MNF(noise="spectral").fit(pixels), len(pixels))
    variances, axes = variances[:count], axes[:count]
    guide_axes = MNF(N_GUIDES).fit(pixels).components_
    step = _median_step(pixels, guide_axes)
    both = np.vstack([axes, guide_axes / step]) if step else axes
    filters = Filters(moments.mean, both, len(axes), step, SCALES if step else ())

    stack = row_moments(filters(scene).pixels())
    metrics = [np.diag(_deviations(variances))]
    for start in range(len(axes), len(stack.mean), len(axes)):
        metrics.append(_metric(stack, slice(start, start + len(axes))))
    return filters, Views(stack.mean, metrics)


def _group_components(moments: Moments, dtype: np.dtype) -> tuple[Array, Array]:
    """Return the variances and whitened principal axes of standardised SPCA."""
    groups = group_axes(moments.covariance, -(-len(moments.mean) // MAX_COMPONENTS))
    spread = np.diag(groups @ moments.covariance @ groups.T)
    groups = whitened(spread * (spread > rounding_variance(moments, dtype)), groups)
    scatter = groups @ moments.scatter @ groups.T
    scores = Moments(moments.count, groups @ moments.mean, scatter)
    variances, axes = ranked_axes(scores, dtype)
    return variances, whitened(variances, axes) @ groups


def _count_signal(mnf: MNF, n_pixels: int) -> int:
    """Count components above the Marchenko-Pastur edge, which noise alone reaches."""
    edge = (1 + np.sqrt(mnf.n_components_ / n_pixels)) ** 2
    return int(np.clip((mnf.snr_ + 1 > edge).sum(), MIN_COMPONENTS, MAX_COMPONENTS))


def _median_step(pixels: Pixels, axes: Array) -> float:
    """Return the typical distance between neighbours that differ, or 0 if none do."""
    first, second = neighbour_pairs(pixels)
    if not len(first):
        return 0.0
    spectra = [np.asarray(Pixels(pixels.scene, end)) for end in (first, second)]
    steps = row_norms((spectra[0] - spectra[1]) @ axes.T)
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def _metric(stack: Moments, columns: slice) -> Array:
    """Return a square matrix that partly whitens some columns of the stack."""
    part = Moments(stack.count, stack.mean[columns], stack.scatter[columns, columns])
    variances, axes = ranked_axes(part, np.float32)
    metric = np.zeros_like(part.scatter)
    metric[: len(axes)] = whitened(variances, axes) * _deviations(variances)[:, None]
    return metric


def _deviations(variances: Array) -> Array:
    """Return the deviation that a view gives to each of its principal components."""
    return unit_rows(variances ** (POWER / 2))
