"""What all preprocessors share: ``Pixels`` in, ``Pixels`` out."""

from collections.abc import Callable
from typing import Any

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skhsi.base._validation import check_pixels, check_spectra
from skhsi.scene import Pixels, Rows, map_rows
from skhsi.utils.arrays import Array


class _ArrayTransformer(TransformerMixin, BaseEstimator):
    """The path for plain arrays, whose output ``set_output`` may wrap."""

    def transform(self, X: Any) -> Any:
        return self._transform_array(X)

    def _transform_array(self, X: Any) -> Array:
        raise NotImplementedError


class Preprocessor(_ArrayTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer that returns ``Pixels`` for ``Pixels``, despite ``set_output``.

    Subclasses must not override ``transform`` or ``fit_transform``, since
    scikit-learn would wrap the override. A spatial one defines ``fit`` and
    ``_transform_pixels``.
    """

    def transform(self, X: Any) -> Any:
        """Transform the rows.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)
            Spatial steps take only ``Pixels``.

        Returns
        -------
        Pixels or ndarray of shape (n_pixels, n_features)
            ``Pixels`` of a derived scene, if ``X`` is ``Pixels``.
        """
        if isinstance(X, Pixels):
            return self._transform_pixels(check_pixels(self, X, reset=False))
        return super().transform(X)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit, then transform the same rows."""
        return self.fit(X, y, **fit_params).transform(X)

    def _transform_pixels(self, pixels: Pixels) -> Pixels:
        raise NotImplementedError

    def _transform_array(self, X: Any) -> Array:
        check_pixels(self, X, reset=False)
        raise AssertionError("check_pixels refuses all but Pixels.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class PixelwisePreprocessor(Preprocessor):
    """A preprocessor that treats each spectrum alone, and so takes arrays too.

    Subclasses define ``fit`` and ``_pixel_function``. Those that make new features
    set ``_n_features_out``; the others keep the scene's band information.
    """

    def _pixel_function(self) -> Callable[[Array], Array]:
        """Return the fitted map of rows, as :meth:`Scene.map_pixels` needs it."""
        raise NotImplementedError

    def _transform_pixels(self, pixels: Pixels) -> Pixels:
        n_features = getattr(self, "_n_features_out", None)
        return pixels.map(self._pixel_function(), n_features)

    def _transform_array(self, X: Any) -> Array:
        rows: Rows = check_spectra(self, X, reset=False)
        return map_rows(self._pixel_function(), rows).astype(rows.dtype, copy=False)
