"""The label-free features of AutoClassifier: a pixel's spectrum, and its regions'."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from skhsi._numerics.arrays import Array, row_norms
from skhsi._numerics.components import project, ranked_axes, rounding_variance
from skhsi._numerics.domain_transform import Scale, filter_reach
from skhsi._numerics.moments import Moments
from skhsi._numerics.multiscale import multiscale_stack
from skhsi.preprocessing import MNF
from skhsi.preprocessing._label_free import scene_moments
from skhsi.preprocessing._mnf import neighbour_pairs
from skhsi.scene import Pixels, Scene

SCALES = ((4.0, 5.0), (100.0, 1.5), (100.0, 5.0), (100.0, 12.0))
MIN_COMPONENTS = 10
MAX_COMPONENTS = 40
N_GUIDES = 10
# A principal component of variance v is scaled to variance v^POWER. Full whitening
# (0) lets noise decide when labels are few; none (1) lets brightness decide.
POWER = 0.4
MAX_PAIRS = 2**15


@dataclass(frozen=True)
class Filters:
    """The map from a scene's spectra to its stack of filtered components."""

    mean: Array
    axes: Array
    n_unfiltered: int
    step: float
    scales: tuple[Scale, ...]

    @property
    def n_filtered(self) -> int:
        """The number of components that are filtered at each scale."""
        return len(self.axes) - self.n_unfiltered

    def __call__(self, scene: Scene) -> Scene:
        scores = partial(project, mean=self.mean, axes=self.axes)
        components = scene.map_pixels(scores, len(self.axes))
        if not self.scales:
            return components
        stack = partial(
            multiscale_stack,
            n_unfiltered=self.n_unfiltered,
            n_guides=N_GUIDES,
            step=self.step,
            scales=self.scales,
        )
        n_features = self.n_unfiltered + len(self.scales) * self.n_filtered
        reach = filter_reach(self.scales)
        return components.map_image(stack, n_features, reach=reach, dtype=np.float32)


@dataclass(frozen=True)
class Views:
    """The map from that stack to views that each have a total variance of one."""

    mean: Array
    axes: list[Array]

    @property
    def columns(self) -> list[slice]:
        """Where each view lies, in the stack and in the result."""
        return _slices([len(axes) for axes in self.axes])

    def __call__(self, rows: Array) -> Array:
        centred = rows - self.mean
        pairs = zip(self.columns, self.axes, strict=True)
        return np.hstack([centred[:, columns] @ axes.T for columns, axes in pairs])


def learn_features(scene: Scene) -> tuple[Filters, Views]:
    """Choose the components, the size of an edge and the metric from the scene."""
    pixels, moments = scene.pixels(), scene.cached(scene_moments)
    axes = _standardised_axes(moments, scene.dtype)
    axes = axes[: _count_signal(MNF(noise="spectral").fit(pixels), len(pixels))]
    filters = Filters(moments.mean, axes, len(axes), 0.0, ())
    mnf = MNF().fit(pixels)
    if step := _median_step(pixels, mnf.components_[:N_GUIDES]):
        both = np.vstack([axes, mnf.components_[: _count_signal(mnf, len(pixels))]])
        filters = Filters(moments.mean, both, len(axes), step, SCALES)

    stack = filters(scene).cached(scene_moments)
    widths = [filters.n_unfiltered, *[filters.n_filtered] * len(filters.scales)]
    return filters, Views(
        stack.mean, [_metric(stack, part) for part in _slices(widths)]
    )


def _standardised_axes(moments: Moments, dtype: np.dtype) -> Array:
    """Return the principal axes of the bands, each scaled to unit variance."""
    variances = np.diag(moments.covariance)
    is_varied = variances > rounding_variance(moments, dtype)
    scales = 1 / np.sqrt(np.where(is_varied, variances, np.inf))
    scatter = moments.scatter * np.outer(scales, scales)
    _, axes = ranked_axes(Moments(moments.count, moments.mean * scales, scatter), dtype)
    return np.asarray(axes * scales)


def _count_signal(mnf: MNF, n_pixels: int) -> int:
    """Count components above the Marchenko-Pastur edge, which noise alone reaches."""
    edge = (1 + np.sqrt(mnf.n_components_ / n_pixels)) ** 2
    return int(np.clip((mnf.snr_ + 1 > edge).sum(), MIN_COMPONENTS, MAX_COMPONENTS))


def _median_step(pixels: Pixels, axes: Array) -> float:
    """Return the typical distance between neighbours that differ, or 0 if none do."""
    first, second = neighbour_pairs(pixels)
    if not len(first):
        return 0.0
    some = slice(None, None, -(-len(first) // MAX_PAIRS))
    spectra = [np.asarray(Pixels(pixels.scene, end[some])) for end in (first, second)]
    steps = row_norms((spectra[0] - spectra[1]) @ axes.T)
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def _metric(stack: Moments, columns: slice) -> Array:
    """Return a square matrix that partly whitens some columns of the stack."""
    part = Moments(stack.count, stack.mean[columns], stack.scatter[columns, columns])
    variances, axes = ranked_axes(part, np.float32)
    metric = np.zeros((len(part.mean),) * 2)
    if variances[0] > 0:
        wanted = variances**POWER / (variances**POWER).sum()
        metric[: len(axes)] = axes * np.sqrt(wanted / variances)[:, None]
    return metric


def _slices(widths: list[int]) -> list[slice]:
    ends = np.cumsum(widths).tolist()
    return [slice(end - width, end) for width, end in zip(widths, ends, strict=True)]
