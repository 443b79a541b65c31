"""Unmixing, classification, detection and regression of hyperspectral images."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skhsi.scene import Pixels, Scene

__version__ = "0.2.0"
__all__ = ["Pixels", "Scene"]

_PACKAGES = (
    "base",
    "classification",
    "datasets",
    "detection",
    "io",
    "library",
    "metrics",
    "model_selection",
    "plot",
    "preprocessing",
    "regression",
    "testing",
    "unmixing",
)


def __getattr__(name: str) -> Any:
    # Importing on first use keeps `skhsi --help` instant.
    if name in __all__:
        return getattr(import_module("skhsi.scene"), name)
    if name in _PACKAGES:
        return import_module(f"skhsi.{name}")
    raise AttributeError(f"module 'skhsi' has no attribute {name!r}")


def __dir__() -> list[str]:
    # Sphinx lists a module's `__all__` only if it is named here.
    return [*__all__, *_PACKAGES, "__all__", "__version__"]
