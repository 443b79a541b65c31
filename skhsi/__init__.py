"""Hyperspectral unmixing and classification as scikit-learn estimators."""

from skhsi.scene import Pixels, Scene

__version__ = "0.1.0"
__all__ = ["Pixels", "Scene"]
