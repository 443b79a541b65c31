"""Segmented principal component analysis."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from skhsi.base import Preprocessor, Rows, check_count, check_spectra, reduce_rows
from skhsi.preprocessing._band_groups import (
    banded_covariance,
    group_axes,
    group_scores,
    lagged_sums,
)
from skhsi.preprocessing._label_free import learn
from skhsi.utils.arrays import Array
from skhsi.utils.components import column_bounds, rounding_variance
from skhsi.utils.moments import Moments
from skhsi.utils.threads import serial_blas


class SPCA(Preprocessor):
    """Keep the first principal component of each group of adjacent bands.

    Each component is scaled to [0, 1] by the range seen in ``fit``, the unit in
    which :class:`DTRF` measures edges. A constant group gives 0. This is the first
    step of Yu and Huang's SPCA-DTRF.

    Parameters
    ----------
    group_size : int, default=5
        The paper's k: the number of bands in a group. The last group may be short.
        Larger groups give fewer features.
    fit_on : {"scene", "rows"}, default="scene"
        Learn from every valid pixel of the scene behind the rows, which uses no
        label, or only from the rows. A plain array has only its rows.

    Attributes
    ----------
    group_size_ : int
        ``group_size``, capped at the number of bands.
    n_components_ : int
        The number of groups.
    components_ : ndarray of shape (n_components_, n_bands)
        Unit axes, zero outside their group, with their largest entry positive.
    mean_ : ndarray of shape (n_bands,)
    data_min_, data_range_ : ndarray of shape (n_components_,)
        The least value and the range of each component, before scaling.

    See Also
    --------
    DTRF : The next step.
    skhsi.classification.SPCADTRFClassifier : The whole method as one estimator.

    References
    ----------
    Yu and Huang, "Hyperspectral image classification based on SPCA and domain transform
    recursive filtering", Computer Engineering and Applications.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> pixels = make_field_scene(n_bands=42, random_state=0).scene.pixels()
    >>> SPCA(group_size=5).fit_transform(pixels).shape[1]
    9
    """

    def __init__(self, group_size: int = 5, *, fit_on: str = "scene") -> None:
        self.group_size = group_size
        self.fit_on = fit_on

    @serial_blas()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Find each group's axis and range. ``y`` is ignored."""
        group_size = check_count(self.group_size, "group_size")
        rows = check_spectra(self, X, reset=True)
        self.group_size_ = min(group_size, rows.shape[1])
        learned = learn(self.fit_on, rows, _fit_groups, self.group_size_)
        self.mean_, self.components_, self.data_min_, self.data_range_ = learned
        self.n_components_ = self.n_features_out_ = len(self.components_)
        return self

    def pixel_function(self) -> Callable[[Array], Array]:
        ranges = np.where(self.data_range_ > 0, self.data_range_, np.inf)
        return partial(
            group_scores,
            mean=self.mean_,
            weights=(self.components_ / ranges[:, None]).sum(axis=0),
            offset=-self.data_min_ / ranges,
            group_size=self.group_size_,
        )


def _fit_groups(rows: Rows, group_size: int) -> tuple[Array, ...]:
    origin = np.asarray(rows[0], np.float64)
    sums = reduce_rows(lambda block: lagged_sums(block, origin, group_size), rows)
    shift, covariance = banded_covariance(sums, len(rows))
    moments = Moments(len(rows), origin + shift, covariance * len(rows))
    axes = group_axes(covariance, group_size)
    unscaled = (moments.mean, axes.sum(axis=0), np.zeros(len(axes)), group_size)
    below, above = reduce_rows(
        lambda block: column_bounds(group_scores(block, *unscaled)), rows, np.maximum
    )
    ranges = below + above
    ranges[ranges**2 <= rounding_variance(moments, rows.dtype)] = 0
    return moments.mean, axes, -below, ranges
