"""How a label-free step learns from the scene behind its rows."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar

from skhsi.base import Rows, check_option
from skhsi.scene import Pixels, Scene, row_moments, scene_moments

Result = TypeVar("Result")


def learn(
    fit_on: str,
    rows: Rows,
    function: Callable[..., Result],
    *arguments: Any,
    seeds: Any = (),
) -> Result:
    """Return ``function(rows, *arguments)``, on all the scene's pixels if asked.

    The result is shared between folds unless one of ``seeds`` is not an integer.
    """
    on_scene = check_option(fit_on, "fit_on", ("scene", "rows")) == "scene"
    if not (on_scene and isinstance(rows, Pixels)):
        return function(rows, *arguments)
    if function is row_moments:  # Under the name by which other packages share them.
        return rows.scene.cached(scene_moments)  # type: ignore[return-value]
    if all(isinstance(seed, Integral) for seed in seeds):
        return rows.scene.cached(_on_all_pixels, function, *arguments)
    return _on_all_pixels(rows.scene, function, *arguments)


def _on_all_pixels(
    scene: Scene, function: Callable[..., Result], *arguments: Any
) -> Result:
    return function(scene.pixels(), *arguments)
