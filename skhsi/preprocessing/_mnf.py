"""The minimum noise fraction transform."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from skhsi.base import (
    Preprocessor,
    Rows,
    check_count,
    check_option,
    check_spectra,
    map_rows,
    require_pixels,
    row_moments,
)
from skhsi.preprocessing._label_free import learn
from skhsi.scene import Pixels, neighbour_pairs
from skhsi.utils.arrays import Array
from skhsi.utils.components import (
    affine_scores,
    noise_fraction_axes,
    unexplained_covariance,
)
from skhsi.utils.moments import Moments
from skhsi.utils.threads import run_blocks, serial_blas

PAIRS_AT_ONCE = 1024


class MNF(Preprocessor):
    """Order components by their ratio of signal to noise (Green et al., 1988).

    The axes ``v`` solve ``K v = λ N v``, for the covariances ``K`` of the data and
    ``N`` of the noise, largest ``λ`` first. Each component has noise variance 1.

    Parameters
    ----------
    n_components : int or None, default=None
        The number of components, capped at the data's rank. None keeps that many.
    noise : {"auto", "spatial", "spectral"}, default="auto"
        How ``N`` is measured. "spatial" is half the mean outer product of the
        differences between adjacent valid pixels, across and down in turn, from a
        fixed sample of at most 32,768, and needs ``Pixels``. "spectral" is diagonal:
        each band's variance that the other bands cannot predict. "auto" is "spatial"
        if the rows have neighbours.
    fit_on : {"scene", "rows"}, default="scene"
        Learn from every valid pixel of the scene behind the rows, which uses no
        label, or only from the rows. A plain array has only its rows.
        Under "rows", spatial differences still reach the rows' neighbours.

    Attributes
    ----------
    n_components_ : int
    components_ : ndarray of shape (n_components_, n_bands)
    snr_ : ndarray of shape (n_components_,)
        Each component's ratio of signal to noise variance, ``λ - 1``.
    mean_ : ndarray of shape (n_bands,)
    noise_ : {"spatial", "spectral"}
        The measure that was used.

    See Also
    --------
    PCAFusion : Orders components by their variance.
    NMFRMSE : Gives non-negative components.

    References
    ----------
    Green, Berman, Switzer and Craig, "A transformation for ordering multispectral data
    in terms of image quality with implications for noise removal", IEEE Transactions on
    Geoscience and Remote Sensing 26, 1988.

    Examples
    --------
    >>> from skhsi.datasets import make_mixed_scene
    >>> pixels = make_mixed_scene(4, random_state=0).scene.pixels()
    >>> mnf = MNF(n_components=6).fit(pixels)
    >>> int((mnf.snr_ > 1).sum())
    3
    >>> mnf.inverse_transform(mnf.transform(pixels)).shape == pixels.shape
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        noise: str = "auto",
        fit_on: str = "scene",
    ) -> None:
        self.n_components = n_components
        self.noise = noise
        self.fit_on = fit_on

    @serial_blas()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Measure the noise and find the axes. ``y`` is ignored."""
        if self.n_components is not None:
            check_count(self.n_components, "n_components")
        check_option(self.noise, "noise", ("auto", "spatial", "spectral"))
        if self.noise == "spatial":
            require_pixels(self, X)
        rows = check_spectra(self, X, reset=True)
        moments = learn(self.fit_on, rows, row_moments)
        self.noise_, ratios, axes = learn(
            self.fit_on, rows, _fit_axes, moments, self.noise
        )
        self.mean_ = moments.mean
        self.components_ = axes[: self.n_components]
        self.n_components_ = self.n_features_out_ = len(self.components_)
        ratios = ratios[: self.n_components]
        self.snr_ = ratios - 1
        self._loadings = self.components_ @ moments.covariance / ratios[:, None]
        return self

    def inverse_transform(self, X: Any) -> Array:
        """Return the spectra that components stand for, less the dropped noise."""
        check_is_fitted(self)
        scores = check_array(X, dtype=[np.float64, np.float32])
        if scores.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {scores.shape[1]} components; MNF made {self.n_components_}."
            )
        origin = np.zeros(self.n_components_)
        restore = partial(
            affine_scores, mean=origin, axes=self._loadings.T, offset=self.mean_
        )
        return map_rows(restore, scores)

    def pixel_function(self) -> Callable[[Array], Array]:
        return partial(affine_scores, mean=self.mean_, axes=self.components_)


def _fit_axes(rows: Rows, moments: Moments, method: str) -> tuple[str, Array, Array]:
    noise = None
    if method != "spectral" and isinstance(rows, Pixels):
        noise = _difference_covariance(rows)
    if noise is None and method == "spatial":
        raise ValueError(
            "MNF found no two adjacent valid pixels to measure the noise between. "
            "Use noise='spectral'."
        )
    method = "spectral" if noise is None else "spatial"
    noise = unexplained_covariance(moments) if noise is None else noise
    return method, *noise_fraction_axes(moments, noise, rows.dtype)


def _difference_covariance(pixels: Pixels) -> Array | None:
    """Return half the mean outer product of differences, or None with no pair."""
    first, second = neighbour_pairs(pixels)
    if not len(first):
        return None
    source = pixels.scene.source
    source.prepare(int(first[0]))

    def scatter(block: slice) -> Array:
        steps = source.take(first[block]) - source.take(second[block])
        steps = steps.astype(np.float64, copy=False)
        return np.asarray(steps.T @ steps)

    return np.asarray(
        sum(run_blocks(scatter, len(first), PAIRS_AT_ONCE)) / (2 * len(first))
    )
