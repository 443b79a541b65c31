"""Edge-preserving smoothing at several scales."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import check_scalar

from skhsi._numerics.arrays import Array
from skhsi._numerics.components import extremes
from skhsi._numerics.domain_transform import Scale, domain_transform, filter_reach
from skhsi.preprocessing._base import Preprocessor
from skhsi.scene import Pixels, Scene
from skhsi.scene._rows import reduce_rows
from skhsi.scene._validation import check_number, check_pixels

DEFAULT_SCALES = ((30, 0.3), (115, 0.6), (200, 0.9))


class DTRF(ClassNamePrefixFeaturesOutMixin, Preprocessor):
    """Smooth each band within its own edges, by the domain transform recursive filter.

    Adjacent pixels are ``d = 1 + (σs / σr) |I[n] - I[n-1]|`` apart. Pass ``i`` of
    three runs ``F[n] += exp(-√2 d / σi) (F[n-1] - F[n])`` and its mirror along rows
    and then columns, with ``σi = σs √3 2^(3-i) / √63`` (Gastal and Oliveira, 2011).
    Masked pixels stop the filter. The output has every band at the first scale,
    then every band at the second, and so on.

    This is the second step of Yu and Huang's SPCA-DTRF. It needs ``Pixels``, and
    reads their neighbours, labelled or not.

    Parameters
    ----------
    scales : sequence of (float, float), default=((30, 0.3), (115, 0.6), (200, 0.9))
        Pairs ``(sigma_spatial, sigma_range)``. The first, in pixels, is how far the
        smoothing reaches; the second is the size of step that it smooths across.
        The defaults are those of Kang's PCA-EPFs.
    relative : bool, default=True
        Measure ``sigma_range`` as a fraction of each band's range in the scene seen
        in ``fit``, so that the data's unit does not matter. If False it is in the
        data's unit. After :class:`SPCA` the two agree, since every range is 1.

    Attributes
    ----------
    scales_ : tuple of (float, float)
    data_range_ : ndarray of shape (n_bands,)
        The unit of ``sigma_range`` in each band.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> row = np.array([0.0, 0.02, 0.0, 1.0, 0.98, 1.0]).reshape(1, 6, 1)
    >>> smooth = DTRF(scales=[(10, 0.2)]).fit_transform(Scene(row).pixels())
    >>> np.asarray(smooth).round(2).ravel().tolist()
    [0.01, 0.01, 0.0, 0.99, 0.99, 0.99]
    """

    def __init__(
        self, scales: Sequence[Scale] = DEFAULT_SCALES, *, relative: bool = True
    ) -> None:
        self.scales = scales
        self.relative = relative

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the scales, and measure the bands' ranges. ``y`` is ignored."""
        self.scales_ = _checked_scales(self.scales)
        check_scalar(self.relative, "relative", (bool, np.bool_))
        pixels = check_pixels(self, X, reset=True)
        self.data_range_ = np.ones(pixels.shape[1])
        if self.relative:
            self.data_range_ = pixels.scene.cached(_band_ranges)
        self._n_features_out = len(self.scales_) * pixels.shape[1]
        return self

    def _transform_pixels(self, pixels: Pixels) -> Pixels:
        smooth = partial(domain_transform, scales=self.scales_, units=self.data_range_)
        reach = filter_reach(self.scales_)
        return pixels.on(
            pixels.scene.map_image(smooth, self._n_features_out, reach=reach)
        )


def _band_ranges(scene: Scene) -> Array:
    ranges = reduce_rows(extremes, scene.pixels(), np.maximum).sum(axis=0)
    return np.where(ranges > 0, ranges, 1)


def _checked_scales(scales: Any) -> tuple[Scale, ...]:
    pairs = np.array(scales, dtype=object)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise ValueError(
            "scales must be a sequence of (sigma_spatial, sigma_range) pairs, such as "
            f"[(30, 0.3)]; got {scales!r}."
        )
    return tuple(
        (
            check_number(spatial, "sigma_spatial in scales", closed="neither"),
            check_number(step, "sigma_range in scales", closed="neither"),
        )
        for spatial, step in pairs
    )
