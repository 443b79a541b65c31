"""Edge-preserving smoothing at several scales."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from skhsi.base import Preprocessor, check_number, check_pixels, reduce_rows
from skhsi.scene import Pixels, Scene
from skhsi.utils.components import column_bounds
from skhsi.utils.domain_transform import Scale, domain_transform, filter_reach

DEFAULT_SCALES = ((10, 0.5), (50, 0.6), (200, 0.7))


class DTRF(Preprocessor):
    """Smooth each band within its own edges, by the domain transform recursive filter.

    Adjacent pixels are ``d = 1 + (σs / σr) |I[n] - I[n-1]|`` apart. Pass ``i`` of
    three runs ``F[n] += exp(-√2 d / σi) (F[n-1] - F[n])`` and its mirror along rows
    and then columns, with ``σi = σs √3 2^(3-i) / √63`` (Gastal and Oliveira, 2011).
    Masked pixels stop the filter. The output has every band at the first scale,
    then every band at the second, and so on. With one scale it keeps the wavelengths.

    This is the second step of Yu and Huang's SPCA-DTRF. It needs ``Pixels``, and
    reads their neighbours, labelled or not.

    Parameters
    ----------
    scales : sequence of (float, float), default=((10, 0.5), (50, 0.6), (200, 0.7))
        Pairs ``(sigma_spatial, sigma_range)``. The first, in pixels, is how far the
        smoothing reaches; the second is the size of step that it smooths across.
        The paper's own scales are not known. Kang's PCA-EPFs uses (30, 0.3),
        (115, 0.6) and (200, 0.9).
    data_range : float or "auto", default="auto"
        The unit of ``sigma_range``. "auto" is the range of the widest band in the
        scene seen in ``fit``, which is 1 after :class:`SPCA`.

    Attributes
    ----------
    scales_ : tuple of (float, float)
    data_range_ : float
        The unit in use.

    See Also
    --------
    ImageFilter : Any other filter, from a plain function.
    skhsi.classification.SPCADTRFClassifier : The whole method as one estimator.

    References
    ----------
    Gastal and Oliveira, "Domain transform for edge-aware image and video processing",
    ACM Transactions on Graphics 30, 2011.

    Yu and Huang, "Hyperspectral image classification based on SPCA and domain transform
    recursive filtering", Computer Engineering and Applications.

    Kang, Xiang, Li and Benediktsson, "PCA-based edge-preserving features for
    hyperspectral image classification", IEEE Transactions on Geoscience and Remote
    Sensing 55, 2017.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> row = np.repeat([0.0, 1.0], 50) + np.tile([0.01, -0.01], 50)
    >>> pixels = Scene(row.reshape(1, 100, 1)).pixels()
    >>> smooth = np.ravel(DTRF(scales=[(10, 0.2)]).fit_transform(pixels))
    >>> bool(smooth[10:40].std() < 0.001), bool(smooth[50] - smooth[49] > 0.95)
    (True, True)
    """

    def __init__(
        self,
        scales: Sequence[Scale] = DEFAULT_SCALES,
        *,
        data_range: float | str = "auto",
    ) -> None:
        self.scales = scales
        self.data_range = data_range

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the scales, and measure the bands' ranges. ``y`` is ignored."""
        self.scales_ = _checked_scales(self.scales)
        pixels = check_pixels(self, X, reset=True)
        if self.data_range == "auto":
            self.data_range_ = pixels.scene.cached(_widest_range)
        else:
            self.data_range_ = check_number(
                self.data_range, "data_range", closed="neither"
            )
        self.n_features_out_ = len(self.scales_) * pixels.shape[1]
        return self

    def transform(self, X: Any) -> Pixels:
        """Return ``Pixels`` of the filtered scene."""
        pixels = check_pixels(self, X, reset=False)
        scales = [(reach, step * self.data_range_) for reach, step in self.scales_]
        smooth = partial(domain_transform, scales=scales)
        reach = filter_reach(self.scales_)
        n_features = self.n_features_out_ if len(scales) > 1 else None
        return pixels.on(pixels.scene.map_image(smooth, n_features, reach=reach))


def _widest_range(scene: Scene) -> float:
    bounds = reduce_rows(column_bounds, scene.pixels(), np.maximum)
    widest = bounds.sum(axis=0).max()
    return float(widest) or 1.0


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
