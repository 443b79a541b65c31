"""The two types that carry an image through scikit-learn."""

from skhsi.scene._pixels import Pixels
from skhsi.scene._scene import Scene

__all__ = ["Pixels", "Scene"]
