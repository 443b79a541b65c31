"""Several steps side by side."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import FeatureUnion
from sklearn.utils import Bunch

from skhsi.base import Preprocessor, check_spectra
from skhsi.scene import Pixels, Scene


class SceneUnion(Preprocessor):
    """Join the features of several steps, as ``FeatureUnion`` does, but keep the scene.

    A spatial step can then follow. Parameters are tuned as ``name__parameter``.

    Parameters
    ----------
    transformer_list : list of (str, transformer)
        Each is cloned, and must return ``Pixels`` for ``Pixels``: a step of skhsi, or
        a pipeline of them. ``"passthrough"`` keeps the input and ``"drop"`` nothing.

    Attributes
    ----------
    named_transformers_ : Bunch
        The fitted clones, by name.
    n_features_out_ : int

    See Also
    --------
    SceneTransformer : Makes any other transformer such a step.
    sklearn.pipeline.FeatureUnion : The same for plain arrays.

    References
    ----------
    :doc:`/extending` tunes two filters side by side with it.

    Examples
    --------
    >>> from skhsi.datasets import make_field_scene
    >>> from skhsi.preprocessing import DTRF, MNF
    >>> pixels = make_field_scene(shape=(20, 20), n_bands=8).scene.pixels()
    >>> union = SceneUnion([("mnf", MNF(3)), ("smooth", DTRF([(5, 0.3)]))])
    >>> union.fit_transform(pixels[:5]).scene.shape
    (20, 20, 11)
    """

    depends_on_units = False  # Each step checks the units for itself.

    def __init__(self, transformer_list: list[tuple[str, Any]]) -> None:
        self.transformer_list = transformer_list

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters and, with ``deep``, each step and its parameters."""
        parameters = FeatureUnion(self.transformer_list).get_params(deep)
        for name in FeatureUnion([]).get_params(deep=False):
            del parameters[name]
        return {"transformer_list": self.transformer_list, **parameters}

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters, a step by its name, or a step's as ``name__parameter``."""
        self.transformer_list = parameters.pop(
            "transformer_list", self.transformer_list
        )
        known = self.get_params()
        for name in parameters:
            if name.partition("__")[0] not in known:
                raise ValueError(f"Invalid parameter {name!r}: no step has that name.")
        union = FeatureUnion(self.transformer_list).set_params(**parameters)
        self.transformer_list = union.transformer_list
        return self

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a clone of each step."""
        steps = self._checked_steps()
        rows = check_spectra(self, X, reset=True)
        self.named_transformers_ = Bunch()
        for name, step in steps.items():
            fitted = step if step == "passthrough" else clone(step).fit(rows, y)
            self.named_transformers_[name] = fitted
        self._widths = [part.shape[1] for part in self._parts(rows[:1])]
        self.n_features_out_ = sum(self._widths)
        return self

    def transform(self, X: Any) -> Any:
        """Return the steps' features in order, as ``Pixels`` if ``X`` is."""
        rows = check_spectra(self, X, reset=False)
        parts = self._parts(rows)
        if isinstance(rows, Pixels):
            return rows.on(Scene.join_bands([part.scene for part in parts]))
        return np.hstack(parts).astype(rows.dtype, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return each feature's step and its number in that step, as ``name__0``."""
        super().get_feature_names_out(input_features)  # Validates.
        pairs = zip(self.named_transformers_, self._widths, strict=True)
        return np.array([f"{name}__{i}" for name, n in pairs for i in range(n)], object)

    def _checked_steps(self) -> dict[str, Any]:
        """Return the steps by name, without the dropped ones."""
        pairs = self.transformer_list
        if isinstance(pairs, list | tuple) and all(map(_is_named_step, pairs)):
            steps = {name: step for name, step in pairs if step != "drop"}
            if steps and len(dict(pairs)) == len(pairs):
                return steps
        raise ValueError(
            "transformer_list is a list of (name, transformer) pairs, with distinct "
            f"names and at least one step; got {pairs!r}."
        )

    def _parts(self, rows: Any) -> list[Any]:
        parts = []
        for name, step in self.named_transformers_.items():
            parts.append(rows if isinstance(step, str) else step.transform(rows))
            if isinstance(rows, Pixels) and not isinstance(parts[-1], Pixels):
                raise TypeError(
                    f"The step {name!r} dropped the scene: wrap it in SceneTransformer."
                )
        return parts


def _is_named_step(pair: Any) -> bool:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        return False
    name, step = pair
    is_step = hasattr(step, "transform") or step in ("drop", "passthrough")
    return isinstance(name, str) and is_step
