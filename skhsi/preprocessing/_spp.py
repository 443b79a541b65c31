"""Spatial preprocessing."""

from functools import partial
from typing import Any, Self

import numpy as np

from skhsi.base import (
    Preprocessor,
    check_count,
    check_option,
    check_pixels,
    check_spectra,
    reduce_rows,
)
from skhsi.preprocessing._neighbourhoods import shift_toward_mean
from skhsi.scene import Pixels, Scene
from skhsi.utils.arrays import Array


class SPP(Preprocessor):
    """Spatial preprocessing: steer the endmember search toward homogeneous areas.

    With α the weighted mean spectral angle between a pixel and its window, the pixel is
    shifted toward the scene's mean (Zortea and Plaza, 2009; eq. 1-3 of Peng et al.,
    2017)::

        x′ = (x − mean) / (1 + √α)²  +  mean

    Weights fall as 1 / distance² and sum to one over the valid neighbours. Objects
    smaller than the window are shifted most, and may be missed.

    Parameters
    ----------
    window_size : int, default=5
        The window's side: odd, and at least 3.
    output : {"measured", "shifted"}, default="measured"
        By default the rows keep their values and x′ travels as ``Pixels.guidance``, so
        that it only chooses positions. ``"shifted"`` returns x′ itself, in which every
        endmember is pulled toward the mean.

    Attributes
    ----------
    mean_ : ndarray of shape (n_bands,)
        The mean of the whole scene seen in ``fit``.

    See Also
    --------
    SSPP : Marks candidates, rather than shifting every pixel.
    skhsi.unmixing.VCA : An extractor that follows the guidance.

    References
    ----------
    Zortea and Plaza, "Spatial preprocessing for endmember extraction", IEEE
    Transactions on Geoscience and Remote Sensing 47, 2009.

    Peng, Zhang, Sun, Gao and Yu, "Hyperspectral unmixing based on spatial and spectral
    preprocessing prior and constrained non-negative matrix factorization", Journal of
    Image and Graphics 22, 2017.

    Examples
    --------
    >>> from skhsi.datasets import make_corner_scene
    >>> pixels = make_corner_scene(shape=(20, 20), random_state=0).scene.pixels()
    >>> SPP().fit_transform(pixels).guidance.shape
    (400, 206)
    """

    def __init__(self, window_size: int = 5, *, output: str = "measured") -> None:
        self.window_size = window_size
        self.output = output

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the mean of the scene behind ``X``, which must be ``Pixels``."""
        if check_count(self.window_size, "window_size", 3) % 2 == 0:
            raise ValueError(f"window_size must be odd; got {self.window_size}.")
        check_option(self.output, "output", ("measured", "shifted"))
        self.mean_ = check_pixels(self, X, reset=True).scene.cached(_mean_spectrum)
        return self

    def inverse_transform(self, X: Any) -> Any:
        """Return the spectra as they are, since they never left the measured bands."""
        return check_spectra(self, X, reset=False)

    def transform(self, X: Any) -> Pixels:
        """Return the ``Pixels`` with the shifted spectra, as guidance or as values."""
        pixels = check_pixels(self, X, reset=False)
        radius = int(self.window_size) // 2
        shift = partial(shift_toward_mean, mean=self.mean_, radius=radius)
        shifted = pixels.scene.map_image(shift, reach=radius)
        return (
            pixels.on(shifted) if self.output == "shifted" else pixels.guided(shifted)
        )


def _mean_spectrum(scene: Scene) -> Array:
    pixels = scene.pixels()
    return reduce_rows(partial(np.sum, axis=0, dtype=np.float64), pixels) / len(pixels)
