"""How a label-free step learns from the scene behind its rows."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar

from skhsi.base import Rows, check_option
from skhsi.scene import Pixels, Scene

Result = TypeVar("Result")


def learn(
    fit_on: str,
    rows: Rows,
    function: Callable[..., Result],
    *arguments: Any,
    seeds: Any = (),
) -> Result:
    """Return ``function(rows, *arguments)``, or the same of all the scene's pixels.

    The scene's result is cached, and so shared between folds, unless it is random:
    that is, unless one of ``seeds`` is not an integer.
    """
    on_scene = check_option(fit_on, "fit_on", ("scene", "rows")) == "scene"
    if not (on_scene and isinstance(rows, Pixels)):
        return function(rows, *arguments)
    if all(isinstance(seed, Integral) for seed in seeds):
        return rows.scene.cached(_on_all_pixels, function, *arguments)
    return _on_all_pixels(rows.scene, function, *arguments)


def _on_all_pixels(
    scene: Scene, function: Callable[..., Result], *arguments: Any
) -> Result:
    return function(scene.pixels(), *arguments)
