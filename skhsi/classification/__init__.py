"""Classifiers of pixels."""

from skhsi.classification._auto import AutoClassifier
from skhsi.classification._btc import BTC
from skhsi.classification._map_smoothing import BTCWLSClassifier, EPFClassifier
from skhsi.classification._nearest_pixel import NearestPixelClassifier
from skhsi.classification._sparse_coding import (
    CCJSRClassifier,
    OMPClassifier,
    SOMPClassifier,
)
from skhsi.classification._spca_dtrf import SPCADTRFClassifier
from skhsi.classification._spectral_angle import SpectralAngleClassifier

__all__ = [
    "BTC",
    "AutoClassifier",
    "BTCWLSClassifier",
    "CCJSRClassifier",
    "EPFClassifier",
    "NearestPixelClassifier",
    "OMPClassifier",
    "SOMPClassifier",
    "SPCADTRFClassifier",
    "SpectralAngleClassifier",
]
