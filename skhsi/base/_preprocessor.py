"""What all preprocessors share: ``Pixels`` in, ``Pixels`` out."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from skhsi.base._validation import check_spectra
from skhsi.scene import Pixels, map_rows
from skhsi.utils.arrays import Array


class Preprocessor(TransformerMixin, BaseEstimator):
    """Base of the steps that give ``Pixels`` for ``Pixels``, despite ``set_output``.

    A step that treats each spectrum alone defines :meth:`pixel_function`, and takes
    plain arrays too. A spatial one defines ``fit`` and ``transform`` with
    :func:`check_pixels` and :meth:`skhsi.Scene.map_image`.

    Attributes
    ----------
    n_features_out_ : int
        Set it in ``fit`` if the step makes new features. Otherwise the output keeps
        the input's bands, with their wavelengths.
    depends_on_units : bool
        True unless a subclass says that what it learns holds in any unit. If True,
        a scene in other units than that of ``fit`` is refused.

    See Also
    --------
    skhsi.preprocessing.ImageFilter : A spatial step from a plain function.
    skhsi.testing.check_rules : Tests a subclass.

    References
    ----------
    :doc:`/extending` builds a spatial step on it.

    Examples
    --------
    >>> import numpy as np
    >>> from skhsi import Scene
    >>> class Root(Preprocessor):
    ...     def pixel_function(self):
    ...         return np.sqrt
    >>> Root().fit_transform(Scene(np.full((2, 2, 3), 4.0)).pixels())[0].tolist()
    [2.0, 2.0, 2.0]
    """

    depends_on_units = True

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _spare_pixels(cls)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the bands of ``X``. ``y`` is ignored."""
        check_spectra(self, X, reset=True)
        return self

    def pixel_function(self) -> Callable[[Array], Array]:
        """Return the fitted map of ``(n, n_bands)`` spectra to their features.

        It must not change when the step is fitted again, so bind what it needs, as
        ``functools.partial`` does.
        """
        raise NotImplementedError("Define pixel_function, or else transform.")

    def transform(self, X: Any) -> Any:
        """Transform the rows.

        Parameters
        ----------
        X : Pixels or array-like of shape (n_pixels, n_bands)

        Returns
        -------
        Pixels or ndarray of shape (n_pixels, n_features)
            ``Pixels`` of a derived scene, if ``X`` is ``Pixels``.
        """
        rows = check_spectra(self, X, reset=False)
        if isinstance(rows, Pixels):
            return rows.map(
                self.pixel_function(), getattr(self, "n_features_out_", None)
            )
        return map_rows(self.pixel_function(), rows).astype(rows.dtype, copy=False)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit, then transform the same rows."""
        return self.fit(X, y, **fit_params).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the input's names or, for new features, the class's with a number."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if not hasattr(self, "n_features_out_"):
            return names
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(self.n_features_out_)], object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _spare_pixels(cls: type) -> None:
    """Route ``Pixels`` around the wrapper that serves ``set_output``."""

    def routed(wrapped: Any) -> Callable[..., Any]:
        @wraps(wrapped)
        def method(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
            if not isinstance(X, Pixels):
                return wrapped(self, X, *arguments, **options)
            result = wrapped.__wrapped__(self, X, *arguments, **options)
            # Later steps get this one's features, whose size says nothing of units.
            is_derived = isinstance(result, Pixels) and result.scene is not X.scene
            if is_derived and self.depends_on_units:
                result.scene.has_checked_units = True
            return result

        return method

    for name in ("transform", "fit_transform"):
        if hasattr(vars(cls).get(name), "__wrapped__"):
            setattr(cls, name, routed(vars(cls)[name]))


_spare_pixels(Preprocessor)
