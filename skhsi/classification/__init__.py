"""Classifiers of pixels."""

from skhsi.classification._btc import BTC
from skhsi.classification._nearest_pixel import NearestPixelClassifier
from skhsi.classification._spca_dtrf import SPCADTRFClassifier

__all__ = ["BTC", "NearestPixelClassifier", "SPCADTRFClassifier"]
