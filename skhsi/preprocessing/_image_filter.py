"""Any function of an image as a spatial step."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from skhsi.base import Preprocessor, check_count, check_pixels
from skhsi.scene import Pixels
from skhsi.utils.arrays import Array

# The function is first tried on a pixel with at least this margin around it.
TRIAL_MARGIN = 16


class ImageFilter(Preprocessor):
    """Apply a function to the whole image behind the rows. It needs ``Pixels``.

    The wavelengths are kept if the function returns as many bands as it gets. Since
    your own code may change at any time, its result is not shared between folds.

    Parameters
    ----------
    func : callable
        ``func(image, mask, **kw_args)`` gets a ``(rows, cols, bands)`` copy, which is 0
        where ``mask`` is False. It returns an image of the same rows and columns, with
        any number of bands or with no band axis. A lambda will do.
    reach : int
        How many pixels away the function reads. A scene that is too large for memory
        is given to it in tiles that overlap by this much.
    kw_args : dict, optional
        More arguments, which a search can tune.

    Attributes
    ----------
    n_features_out_ : int
        The number of outputs, if it is not the number of bands.

    See Also
    --------
    SceneTransformer : A step from a transformer that treats each spectrum alone.
    SceneUnion : Joins the outputs of several steps.

    References
    ----------
    :doc:`/extending` builds a morphological profile with it.

    Examples
    --------
    >>> from scipy.ndimage import median_filter
    >>> from skhsi.datasets import make_field_scene
    >>> pixels = make_field_scene(shape=(20, 20), n_bands=8).scene.pixels()
    >>> step = ImageFilter(lambda image, mask: median_filter(image, (3, 3, 1)), reach=1)
    >>> step.fit_transform(pixels[:5]).shape
    (5, 8)
    """

    depends_on_units = False

    def __init__(
        self,
        func: Callable[..., Array],
        *,
        reach: int,
        kw_args: dict[str, Any] | None = None,
    ) -> None:
        self.func = func
        self.reach = reach
        self.kw_args = kw_args

    def fit(self, X: Any, y: Any = None) -> Self:
        """Try the function on a small window, to count its outputs."""
        margin = max(check_count(self.reach, "reach", 0), TRIAL_MARGIN)
        if not callable(self.func):
            raise TypeError(f"func must be a function; got {self.func!r}.")
        if not isinstance(self.kw_args, dict | None):
            raise TypeError(f"kw_args must be a dict or None; got {self.kw_args!r}.")
        pixels = check_pixels(self, X, reset=True)
        source = pixels.scene.source
        row, col = divmod(int(pixels.flat_index[0]), source.shape[1])
        window = source.tiling.padded(
            (slice(row, row + 1), slice(col, col + 1)), margin
        )
        n_features = self._filter(source.read(*window), source.valid(*window)).shape[2]
        self.__dict__.pop("n_features_out_", None)
        if n_features != pixels.shape[1]:
            self.n_features_out_ = n_features
        return self

    def transform(self, X: Any) -> Pixels:
        """Return ``Pixels`` of the filtered scene."""
        pixels = check_pixels(self, X, reset=False)
        n_features = getattr(self, "n_features_out_", None)
        return pixels.on(
            pixels.scene.map_image(self._filter, n_features, reach=self.reach)
        )

    @property
    def _filter(self) -> Callable[[Array, Array], Array]:
        return partial(_apply, self.func, dict(self.kw_args or {}))


def _apply(
    func: Callable[..., Array], kw_args: dict[str, Any], cube: Array, mask: Array
) -> Array:
    image = np.asarray(func(np.where(mask[..., None], cube, 0), mask.copy(), **kw_args))
    if image.shape[:2] != mask.shape or image.ndim > 3:
        raise ValueError(
            f"func returned shape {image.shape} for an image of shape {cube.shape}. It "
            "must keep the rows and columns."
        )
    image = np.atleast_3d(image)
    if not (np.isfinite(image).all(axis=2) | ~mask).all():
        raise ValueError("func returned NaN or infinity for a valid pixel.")
    return image
