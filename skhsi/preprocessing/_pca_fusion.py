"""Fusion of stacked features by principal components."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from skhsi.base import (
    Preprocessor,
    Rows,
    check_count,
    check_number,
    check_spectra,
    row_moments,
)
from skhsi.preprocessing._label_free import learn
from skhsi.utils.arrays import Array
from skhsi.utils.components import affine_scores, ranked_axes, whitened
from skhsi.utils.threads import serial_blas


class PCAFusion(Preprocessor):
    """Fuse features into their leading principal components, whitened.

    This is the third step of Yu and Huang's SPCA-DTRF. The paper does not say
    whether it whitens; without it the first few components decide which atoms
    :class:`~skhsi.classification.BTC` finds closest.

    Parameters
    ----------
    n_components : int or None, default=30
        The paper's p, capped at the rank of the features. None keeps that many.
        More labels can support more components.
    whiten : bool or float, default=True
        Divide each component by its deviation to this power, from 0 to 1. True gives
        unit variance. Less, such as 0.75, mutes the last, noisy components, which
        helps when labels are few.
    fit_on : {"scene", "rows"}, default="scene"
        Learn from every valid pixel of the scene behind the rows, which uses no
        label, or only from the rows. A plain array has only its rows.

    Attributes
    ----------
    n_components_ : int
        The number of components kept.
    components_ : ndarray of shape (n_components_, n_features)
        Unit axes, with their largest entry positive.
    explained_variance_ : ndarray of shape (n_components_,)
        The variance along each, normalised by the number of pixels.
    mean_ : ndarray of shape (n_features,)

    See Also
    --------
    MNF : Orders components by their ratio of signal to noise.
    skhsi.classification.SPCADTRFClassifier : The whole method as one estimator.

    References
    ----------
    Yu and Huang, "Hyperspectral image classification based on SPCA and domain transform
    recursive filtering", Computer Engineering and Applications.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> pixels = make_field_scene(n_bands=20, random_state=0).scene.pixels()
    >>> PCAFusion(n_components=120).fit(pixels[:3]).n_components_
    20
    """

    def __init__(
        self,
        n_components: int | None = 30,
        *,
        whiten: float = True,
        fit_on: str = "scene",
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.fit_on = fit_on

    @serial_blas()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the principal axes. ``y`` is ignored."""
        if self.n_components is not None:
            check_count(self.n_components, "n_components")
        if not isinstance(self.whiten, np.bool_):
            check_number(self.whiten, "whiten", 0, 1)
        rows = check_spectra(self, X, reset=True)
        self.mean_, variances, axes = learn(self.fit_on, rows, _fit_axes)
        self.explained_variance_ = variances[: self.n_components]
        self.components_ = axes[: self.n_components]
        self.n_components_ = self.n_features_out_ = len(self.components_)
        return self

    def pixel_function(self) -> Callable[[Array], Array]:
        axes = self.components_
        if self.whiten:
            axes = whitened(self.explained_variance_ ** float(self.whiten), axes)
        return partial(affine_scores, mean=self.mean_, axes=axes)


def _fit_axes(rows: Rows) -> tuple[Array, Array, Array]:
    moments = row_moments(rows)
    return moments.mean, *ranked_axes(moments, rows.dtype)
